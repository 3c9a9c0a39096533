package compdb

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

const (
	withCommand   = `{"file": "a.c", "directory": "/b", "command": "cc a.c"}`
	withArguments = `{"file": "a.c", "directory": "/b", "arguments": ["cc"]}`
	incomplete    = `{"file": "", "directory": "/b", "command": "cc"}`
)

func TestOnlyAWholeListIsValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOf(rapid.SampledFrom([]string{withCommand, withArguments, incomplete})).Draw(t, "entries")
		text := "[" + strings.Join(entries, ",\n") + "]"
		s := summarise(strings.NewReader(text))
		assert.Assert(t, s.Valid)
		assert.Equal(t, s.Incomplete, strings.Count(text, incomplete))
		assert.Equal(t, s.Entries+s.Incomplete, len(entries))

		cut := rapid.IntRange(0, len(text)-1).Draw(t, "cut")
		assert.Equal(t, summarise(strings.NewReader(text[:cut])), Summary{})
		assert.Equal(t, summarise(strings.NewReader(text+"[]")), Summary{})
	})
}

func TestCheckSeesARewrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	var c Checker
	check := func(text string) Summary {
		assert.NilError(t, os.WriteFile(path, []byte(text), 0o666))
		s, err := c.Check(path)
		assert.NilError(t, err)
		return s
	}
	one, two := check("["+withCommand+"]"), check("["+withCommand+","+withCommand+"]")
	assert.Assert(t, one.Entries == 1 && two.Entries == 2 && one.Fingerprint != two.Fingerprint)
}

func FuzzSummarise(f *testing.F) {
	f.Add("[" + withArguments + ",null]")
	f.Fuzz(func(t *testing.T, text string) {
		assert.Assert(t, !summarise(strings.NewReader(text)).Valid || json.Valid([]byte(text)))
	})
}
