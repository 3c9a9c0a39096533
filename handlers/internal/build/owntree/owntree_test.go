package owntree

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/job"
)

func TestUseKeepsAFolderOnlyForTheSameSettings(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tree")
	object := filepath.Join(dir, "a.o")
	assert.NilError(t, Use(dir, "gcc", false))
	assert.NilError(t, os.WriteFile(object, nil, 0o666))
	assert.NilError(t, Use(dir, "gcc", false))
	assert.Assert(t, hostfs.Exists(object))
	assert.NilError(t, Use(dir, "clang", false))
	assert.Assert(t, !hostfs.Exists(object))
	assert.Assert(t, hostfs.Exists(filepath.Join(dir, ".gitignore")))
}

func TestAUsersFolderIsNeverEmptiedOrRemoved(t *testing.T) {
	dir, ledger := t.TempDir(), Ledger{Dir: t.TempDir(), Locks: &job.Turns{}}
	notes := filepath.Join(dir, "notes.txt")
	assert.NilError(t, os.WriteFile(notes, nil, 0o666))
	release, err := ledger.Take(t.Context(), dir)
	assert.NilError(t, err)
	assert.ErrorIs(t, Use(dir, "gcc", false), ErrForeign)
	release()
	ledger.Clean()
	assert.Assert(t, hostfs.Exists(notes))
}

func TestTheLeastRecentlyUsedGoFirstButNoneInUse(t *testing.T) {
	const size = 100_000
	top, state := t.TempDir(), t.TempDir()
	newServer := func() *Ledger {
		locks := &job.Turns{LockDir: state}
		return &Ledger{Dir: filepath.Join(state, "own"), Locks: locks, MaxBytes: 3.5 * size, MaxTrees: 9}
	}
	take := func(l *Ledger, name string) (release func()) {
		dir := filepath.Join(top, name)
		release, err := l.Take(t.Context(), dir)
		assert.NilError(t, err)
		assert.NilError(t, Use(dir, "gcc", false))
		assert.NilError(t, os.WriteFile(filepath.Join(dir, "a.o"), make([]byte, size), 0o666))
		return release
	}
	left := func() (names string) {
		entries, _ := os.ReadDir(top)
		for _, entry := range entries {
			names += entry.Name()
		}
		return names
	}
	one, other := newServer(), newServer()
	for _, name := range []string{"a", "b", "c", "a", "d"} {
		take(one, name)()
	}
	assert.Equal(t, left(), "acd")

	release := take(other, "c")
	take(one, "e")()
	assert.Equal(t, left(), "cde")
	one.MaxTrees = 2
	take(one, "e")()
	assert.Equal(t, left(), "ce")

	freed, kept := one.Clean()
	assert.Assert(t, freed >= size)
	assert.DeepEqual(t, kept, []string{filepath.Join(top, "c")})
	release()
	one.Clean()
	assert.Equal(t, left(), "")
}
