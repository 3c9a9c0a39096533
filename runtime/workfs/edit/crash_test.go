package edit

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// The commit under test replaces, writes in place, deletes and creates.
func allOld() tree {
	return tree{"a": "old a", "b": "old, longer b", "b2": "old, longer b", "c": "old c", "z": "old z"}
}
func allNew() tree {
	return tree{"a": "new a", "b": "new b", "b2": "new b", "d/e/f": "new f", "z": "new z"}
}

func mixedWrites() []Write {
	return []Write{set("a", "new a"), set("b", "new b"), {Path: "c", Delete: true}, set("d/e/f", "new f"), set("z", "new z")}
}

func oldWorkspace(t *testing.T) *Editor {
	files := allOld()
	delete(files, "b2")
	w := workspace(t, files)
	assert.NilError(t, os.Link(w.fs.Abs("b"), w.fs.Abs("b2")))
	return w
}

// TestMain becomes a server that kills itself at a step of the commit.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "die-at" {
		left, _ := strconv.Atoi(os.Args[2])
		w, _ := open(os.Args[3], workfs.Options{StateDir: os.Args[4]})
		w.beforeStep = func() error {
			if left--; left < 0 {
				self, _ := os.FindProcess(os.Getpid())
				self.Kill()
				select {}
			}
			return nil
		}
		if _, err := w.Commit(context.Background(), mixedWrites()); err != nil {
			os.Exit(2)
		}
		os.Exit(0)
	}
	flag.Set("rapid.seed", "1") // unless the command line gives another
	os.Exit(m.Run())
}

// afterEachCrash calls check with what a server left that died at each step in turn.
func afterEachCrash(t *testing.T, check func(t *testing.T, w *Editor)) {
	for step := 0; ; step++ {
		w := oldWorkspace(t)
		err := exec.Command(os.Args[0], "die-at", strconv.Itoa(step), w.fs.Root(), w.fs.Options().StateDir).Run()
		if err == nil {
			assert.Assert(t, step > 10)
			return
		}
		// On Windows a killed process exits with 1.
		assert.Assert(t, err.Error() == "signal: killed" || err.Error() == "exit status 1", err)
		t.Run(fmt.Sprint(step), func(t *testing.T) { check(t, w) })
	}
}

func restart(t *testing.T, w *Editor) tree {
	_, err := open(w.fs.Root(), w.fs.Options())
	assert.NilError(t, err)
	records, _ := os.ReadDir(filepath.Join(w.fs.Options().StateDir, journalFolder))
	assert.Equal(t, len(records), 0)
	return onDisk(t, w.fs.Root())
}

func assertWhole(t *testing.T, got tree, except ...string) {
	t.Helper()
	before, after := allOld(), allNew()
	for _, rel := range except {
		before[rel], after[rel] = "theirs", "theirs"
	}
	assert.Assert(t, maps.Equal(got, before) || maps.Equal(got, after), "%q", got)
}

func TestCrash(t *testing.T) {
	t.Parallel()
	afterEachCrash(t, func(t *testing.T, w *Editor) { assertWhole(t, restart(t, w)) })
}

func TestCrashThenAnEdit(t *testing.T) {
	t.Parallel()
	for _, edited := range [][]string{{"a"}, {"b", "b2"}, {"z"}} {
		afterEachCrash(t, func(t *testing.T, w *Editor) {
			tree{edited[0]: "theirs"}.write(t, w.fs.Root())
			assertWhole(t, restart(t, w), edited...)
		})
	}
}

// A repair that stops at each of its own steps, and is started again, still ends well.
func TestCrashDuringRepair(t *testing.T) {
	t.Parallel()
	afterEachCrash(t, func(t *testing.T, w *Editor) {
		for allowed := range 8 {
			func() {
				defer func() { _ = recover() }()
				w.beforeStep = func() error {
					if allowed--; allowed < 0 {
						panic("stop")
					}
					return nil
				}
				w.Repair()
			}()
		}
		assertWhole(t, restart(t, w))
	})
}

func TestASecondServerLeavesALiveCommitAlone(t *testing.T) {
	w := oldWorkspace(t)
	w.beforeStep = func() error {
		_, err := open(w.fs.Root(), w.fs.Options())
		return err
	}
	_, err := w.Commit(t.Context(), mixedWrites())
	assert.NilError(t, err)
	assert.DeepEqual(t, onDisk(t, w.fs.Root()), allNew())
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	for step, reached := 0, true; reached; step++ {
		w, left := oldWorkspace(t), step
		reached = false
		w.beforeStep = func() error {
			if left--; left == -1 {
				reached = true
				return syscall.ENOSPC
			}
			return nil
		}
		if _, err := w.Commit(t.Context(), mixedWrites()); err != nil {
			assert.Assert(t, fault.Is(err, errcode.IOError), err)
			assert.ErrorContains(t, err, "no space left on device; no file was changed")
			assert.DeepEqual(t, onDisk(t, w.fs.Root()), allOld())
		} else {
			assert.DeepEqual(t, restart(t, w), allNew())
		}
	}
}

func TestARecordOfAnotherVersionIsKept(t *testing.T) {
	w := oldWorkspace(t)
	records := tree{journalFolder + "/" + w.journalPrefix() + "x.json": `{"phase":1,"version":2,"files":"?"}`}
	records.write(t, w.fs.Options().StateDir)
	w.Repair()
	assert.DeepEqual(t, onDisk(t, w.fs.Options().StateDir), records)
}
