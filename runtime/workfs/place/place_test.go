package place

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func TestLocator(t *testing.T) {
	w, err := workfs.Open(t.TempDir(), workfs.Options{})
	assert.NilError(t, err)
	assert.NilError(t, os.WriteFile(w.Abs("a.c"), []byte("\n\té = x; \r\n"), 0o666))
	l := NewLocator(w)
	assert.Equal(t, l.At(w.Abs("a.c"), 2, 7), wire.Location{Path: "a.c", Line: 2, Column: 6, Text: "é = x;"})
	assert.Equal(t, l.At(w.Abs("gone.c"), 2, 7), wire.Location{Path: "gone.c", Line: 2, Column: 7})
	for abs, short := range map[string]string{
		"/usr/lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/stl_algo.h": "bits/stl_algo.h",
		"/usr/include/x86_64-linux-gnu/c++/12/bits/c++config.h":                       "bits/c++config.h",
		"/home/ann/x.h":               "x.h",
		"/home/ann/code/zlib/src/z.c": "src/z.c",
	} {
		assert.Equal(t, l.At(abs, 3, 0), wire.Location{Path: short, Line: 3, External: true})
	}
}
