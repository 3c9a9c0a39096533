package cache

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	got := Parse([]byte("# A:STRING=no\r\n//B:STRING=no\r\nFLAGS:STRING=-DA=1 -DB:2\r\n\"a:b\":BOOL=ON\nPAD:STRING='x '\nBARE=1\nEMPTY:PATH=\nnoise\n"))
	assert.DeepEqual(t, got, Cache{"FLAGS": "-DA=1 -DB:2", "a:b": "ON", "PAD": "x ", "BARE": "1", "EMPTY": ""})
}

func TestIsTrue(t *testing.T) {
	for value, want := range map[string]bool{"on": true, "TRUE": true, "2": true, "0": false, "OFF": false,
		"": false, "X-NOTFOUND": false} {
		assert.Equal(t, IsTrue(value), want, value)
	}
}

func TestEntriesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`\w[\w.-]*`), rapid.StringMatching(`([ -&(-~é]*[!-&(-~])?`)).Draw(t, "entries")
		var text strings.Builder
		for name, value := range want {
			text.WriteString("//help\n" + name + ":STRING=" + value + "\n\n")
		}
		assert.DeepEqual(t, Parse([]byte(text.String())), Cache(want))
	})
}

func FuzzParse(f *testing.F) {
	f.Add("\"a\":B='c'\n'=\n\"")
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range Parse([]byte(text)) {
			assert.Assert(t, name != "" && !strings.Contains(name+value, "\n"))
		}
	})
}
