package edit

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func set(path, content string) Write {
	return Write{Path: path, Create: true, Content: func(*workfs.File) ([]byte, error) { return []byte(content), nil }}
}

func TestCommit(t *testing.T) {
	before := tree{"a": "1\n", "same": "s", "gone": "\x00"}
	w := workspace(t, before)
	var observed [][]wire.Change
	ctx := Observe(t.Context(), func(changes []wire.Change) { observed = append(observed, changes) })
	writes := []Write{set("x/new", "n\n"), set("same", "s"), set("a", "2\n"), {Path: "gone", Delete: true}}

	preview, err := w.Preview(t.Context(), writes)
	assert.NilError(t, err)
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), before)
	assert.Equal(t, preview.Diff, "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n"+
		"Binary files a/gone and /dev/null differ\n--- /dev/null\n+++ b/x/new\n@@ -0,0 +1 @@\n+n\n")

	outcome, err := w.CommitWithDiff(ctx, writes)
	assert.NilError(t, err)
	assert.DeepEqual(t, outcome, preview)
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), tree{"a": "2\n", "same": "s", "x/new": "n\n"})

	_, err = w.Commit(ctx, writes[:3])
	assert.NilError(t, err)
	assert.Equal(t, w.fs.Generation(), uint64(1), "an edit that changes nothing is no event")
	_, err = w.Commit(t.Context(), []Write{set("a", "3")})
	assert.NilError(t, err)
	assert.DeepEqual(t, observed, [][]wire.Change{{
		{Path: "a", Kind: Modified, SHA256: workfs.Hash([]byte("2\n"))},
		{Path: "gone", Kind: Deleted},
		{Path: "x/new", Kind: Created, SHA256: workfs.Hash([]byte("n\n"))},
	}})
}

func TestGuards(t *testing.T) {
	before := tree{"a": "1", "b": "1"}
	w := workspace(t, before)
	for _, guard := range [][2]string{{"b", workfs.Hash([]byte("0"))}, {"b", Absent}, {"missing", workfs.Hash(nil)}} {
		stale := set(guard[0], "2")
		stale.Expect = guard[1]
		_, err := w.Commit(t.Context(), []Write{set("a", "2"), stale})
		assert.Assert(t, fault.Is(err, errcode.SnapshotConflict), err)
		assert.DeepEqual(t, onDisk(t, w.fs.Root()), before)
	}
	for _, pair := range [][2]string{{"a", "./a"}, {"n", "n/x"}, {"b", "a/x"}} {
		_, err := w.Commit(t.Context(), []Write{set(pair[0], "2"), set(pair[1], "3")})
		assert.Assert(t, fault.Is(err, errcode.InvalidArguments), err)
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	w := workspace(t, tree{"src/a.c": "", "link.c": "-> src/a.c", "dir": "-> src"})
	for name, want := range map[string]string{"link.c": "link to src/a.c", "dir/new.c": "link to src/new.c"} {
		_, err := w.Commit(t.Context(), []Write{set(name, "x")})
		assert.Assert(t, fault.Is(err, errcode.PathDenied), "%s: %v", name, err)
		assert.ErrorContains(t, err, want)
	}
}

func TestWritePolicy(t *testing.T) {
	w := workspace(t, tree{
		"CMakeCache.txt": "", "src/a.c": "",
		"out/dbg/CMakeCache.txt": "", "out/dbg/sub/CMakeLists.txt": "", "out/dbg/sub/CMakeCache.txt": "",
		"lib/CMakeCache.txt": "", "lib/CMakeLists.txt": "",
	})
	tree{"app/CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=" + filepath.ToSlash(w.fs.Abs("app/src")) + "\n"}.write(t, w.fs.Root())
	w = reopen(t, w, workfs.Options{StateDir: t.TempDir(), Protected: []string{w.fs.Abs("settings"), filepath.Dir(w.fs.Root())}})
	for name, want := range map[string]string{
		".git/hooks/x": ".git", ".ForgeMCP/x": "settings", "settings/x": "settings",
		"out/dbg/x.h": "build tree", "out/dbg/sub/x.c": "build tree",
		"CMakeCache.txt": "build tree", "lib/CMakeFiles/x": "build tree",
	} {
		_, err := w.Commit(t.Context(), []Write{set(name, "x")})
		assert.Assert(t, fault.Is(err, errcode.PathDenied), "%s: %v", name, err)
		assert.ErrorContains(t, err, want)
	}
	for _, name := range []string{"src/a.c", "lib/x.c", "app/src/x.c", "out/x", "build/x.c", ".gitignore", "settings2"} {
		_, err := w.Commit(t.Context(), []Write{set(name, "x")})
		assert.NilError(t, err)
	}
}

func TestTwoServersLoseNoEdit(t *testing.T) {
	first := workspace(t, tree{"a": "", "b": ""})
	second, err := open(first.fs.Root(), first.fs.Options())
	assert.NilError(t, err)
	grow := func(old *workfs.File) ([]byte, error) { return []byte(old.Text + "x"), nil }
	var group conc.WaitGroup
	for range 15 {
		for _, w := range []*Editor{first, second} {
			group.Go(func() {
				_, err := w.Commit(t.Context(), []Write{{Path: "b", Content: grow}, {Path: "a", Content: grow}})
				assert.Check(t, err)
			})
		}
	}
	group.Wait()
	all := strings.Repeat("x", 30)
	assert.DeepEqual(t, onDisk(t, first.fs.Root()), tree{"a": all, "b": all})
}

func TestOnlyTheSameFileWaits(t *testing.T) {
	w := workspace(t, tree{"a": ""})
	other := "b"
	// Files share a lock if the hashes of their paths start alike.
	lockOf := func(rel string) string { return workfs.Hash([]byte(strings.ToLower(w.fs.Abs(rel))))[:2] }
	for lockOf(other) == lockOf("a") {
		other += "b"
	}
	_, err := w.Commit(t.Context(), []Write{{Path: "a", Content: func(*workfs.File) ([]byte, error) {
		done, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := w.fs.TakeTurns(done, []string{"a"})
		assert.Check(t, err == context.Canceled)
		_, err = w.Commit(t.Context(), []Write{set(other, "1")})
		return []byte("1"), err
	}}})
	assert.NilError(t, err)
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), tree{"a": "1", other: "1"})
}

func TestAnEditorWinsARace(t *testing.T) {
	w := workspace(t, tree{"a": "old", "b": "old"})
	w.beforeStep = func() error {
		tree{"b": "theirs"}.write(t, w.fs.Root())
		return nil
	}
	_, err := w.Commit(t.Context(), []Write{set("a", "new"), set("b", "new")})
	assert.Assert(t, fault.Is(err, errcode.SnapshotConflict), err)
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), tree{"a": "old", "b": "theirs"})
}

func TestNoStateFolder(t *testing.T) {
	w := workspace(t, tree{"file": ""})
	w = reopen(t, w, workfs.Options{StateDir: w.fs.Abs("file/state")})
	outcome, err := w.Commit(t.Context(), []Write{set("a", "1"), set("b", "2")})
	assert.NilError(t, err)
	assert.Assert(t, strings.Contains(outcome.Warning, "would not be repaired"))
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), tree{"file": "", "a": "1", "b": "2"})
}
