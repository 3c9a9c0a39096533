package cxxlex

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func FuzzDocComment(f *testing.F) {
	f.Add("/** a\n * b */\n/// c\ntemplate <class T>\n")
	f.Fuzz(func(t *testing.T, above string) {
		comment := DocComment(above+"\nint f();", len(above)+1)
		assert.Assert(t, comment == "" || strings.Contains(above, "/"), comment)
	})
}
