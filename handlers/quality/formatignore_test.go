package quality

import (
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

// The wanted lists are what clang-format 22 gives for --list-ignored.
func TestIgnorePatterns(t *testing.T) {
	dir := t.TempDir()
	for patterns, want := range map[string][]string{
		"# a.c\n\nv/*\r\n": {"v/b.c"},
		"*.c":              {"a.c"},
		"v":                nil,
		"v/**":             {"v/b.c", "v/w/c.h"},
		"**/*.[!c]":        {"v/w/c.h"},
		"! v/?.c":          {"a.c", "v/w/c.h"},
		"{a,b}.c":          nil,
	} {
		var got []string
		for _, file := range []string{"a.c", "v/b.c", "v/w/c.h"} {
			if ignores(patterns, dir, filepath.Join(dir, file)) {
				got = append(got, file)
			}
		}
		assert.DeepEqual(t, got, want)
	}
}
