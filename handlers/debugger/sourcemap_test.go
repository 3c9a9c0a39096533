package debugger

import (
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestSourceMap(t *testing.T) {
	root := t.TempDir()
	mcptest.WriteFiles(t, root, map[string]string{"src/a.c": "", "src/a.h": "", "a.c": "", "abort.c": "", "util.c": ""})
	in := func(rel string) string { return filepath.Join(root, rel) }
	foreign := []unit{
		{dir: "/builder/z", name: "util.c"}, {dir: "/builder/z", name: "inflate.c"},
		{dir: "/builder/z", name: "deflate.c"},
	}
	for _, c := range []struct {
		unit   unit
		header string // as a debugger names it
	}{
		{unit{dir: "./build", name: "./src/a.c"}, "./build/./src/a.h"},
		{unit{dir: "./build/src", name: "./src/a.c"}, "build/src/src/a.h"},
		{unit{dir: "/elsewhere/build", name: "./src/a.c"}, "/elsewhere/build/src/a.h"},
		{unit{dir: "/src/p/build", name: "/src/p/src/a.c"}, "/src/p/src/a.h"},
		{unit{dir: "/src/p/build", name: "../src/a.c"}, "/src/p/build/../src/a.h"},
		{unit{dir: "./src", name: "a.c"}, "./src/./src/a.h"},
	} {
		m := newSourceMap(root, plan{})
		m.readUnits = func() []unit { return append([]unit{c.unit}, foreign...) }
		assert.Equal(t, m.resolve(c.header), in("src/a.h"), c)
		assert.Equal(t, m.ending(in("src/a.c")), "src/a.c", c)
		// This one is not in the program, and its name would bind in the other.
		assert.Equal(t, m.ending(in("a.c")), "", c)
		for _, library := range []string{"./stdlib/abort.c", "/builder/z/util.c"} {
			assert.Equal(t, m.resolve(library), library, c)
		}
	}
}
