package workfs

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// Each edit comes after a first walk, so only the watch can tell of it.
func TestRedateAfterItHasWalked(t *testing.T) {
	old := time.Now().Add(-time.Hour)
	for _, c := range []struct {
		name, file, gitignore string
		restored              bool
		walks, redated        bool
	}{
		{name: "a plain edit", file: "src/a.h"},
		{name: "another kind of file", file: "src/a.txt", restored: true},
		{name: "a restored file", file: "src/a.h", restored: true, walks: true, redated: true},
		{name: "in a new folder", file: "src/new/a.h", restored: true, walks: true, redated: true},
		{name: "an ignored file", file: "src/made.h", restored: true, walks: true},
		{name: "in an ignored folder", file: "out/a.h", restored: true},
		{name: "no longer ignored", file: "out/a.h", gitignore: "made.h\n", restored: true, walks: true, redated: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, err := Open(t.TempDir(), Options{})
			assert.NilError(t, err)
			write := func(rel, text string) {
				assert.NilError(t, os.MkdirAll(filepath.Dir(w.Abs(rel)), 0o755))
				assert.NilError(t, os.WriteFile(w.Abs(rel), []byte(text), 0o644))
			}
			for rel, text := range map[string]string{".gitignore": "/out/\nmade.h\n", "src/a.h": "", "src/untouched.h": "", "out/a.h": ""} {
				write(rel, text)
			}
			walked := false
			r := w.Redater(func(name string) bool {
				walked = walked || name == "untouched.h"
				return strings.HasSuffix(name, ".h")
			})
			defer r.Close()
			built := time.Now()
			_, err = r.Redate(t.Context(), built, built)
			assert.NilError(t, err)

			for walked = false; ; {
				write(c.file, "edited")
				if modified, _ := FileTimes(w.Abs(c.file)); modified.After(built) {
					break // the file system's clock has moved on
				}
			}
			if c.restored {
				assert.NilError(t, os.Chtimes(w.Abs(c.file), old, old))
			}
			if c.gitignore != "" {
				write(".gitignore", c.gitignore)
			}
			refused, err := r.Redate(t.Context(), built, built)
			assert.NilError(t, err)
			assert.Equal(t, len(refused), 0)
			modified, _ := FileTimes(w.Abs(c.file))
			assert.Equal(t, modified.After(built), c.redated || !c.restored)
			assert.Equal(t, walked, c.walks || runtime.GOOS != "linux")
		})
	}
}
