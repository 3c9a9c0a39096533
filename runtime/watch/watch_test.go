package watch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func headers(name string) bool { return strings.HasSuffix(name, ".h") }

func contents(root string) map[string]string {
	files := map[string]string{}
	filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil && headers(path) {
			files[path] = string(data)
		}
		return nil
	})
	return files
}

// Whatever is done to the tree, every difference is reported, and only once.
func TestReportsEveryChange(t *testing.T) {
	for _, poll := range []bool{false, true} {
		t.Run(fmt.Sprint("poll=", poll), rapid.MakeCheck(func(r *rapid.T) {
			root := t.TempDir()
			dir := func() string {
				return filepath.Join(root, rapid.SampledFrom([]string{"a", "b", "a/c", "b/c"}).Draw(r, "dir"))
			}
			file := func() string {
				return filepath.Join(dir(), rapid.SampledFrom([]string{"x.h", "y.h", "z.o"}).Draw(r, "file"))
			}
			tree := New(root, Options{Match: headers, Poll: poll})
			defer tree.Close()
			before := contents(root)
			r.Repeat(map[string]func(*rapid.T){
				"write": func(r *rapid.T) {
					path := file()
					os.MkdirAll(filepath.Dir(path), 0o755)
					os.WriteFile(path, []byte(rapid.StringMatching("[ab]").Draw(r, "text")), 0o644)
					os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0))
				},
				"link":        func(*rapid.T) { os.Symlink(file(), file()) },
				"remove":      func(*rapid.T) { os.Remove(file()) },
				"move":        func(*rapid.T) { os.Rename(file(), file()) },
				"move folder": func(*rapid.T) { os.Rename(dir(), dir()) },
				"remove all":  func(*rapid.T) { os.RemoveAll(dir()) },
				"ask": func(r *rapid.T) {
					changed, after := tree.Changes(), contents(root)
					for _, state := range []map[string]string{before, after} {
						for path := range state {
							assert.Assert(r, before[path] == after[path] || slices.Contains(changed, path), "missed %s", path)
						}
					}
					assert.Equal(r, len(tree.Files()), len(after))
					assert.Equal(r, len(tree.Changes()), 0)
					before = after
				},
			})
		}))
	}
}

func TestSurvivesAFloodOfEvents(t *testing.T) {
	root := t.TempDir()
	tree := New(root, Options{Match: headers, SkipDir: func(dir string) bool { return filepath.Base(dir) == "skipped" }})
	defer tree.Close()
	noise := []string{filepath.Join(root, "1.o"), filepath.Join(root, "2.o")}
	for _, path := range noise {
		assert.NilError(t, os.WriteFile(path, nil, 0o644))
	}
	for i := 0; tree.events != nil && i < 20000; i++ { // more than inotify queues by default
		assert.NilError(t, os.Chmod(noise[i%2], 0o644))
	}
	for _, dir := range []string{".git", "skipped", "src"} {
		assert.NilError(t, os.Mkdir(filepath.Join(root, dir), 0o755))
		assert.NilError(t, os.WriteFile(filepath.Join(root, dir, "late.h"), nil, 0o644))
	}
	assert.DeepEqual(t, tree.Changes(), []string{filepath.Join(root, "src", "late.h")})
}
