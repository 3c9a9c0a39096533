// Package mirror keeps a copy of the workspace in a tree of the server's own, for a build that writes among its sources.
package mirror

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/gitcopy"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A copied file is remembered by its size and times. Changed tells a replacement that has the other two the same.
type copied struct{ Size, Modified, Changed int64 }

// Flag returns the option that has GCC and Clang name the workspace's files in place of their copies in a tree.
// It leaves __FILE__ alone, from which a test may make the path of a file that it writes.
func Flag(files *workfs.FS, dir string) string {
	return "-fdebug-prefix-map=" + filepath.Join(dir, buildtree.CopyDir) + "=" + files.Root()
}

// Update brings the copy in the tree at dir in step with the workspace. It leaves out build trees,
// and the files that isProduct takes for those of the user's own build.
func Update(ctx context.Context, files *workfs.FS, dir string, isProduct func(string, fs.DirEntry) bool) error {
	before, now := map[string]copied{}, map[string]copied{}
	if treefile.ReadJSON(filepath.Join(dir, buildtree.CopyMarker), &before) != nil {
		// The marker keeps the tree out of other copies, and of this one.
		if err := treefile.StoreJSON(dir, buildtree.CopyMarker, now); err != nil {
			return err
		}
	}
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	top := files.Root()
	if err := tree.WriteFile(buildtree.OriginFile, []byte(top), 0o666); err != nil {
		return err
	}
	// steps are in the order of the walk, so that a folder comes before what it holds.
	var steps []func() error
	err = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err()
		}
		rel, _ := filepath.Rel(top, file)
		twin := filepath.Join(buildtree.CopyDir, rel)
		if entry.IsDir() {
			if file != top && record.IsForeignFolder(file) {
				return filepath.SkipDir
			}
			steps = append(steps, func() error { return tree.MkdirAll(twin, 0o777) })
			return nil
		}
		// In a linked working tree or a submodule, git's entry is a file that leads to the user's repository.
		info, err := entry.Info()
		if err != nil || entry.Name() == gitcopy.Name || isProduct(file, entry) {
			return ctx.Err()
		}
		state := copied{info.Size(), info.ModTime().UnixNano(), freshness.Identify(file).Changed}
		if now[twin] = state; before[twin] == state && hostfs.HasEntry(filepath.Join(dir, twin)) {
			return ctx.Err()
		}
		// The first copy keeps the times, by which Make knows that generated files are up to date.
		modified := info.ModTime()
		if len(before) > 0 {
			modified = time.Now()
		}
		steps = append(steps, func() error { return copyFile(files, tree, rel, twin, info.Mode(), modified) })
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	// This comes first, since a folder may have taken a file's place, or a link a folder's.
	for twin := range before {
		if _, kept := now[twin]; !kept {
			_ = tree.Remove(twin) // A build may have removed it.
		}
	}
	for _, step := range steps {
		if err := cmp.Or(ctx.Err(), step()); err != nil {
			return err
		}
	}
	if maps.Equal(before, now) {
		return nil
	}
	return treefile.StoreJSON(dir, buildtree.CopyMarker, now)
}

func copyFile(files *workfs.FS, tree *os.Root, rel, twin string, mode fs.FileMode, modified time.Time) error {
	if err := tree.RemoveAll(twin); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(files.Abs(rel))
		if err != nil {
			return err
		}
		// No link may lead back among the user's files, where a build would write through it.
		real := treefile.RealPath(files.Abs(rel))
		if inner, inside := files.Rel(real); !inside {
			target = real
		} else if filepath.IsAbs(target) {
			target = filepath.Join(tree.Name(), buildtree.CopyDir, inner)
		}
		return tree.Symlink(target, twin)
	}
	from, _, err := files.OpenFile(filepath.ToSlash(rel))
	if err != nil {
		return nil // What tools may not read must not become readable as a copy.
	}
	defer from.Close()
	return Write(tree, twin, from, mode, modified)
}

// Write makes a new file that its owner can write to. With a zero time, it keeps the present one.
func Write(tree *os.Root, twin string, from io.Reader, mode fs.FileMode, modified time.Time) error {
	to, err := tree.OpenFile(twin, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o200)
	if err != nil {
		return err
	}
	if _, err := io.Copy(to, from); err != nil {
		to.Close()
		return err
	}
	if err := to.Close(); err != nil || modified.IsZero() {
		return err
	}
	return tree.Chtimes(twin, time.Time{}, modified)
}

// IsUntrackedBinary recognises the programs, libraries and objects that a build has left among the sources.
func IsUntrackedBinary(files *workfs.FS, file string, entry fs.DirEntry) bool {
	rel, _ := files.Rel(file)
	return record.IsBinary(file, entry) && !files.Tracks(rel)
}
