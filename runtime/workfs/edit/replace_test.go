//go:build unix

package edit

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// exactly is onDisk that follows no link.
func exactly(t assert.TestingT, root string) tree {
	files := tree{}
	assert.NilError(t, filepath.WalkDir(root, func(abs string, e fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(root, abs)
		if target, err := os.Readlink(abs); err == nil {
			files[rel] = "-> " + target
		} else if content, err := os.ReadFile(abs); err == nil {
			files[rel] = string(content)
		} else if inside, _ := os.ReadDir(abs); len(inside) == 0 && rel != "." {
			files[rel+"/"] = ""
		}
		return err
	}))
	return files
}

// replaceTree takes a workspace from one tree to another.
func replaceTree(t *testing.T, w *Editor, from, to tree) error {
	contents := map[workfs.Blob][]byte{}
	blobOf := func(files tree, rel string) workfs.Blob {
		text, found := files[rel]
		if !found {
			return workfs.Blob{}
		}
		text, isLink := strings.CutPrefix(text, "-> ")
		blob := workfs.Blob{Mode: workfs.PlainMode, ID: workfs.BlobID([]byte(text), 40)}
		if isLink {
			blob.Mode = workfs.LinkMode
		}
		contents[blob] = []byte(text)
		return blob
	}
	both := maps.Clone(from)
	maps.Copy(both, to)
	var list []Replacement
	for _, rel := range slices.Sorted(maps.Keys(both)) {
		if r := (Replacement{rel, blobOf(from, rel), blobOf(to, rel)}); r.Old != r.New {
			list = append(list, r)
		}
	}
	_, err := w.Replace(t.Context(), list, func(b workfs.Blob) ([]byte, error) { return contents[b], nil })
	return err
}

// dieAt runs work and stops it at a step, with no undoing or tidying, as a kill does.
func dieAt(w *Editor, step int, work func()) (died bool) {
	w.beforeStep = func() error {
		if step--; step < 0 {
			died = true
			runtime.Goexit()
		}
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	<-done
	w.beforeStep = nil
	return died
}

// crashed returns a workspace whose Replace died at a step, or nil if it has fewer.
func crashed(t *testing.T, from, to tree, step int) *Editor {
	w := workspace(t, from)
	if !dieAt(w, step, func() { assert.Check(t, replaceTree(t, w, from, to)) }) {
		return nil
	}
	return w
}

func mixedTrees() (from, to tree) {
	from = tree{"file": "1", "folder/in/f": "2", "link": "-> other", "other/f": "3", "text": "4", "gone/f": "5"}
	to = tree{"file/in/f": "6", "folder": "-> other", "link/f": "3", "other/f": "3", "text": "-> file", "new/f": "7"}
	if runtime.GOOS == "linux" {
		from["caf\xe9/%41"], to["caf\xe9/%41"] = "8", "9"
	}
	return from, to
}

func TestReplaceDiesAtEachStep(t *testing.T) {
	t.Parallel()
	from, to := mixedTrees()
	for step := 0; ; step++ {
		w := crashed(t, from, to, step)
		if w == nil {
			assert.Assert(t, step > 20)
			return
		}
		dieAt(w, step%7, w.Repair)
		w.Repair()
		got := exactly(t, w.fs.Root())
		assert.Assert(t, maps.Equal(got, from) || maps.Equal(got, to), "step %d: %q", step, got)
	}
}

func TestReplaceDiesAndAFileIsEdited(t *testing.T) {
	t.Parallel()
	from, to := mixedTrees()
	from["edited"], to["edited"] = "old", "new"
	for step := 0; ; step++ {
		w := crashed(t, from, to, step)
		if w == nil {
			return
		}
		tree{"edited": "theirs"}.write(t, w.fs.Root())
		w.Repair()
		got := exactly(t, w.fs.Root())
		assert.Equal(t, got["edited"], "theirs")
		delete(got, "edited")
		before, after := mixedTrees()
		assert.Assert(t, maps.Equal(got, before) || maps.Equal(got, after), "step %d: %q", step, got)
	}
}

func TestReplaceKeepsWhatItWasNotToldOf(t *testing.T) {
	for _, theirs := range []tree{{"text": "theirs"}, {"new/f": "theirs"}, {"new": "-> other"}, {"folder/in/g": "theirs"}} {
		from, to := mixedTrees()
		actual := maps.Clone(from)
		maps.Copy(actual, theirs)
		w := workspace(t, actual)
		err := replaceTree(t, w, from, to)
		assert.Assert(t, fault.Is(err, errcode.SnapshotConflict) || fault.Is(err, errcode.IOError), err)
		assert.DeepEqual(t, exactly(t, w.fs.Root()), actual)
	}
}

func TestReplaceIsAllOrNothing(t *testing.T) {
	t.Parallel()
	trees := rapid.Custom(func(r *rapid.T) tree {
		files := tree{}
		for _, rel := range rapid.SliceOfN(rapid.StringMatching(`[ab](/[ab]){0,2}`), 0, 5).Draw(r, "paths") {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(other string) bool { return workfs.Holds(other, rel) || workfs.Holds(rel, other) }) {
				files[rel] = rapid.SampledFrom([]string{"1", "2", "-> a", "-> b", "-> .."}).Draw(r, "content")
			}
		}
		return files
	})
	rapid.Check(t, func(r *rapid.T) {
		from, to, left := trees.Draw(r, "from"), trees.Draw(r, "to"), rapid.IntRange(0, 25).Draw(r, "failing step")
		w := workspace(t, from)
		w.beforeStep = func() error {
			if left--; left == -1 {
				return syscall.ENOSPC
			}
			return nil
		}
		if err := replaceTree(t, w, from, to); err != nil {
			assert.ErrorContains(r, err, "no space left")
			to = from
		}
		w.beforeStep = nil
		w.Repair()
		assert.DeepEqual(r, exactly(r, w.fs.Root()), to)
	})
}
