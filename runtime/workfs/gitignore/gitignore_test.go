package gitignore

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// Package workfs compares these rules with git's own answers.

func TestManyStarsEnd(t *testing.T) {
	var rules *Rules
	rules = rules.With("", []byte(strings.Repeat("*a", 50)+"b*\n"+strings.Repeat("**/a/", 50)+"b/*\n"))
	assert.Assert(t, !rules.Ignores(strings.Repeat("a/", 200)+strings.Repeat("a", 200), false))
}

func FuzzNegationUndoesAPattern(f *testing.F) {
	f.Add("**/[[:alpha:]-z]\\*?", "x/a*b")
	f.Fuzz(func(t *testing.T, glob, path string) {
		if strings.ContainsAny(glob, "\n!\uFEFF") {
			return
		}
		var rules *Rules
		assert.Assert(t, !rules.With("", []byte(glob)).With("", []byte("!"+glob)).Ignores(path, true))
	})
}
