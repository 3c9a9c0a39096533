package edit

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/workfs"
)

// tree maps rels to content, or to "-> target" for a link.
type tree map[string]string

func (files tree) write(t testing.TB, root string) {
	t.Helper()
	for rel, content := range files {
		abs := filepath.Join(root, rel)
		assert.NilError(t, os.MkdirAll(filepath.Dir(abs), 0o777))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			assert.NilError(t, os.Symlink(target, abs))
			if _, err := os.Lstat(abs); err != nil && os.Getenv("FORGEMCP_TEST_WINE") != "" {
				t.Skip("Wine only pretends to make a link")
			}
		} else {
			assert.NilError(t, os.WriteFile(abs, []byte(content), 0o666))
		}
	}
}

// onDisk returns every file below root, and each empty folder as "dir/".
func onDisk(t *testing.T, root string) tree {
	t.Helper()
	files := tree{}
	assert.NilError(t, fs.WalkDir(os.DirFS(root), ".", func(rel string, e fs.DirEntry, err error) error {
		if content, err := os.ReadFile(filepath.Join(root, rel)); err == nil {
			files[rel] = string(content)
		} else if below, _ := os.ReadDir(filepath.Join(root, rel)); len(below) == 0 && rel != "." {
			files[rel+"/"] = ""
		}
		return err
	}))
	return files
}

func workspace(t *testing.T, files tree) *Editor {
	t.Helper()
	root := t.TempDir()
	files.write(t, root)
	w, err := open(root, workfs.Options{StateDir: t.TempDir()})
	assert.NilError(t, err)
	return w
}

// open starts on a workspace as a server does.
func open(root string, options workfs.Options) (*Editor, error) {
	files, err := workfs.Open(root, options)
	if err != nil {
		return nil, err
	}
	w := New(files)
	w.Repair()
	return w, nil
}

// reopen returns the same workspace with other options.
func reopen(t *testing.T, w *Editor, options workfs.Options) *Editor {
	t.Helper()
	w, err := open(w.fs.Root(), options)
	assert.NilError(t, err)
	return w
}
