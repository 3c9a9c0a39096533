// Package record learns what a Makefile does by watching it build.
//
// A shell script, the shim, is put first on PATH under the names of the
// compilers and the archiver. What it notes becomes the [Log] of a tree: the
// compilation database, the programs, and the headers that each object depends
// on, which many Makefiles do not know.
package record

import (
	_ "embed"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

//go:embed shim.sh
var shim string

var (
	compilerName = lazy.Regexp(`^([\w.]+-)*(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|icx|icpx|c89|c99)(-[\d.]+)?(-posix)?$`)
	archiverName = lazy.Regexp(`^([\w.]+-)*ar(-[\d.]+)?$`)
)

// Shims are the stand-ins of one tree.
type Shims struct {
	// Dir is the absolute folder in which the server keeps its files about the tree.
	Dir string
	// The flags are added to every command of a compiler.
	CompileFlags, LinkFlags []string
}

func (s Shims) bin() string     { return filepath.Join(s.Dir, "bin") }
func (s Shims) pending() string { return filepath.Join(s.Dir, "pending") }

// Install writes the shims for the programs on env's PATH, and returns the variables that put them to use.
// There are none on Windows, where Make need not have a shell.
func (s Shims) Install(env []string) ([]string, error) {
	if runtime.GOOS == "windows" {
		return nil, nil
	}
	path := proc.Getenv(env, "PATH")
	script := strings.NewReplacer(
		"@COMPILE_FLAGS@", shellquote.Join(s.CompileFlags...), "@LINK_FLAGS@", shellquote.Join(s.LinkFlags...),
	).Replace(shim)
	// A folder's time changes when a compiler is installed there.
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) {
			script += "# " + treefile.ModTime(dir).UTC().String() + "\n"
		}
	}
	if old, _ := treefile.Read(filepath.Join(s.bin(), "run")); string(old) != script {
		if err := s.write(script, path); err != nil {
			return nil, err
		}
	}
	// An answer out of ccache would not say which headers were read.
	return []string{"PATH=" + s.bin() + ":" + path, "FORGEMCP_RECORDS=" + s.pending(), "CCACHE_DISABLE=1"},
		os.MkdirAll(s.pending(), 0o777)
}

func (s Shims) write(script, path string) error {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.RemoveAll("bin"); err != nil {
		return err
	}
	if err := root.Mkdir("bin", 0o777); err != nil {
		return err
	}
	for _, dir := range filepath.SplitList(path) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); compilerName.Get().MatchString(name) || archiverName.Get().MatchString(name) {
				if err := root.Symlink("run", "bin/"+name); err != nil && !os.IsExist(err) {
					return err
				}
			}
		}
	}
	return root.WriteFile("bin/run", []byte(script), 0o777)
}

// Wrap returns a value for a variable such as CC that leads through the shim.
// It returns "" unless the value names its compiler by a path, which PATH cannot catch.
func (s Shims) Wrap(value string) string {
	words := strings.Fields(value)
	if runtime.GOOS == "windows" || len(words) == 0 || !strings.Contains(words[0], "/") ||
		!compilerName.Get().MatchString(filepath.Base(words[0])) {
		return ""
	}
	return strings.ReplaceAll(shellquote.Join(filepath.Join(s.bin(), "run"))+" "+value, "$", "$$")
}
