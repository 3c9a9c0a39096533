package trial

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A swap is a way in which a file gets a new text. All but an edit leave it a time from before the last build.
type swap struct {
	name string
	// prepare, if there is one, comes before the last build of the old text.
	prepare func(s swapping) error
	apply   func(s swapping) error
}

// A swapping is one use of a swap. Its paths are absolute.
type swapping struct {
	ctx context.Context
	// file is to get the text of faulty, an old file of the same name in the folder spare.
	file, faulty, spare string
	// buildByHand runs the system's own build command in the server's tree.
	buildByHand func() error
}

func (s swapping) run(words ...string) error { return execute(s.ctx, s.spare, words...) }

const (
	edited    = "an edit"
	shadowing = "a header that is found first"
)

// swaps are nine, so that in turn each meets each of the four faults.
var swaps = []swap{
	{name: edited, apply: editFile},
	{name: "cp -p", apply: copyWithTime},
	{name: "mv", apply: func(s swapping) error { return os.Rename(s.faulty, s.file) }},
	{name: "tar", apply: func(s swapping) error {
		return errors.Join(s.run("tar", "cf", "new.tar", filepath.Base(s.file)),
			s.run("tar", "xf", "new.tar", "-C", filepath.Dir(s.file)))
	}},
	{name: edited, apply: editFile},
	{name: "a switched link", prepare: linkToOriginal, apply: func(s swapping) error {
		return errors.Join(os.Rename(s.faulty, s.file+".new"), s.run("ln", "-sfn", s.file+".new", s.file))
	}},
	{name: "a moved folder", apply: moveFolder},
	{name: "cp -p after a build by hand", apply: func(s swapping) error {
		return errors.Join(os.Chtimes(s.file, time.Now(), time.Now()), s.buildByHand(), copyWithTime(s))
	}},
	{name: shadowing, apply: copyWithTime},
}

func editFile(s swapping) error     { return s.run("cp", s.faulty, s.file) }
func copyWithTime(s swapping) error { return s.run("cp", "-p", s.faulty, s.file) }

func linkToOriginal(s swapping) error {
	return errors.Join(os.Rename(s.file, s.file+".old"), os.Symlink(s.file+".old", s.file))
}

// moveFolder puts a copy of the file's folder in its place. The workspace itself cannot move, so a file at its top
// is only renamed.
func moveFolder(s swapping) error {
	folder, moved := filepath.Dir(s.file), filepath.Join(s.spare, "moved")
	if filepath.Dir(folder) == filepath.Dir(s.spare) {
		return os.Rename(s.faulty, s.file)
	}
	return errors.Join(s.run("cp", "-a", folder, moved), s.run("cp", "-p", s.faulty, moved),
		os.Rename(folder, filepath.Join(s.spare, "old")), os.Rename(moved, folder))
}

// putBack gives a file of a copy its original text and time, as a backup would, or removes one that is new.
func putBack(ctx context.Context, original, copied, path string) error {
	file := filepath.Join(copied, path)
	err := errors.Join(os.RemoveAll(file), os.RemoveAll(file+".old"), os.RemoveAll(file+".new"))
	if err != nil || !exists(filepath.Join(original, path)) {
		return err
	}
	return execute(ctx, "", "cp", "-p", filepath.Join(original, path), file)
}

// headerFolder returns the folder of a project that is most likely on its include path.
func headerFolder(root string) string {
	candidates := []string{"include", "src", "."}
	return candidates[slices.IndexFunc(candidates, func(name string) bool { return exists(filepath.Join(root, name)) })]
}
