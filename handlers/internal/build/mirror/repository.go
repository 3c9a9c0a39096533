package mirror

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/gitcopy"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// UpdateRepository makes the tree at dir a repository for the copy in it, which git finds before it comes to the
// user's. What git has done there since the last update is undone.
//
// The tree is itself git's folder. With a .git in the copy, the user's "git clean -xd" would
// spare the copy and yet remove the files that mark the tree as the server's and as ignored.
func UpdateRepository(files *workfs.FS, dir string) error {
	top := files.Root()
	for !hostfs.HasEntry(filepath.Join(top, gitcopy.Name)) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	wanted := gitcopy.List(top, buildtree.CopyDir)
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	err = fs.WalkDir(tree.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		first, _, _ := strings.Cut(name, "/")
		name = filepath.FromSlash(name)
		if want, ok := wanted[name]; ok && isCurrent(tree, name, entry, want) {
			delete(wanted, name)
			return nil
		}
		if gitcopy.IsGits(first) {
			err = tree.RemoveAll(name)
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if err := writeEntry(tree, name, wanted[name]); err != nil {
			return err
		}
	}
	return nil
}

func isCurrent(tree *os.Root, name string, entry fs.DirEntry, want gitcopy.Entry) bool {
	info, err := entry.Info()
	switch {
	case want.Folder || err != nil || !info.Mode().IsRegular():
		return want.Folder && entry.IsDir()
	case want.From != "":
		return info.Size() == want.Info.Size() && info.ModTime().Equal(want.Info.ModTime())
	}
	text, err := tree.ReadFile(name)
	return err == nil && string(text) == want.Text
}

func writeEntry(tree *os.Root, name string, e gitcopy.Entry) error {
	if e.Folder {
		return tree.MkdirAll(name, 0o777)
	}
	if e.From == "" {
		return Write(tree, name, strings.NewReader(e.Text), 0o666, time.Time{})
	}
	from, err := os.Open(e.From)
	if hostfs.IsMissing(err) {
		return nil // Git is at work.
	} else if err != nil {
		return err
	}
	defer from.Close()
	return Write(tree, name, from, e.Info.Mode(), e.Info.ModTime())
}
