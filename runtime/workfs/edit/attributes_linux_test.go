package edit

import (
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"
)

func TestAttributesSurvive(t *testing.T) {
	w := workspace(t, tree{"a": "old"})
	abs := w.fs.Abs("a")
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		assert.NilError(t, os.Chown(abs, owner, owner))
	}
	assert.NilError(t, os.Chmod(abs, 0o750|os.ModeSetuid))
	extended := unix.Setxattr(abs, "user.note", []byte("kept"), 0) == nil // not every file system has them
	reader, err := os.Open(abs)
	assert.NilError(t, err)
	defer reader.Close()

	_, err = w.Commit(t.Context(), []Write{set("a", "new")})
	assert.NilError(t, err)
	info, err := os.Stat(abs)
	assert.NilError(t, err)
	assert.Equal(t, info.Mode(), 0o750|os.ModeSetuid)
	assert.Equal(t, int(info.Sys().(*syscall.Stat_t).Uid), owner)
	if value := make([]byte, 4); extended {
		_, err := unix.Getxattr(abs, "user.note", value)
		assert.NilError(t, err)
		assert.Equal(t, string(value), "kept")
	}
	seen := make([]byte, 3)
	_, err = reader.Read(seen)
	assert.NilError(t, err)
	assert.Equal(t, string(seen), "old", "the file is replaced, not overwritten")
}

func TestReadOnlyFile(t *testing.T) {
	w := workspace(t, tree{"a": "old", "b": "old"})
	assert.NilError(t, os.Chmod(w.fs.Abs("b"), 0o444))
	_, err := w.Commit(t.Context(), []Write{set("a", "new"), set("b", "new")})
	assert.ErrorContains(t, err, "b is read-only (mode 0444)")
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), tree{"a": "old", "b": "old"})
}

func TestOneFileUnderTwoNames(t *testing.T) {
	w := oldWorkspace(t)
	_, err := w.Commit(t.Context(), []Write{set("b", "1"), set("b2", "2")})
	assert.ErrorContains(t, err, "b and b2 are the same file")
}
