package workfs

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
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

func workspace(t *testing.T, files tree) *FS {
	t.Helper()
	root := t.TempDir()
	files.write(t, root)
	w, err := Open(root, Options{StateDir: t.TempDir()})
	assert.NilError(t, err)
	return w
}

func TestResolve(t *testing.T) {
	base := t.TempDir()
	tree{
		"secret": "", "ws2/f": "", "link": "-> ws", "other": "-> ws",
		"ws/src/a.c": "a", "ws/.git/config": "",
		"ws/in": "-> " + filepath.Join(base, "ws/src"), "ws/out": "-> ..", "ws/git": "-> .git",
		"ws/dangling": "-> ../nothing", "ws/loop": "-> loop",
	}.write(t, base)
	w, err := Open(filepath.Join(base, "link"), Options{})
	assert.NilError(t, err)

	for _, name := range []string{"src/a.c", `src\a.c`, "./src//x/../a.c", base + "/ws/src/a.c", base + "/link/src/a.c", base + "/other/src/a.c"} {
		rel, err := w.Resolve(name)
		assert.NilError(t, err, name)
		assert.Equal(t, rel, "src/a.c")
	}
	file, err := w.Read("in/a.c")
	assert.NilError(t, err)
	assert.Equal(t, file.Text, "a")

	for code, names := range map[errcode.Code][]string{
		errcode.PathOutsideWorkspace: {"..", `..\secret`, "src/../../secret", base + "/secret", base + "/ws2/f", "out/secret", "out/new", "dangling", `C:\x`, `\\host\share\x`},
		errcode.PathDenied:           {".git", ".git/config", ".GIT/config", "src/.git/x", "git/config"},
		errcode.InvalidArguments:     {"a\x00", "src"},
		errcode.InputTooLarge:        {strings.Repeat("a/", 3000)},
		errcode.FileNotFound:         {"src/b.c", "src/a.c/x"},
		errcode.IOError:              {"loop", strings.Repeat("n", 300)},
	} {
		for _, name := range names {
			_, err := w.Read(name)
			assert.Assert(t, fault.Is(err, code), "%q: %v", name, err)
			assert.Assert(t, !strings.Contains(err.Error(), base), err)
		}
	}
	assert.Equal(t, w.Scrub(base+"/ws/a.c "+base+"/link/b.c"), "a.c b.c")
}

func TestWindowsNames(t *testing.T) {
	for _, rel := range []string{"a.c:stream", "src/NUL", "con.txt", "COM1 .h", "lpt¹", "x./y", ".git /config", "GIT~1/config", "a*"} {
		assert.Assert(t, windowsObjection(rel) != "", rel)
	}
	for _, rel := range []string{".", "console.c", "com10", "src/.clang-format", "null.h"} {
		assert.Equal(t, windowsObjection(rel), "")
	}
	assert.Assert(t, isRooted("c:x", true) && !isRooted("c:x", false) && isRooted("//?/C:/x", true))
	rel, inside := cutDir("C:/Src", "c:/src/A.c", true)
	assert.Assert(t, inside && rel == "A.c")
	_, inside = cutDir("C:/src", "D:/src/a.c", true)
	assert.Assert(t, !inside)
}

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		"/src/a.c:1: in /src/b/c.h":   "a.c:1: in b/c.h",
		"cd /src && cc -I/src/inc":    "cd . && cc -Iinc",
		`"/src/" /src//a`:             `"./" a`,
		"/usr/src/a /src2/a /src.old": "/usr/src/a /src2/a /src.old",
		"lib/src/a.c":                 "lib/src/a.c",
	} {
		assert.Equal(t, scrub(text, "/src", false), want)
	}
}

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1") // unless the command line gives another
	os.Exit(m.Run())
}
