package mangled

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestParse(t *testing.T) {
	for symbol, want := range map[string]Name{
		"main.cold":      {"main", "main", "main", "main", true, false},
		"buffer.12":      {"buffer", "buffer", "buffer", "buffer", false, true},
		"parse.buffer":   {"parse.buffer", "parse.buffer", "parse.buffer", "parse.buffer", false, false},
		"stdout@GLIBC_2": {"stdout", "stdout", "stdout", "stdout", false, false},
		"_Zbroken":       {"_Zbroken", "_Zbroken", "_Zbroken", "_Zbroken", false, false},
		"_ZNK3BoxIiE3getEc.isra.0": {
			"_ZNK3BoxIiE3getEc", "Box<int>::get(char) const", "Box<int>::get", "Box::get", true, false,
		},
		"_Zls1AS_": {"_Zls1AS_", "operator<<(A, A)", "operator<<", "operator<<", false, false},
	} {
		assert.Equal(t, Parse(symbol), want)
	}
}
