package tidyout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("../../../testdata/tidy/" + name)
	assert.NilError(t, err)
	return string(data)
}

func captured(t testing.TB) []byte { return []byte(fixture(t, "clang-tidy-19-export.yaml")) }

func TestVersion14FindsTheMisspellingsThatVerifyConfigDoes(t *testing.T) {
	wanted := ParseUnknown(fixture(t, "clang-tidy-16-verify.txt"))
	assert.Equal(t, len(wanted), 3)
	for i := range wanted {
		wanted[i].Message, _, _ = strings.Cut(wanted[i].Message, "; did you mean")
	}
	settings, err := ParseSettings(fixture(t, "misspelt.yaml"))
	assert.NilError(t, err)
	dumped, err := ParseSettings(fixture(t, "clang-tidy-14-config.yaml"))
	assert.NilError(t, err)
	checks := ParseChecks(fixture(t, "clang-tidy-14-checks.txt"))
	origin := wanted[0].Origin
	found := UnknownChecks(origin, settings.Globs(), checks, false)
	assert.DeepEqual(t, append(found, settings.UnknownOptions(origin, dumped)...), wanted)
}

func TestALineBreakEndsAGlobFromVersion15(t *testing.T) {
	for _, text := range []string{"Checks: |\n  -*\n  a-b\n  a-typo\n", "Checks: [-*, a-b, a-typo]\nCheckOptions: {a-b.C: 1}"} {
		settings, err := ParseSettings(text)
		assert.NilError(t, err)
		assert.DeepEqual(t, UnknownChecks("", settings.Globs(), []string{"a-b"}, true),
			[]Unknown{{Name: "a-typo", Message: "unknown check 'a-typo'"}})
	}
	joined := UnknownChecks("", "-*\na-b", []string{"a-b"}, false)
	assert.Assert(t, len(joined) == 1 && strings.Contains(joined[0].Message, "comma after '-*'"), joined)
}

func TestCapturedExport(t *testing.T) {
	findings, err := ParseExport(captured(t))
	assert.NilError(t, err)
	assert.Equal(t, len(findings), 9)
	flag, twoWays, rename := findings[0], findings[5], findings[7]
	assert.Assert(t, flag.FromCompiler() && flag.Message.File == "" && flag.Level == "Error")
	assert.Assert(t, len(twoWays.Notes) == 2 && twoWays.Fix() == nil)
	assert.DeepEqual(t, rename.Fix(), []Replacement{
		{filepath.FromSlash("/project/inc/h.h"), 25, 7, "bad_name"}, {filepath.FromSlash("/project/a.cpp"), 93, 7, "bad_name"},
	})
	twoWays.Notes = twoWays.Notes[1:]
	assert.Equal(t, twoWays.Fix()[0].Text, "==")
}

func TestEnablesFindsOnlyAWholeNameWithoutAMinus(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		globs := rapid.SliceOf(rapid.SampledFrom([]string{"a-b", "-a-b", "a-b-c", "x-a-b", "a-*", "# a-b\n"})).Draw(t, "globs")
		separator := rapid.SampledFrom([]string{",", ", ", ",\n  ", "\n  - "}).Draw(t, "separator")
		wanted := -1
		text := "Checks: "
		for _, glob := range globs {
			if glob == "a-b" && wanted < 0 {
				wanted = len(text)
			}
			text += glob + separator
		}
		assert.Equal(t, Enables(text, "a-b"), wanted)
	})
}

func FuzzOutput(f *testing.F) {
	f.Add(string(captured(f)))
	f.Add(fixture(f, "misspelt.yaml"))
	f.Add("/p/.clang-tidy: warning: unknown check 'a' [-verify-config]\nError parsing /p/.clang-tidy: Invalid argument\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseExport([]byte(text))
		settings, _ := ParseSettings(text)
		assert.Assert(t, settings.UnknownOptions("", settings) == nil)
		for _, unknown := range UnknownChecks("", settings.Globs(), []string{"a-b"}, true) {
			assert.Assert(t, unknown.Name != "a-b")
		}
		assert.Assert(t, strings.HasPrefix(text, Unparsable(text)))
		for _, unknown := range ParseUnknown(text) {
			if at := Enables(text, unknown.Name); at >= 0 {
				assert.Assert(t, strings.HasPrefix(text[at:], unknown.Name))
			}
		}
	})
}
