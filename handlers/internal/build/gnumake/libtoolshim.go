package gnumake

import (
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var libtoolCompiler = lazy.Regexp(`(?m)^CC="[^"\n]*"$`)

// wrapLibtoolCompilers gives a variant's shared libraries its flags. Libtool links them with the compiler
// that its script names, and not with Make's, so one that is named by its path would pass the shims by.
func (t *Tree) wrapLibtoolCompilers() error {
	file := filepath.Join(t.work, "libtool")
	if !t.isCopy() || !t.configures || !treefile.Exists(file) {
		return nil
	}
	script, err := treefile.Read(file)
	if err != nil {
		return err
	}
	changed := false
	script = libtoolCompiler.Get().ReplaceAllFunc(script, func(line []byte) []byte {
		// The shim's own name is not that of a compiler, so no line is wrapped twice.
		if wrapped := t.shims().Wrap(string(line[len(`CC="`) : len(line)-1])); wrapped != "" {
			line, changed = []byte(`CC="`+wrapped+`"`), true
		}
		return line
	})
	if !changed {
		return nil
	}
	modified := treefile.ModTime(file)
	if err := os.WriteFile(file, script, 0o777); err != nil {
		return err
	}
	return os.Chtimes(file, time.Time{}, modified)
}
