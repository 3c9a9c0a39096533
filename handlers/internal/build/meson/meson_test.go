package meson

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

func readTAP(text string) (build.Verdict, string, bool) {
	var r tapReader
	for line := range strings.Lines(text) {
		r.line([]byte(line))
	}
	return r.verdict()
}

func TestTAP(t *testing.T) {
	for text, want := range map[string]build.Verdict{
		"1..2\nok 1\nok 2 # SKIP no":           build.Passed,
		"ok\nnot ok # TODO later\n1..2":        build.Passed,
		"1..1\n    not ok 1\nokay\nok 1 - all": build.Passed,
		"1..0 # skip":                          build.Skipped,
		"ok 1 # Skipped: no disk":              build.Skipped,
		"ok 1 # TODO":                          build.Failed,
		"not ok 1 # SKIP":                      build.Failed,
		"1..2\nok 1":                           build.Failed,
		"1..1\nok 1\n1..1":                     build.Failed,
		"ok 1\nBail out! no disk":              build.Failed,
	} {
		got, _, _ := readTAP(text)
		assert.Equal(t, got, want, text)
	}
}

func TestNoOtherLinesHideAFailedResult(t *testing.T) {
	property := func(before, after string) bool {
		verdict, _, _ := readTAP(before + "\nnot ok 1 - sum\n" + after)
		return verdict == build.Failed
	}
	assert.NilError(t, quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}

const commandLine = "[options]\nc_args = -DA=1\ndep:tests = \n\n" +
	"[properties]\ncross_file = ['/a b.ini', \"/it's.ini\"]\n"

func TestSettings(t *testing.T) {
	s := parseSettings(commandLine)
	assert.DeepEqual(t, s.options, map[string]string{"c_args": "-DA=1", "dep:tests": ""})
	assert.DeepEqual(t, s.machineFiles, map[string][]string{"cross_file": {"/a b.ini", "/it's.ini"}})
}

func FuzzParsers(f *testing.F) {
	f.Add(commandLine)
	f.Add("1..2\nok 1\nnot ok 2 # TODO\n")
	f.Fuzz(func(t *testing.T, text string) {
		verdict, reason, _ := readTAP(text)
		assert.Equal(t, verdict == build.Failed, reason != "")
		for name := range parseSettings(text).options {
			assert.Assert(t, name != "" && !strings.ContainsAny(name, "= \n"))
		}
	})
}
