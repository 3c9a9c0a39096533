package gnumake

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

const printedRules = `forgemcp-variable CC=gcc -m32
URL = http://example
# Files

# Not a target:
a.c:
#  Implicit rule search has been done.

# makefile (from 'Makefile', line 3)
test: X := 1
test: app | data
#  Phony target (prerequisite of .PHONY).
#  recipe to execute (from 'Makefile', line 5):
	./app a:b

app: a.o

# files hash-table stats:
late: rule`

func parseRules(text string) *makefile {
	p := newRuleParser("")
	for line := range strings.SplitSeq(text, "\n") {
		p.line(line)
	}
	return p.makefile
}

func TestRuleParser(t *testing.T) {
	m := parseRules(printedRules)
	assert.DeepEqual(t, m.Variables, map[string]string{"CC": "gcc -m32"})
	assert.DeepEqual(t, m.Rules, map[string]rule{
		"test": {Phony: true, Recipe: true, Prerequisites: []string{"app", "data"}}, "app": {},
	})
}

func TestOnlyWhatLeadsToACompilerCountsAsFlags(t *testing.T) {
	p := newRuleParser("")
	for line := range strings.Lines(`# Variables
CC = cc
ARCH := arm
OPT_arm = -Os
SEED := 4
define compile
$(CC) $(OPT_$(ARCH)) $(EXTRA) -c $?
endef
# Implicit Rules

%.o: %.c
	$(call compile)

# Files

a.o: EXTRA += $(DEFS)

test:: app
	./app $(SEED); echo $$?
`) {
		p.line(strings.TrimSuffix(line, "\n"))
	}
	assert.DeepEqual(t, p.reach(p.compilerCommands()...),
		[]string{"ARCH", "CC", "DEFS", "EXTRA", "OPT_", "OPT_arm", "compile"})
	assert.DeepEqual(t, p.PartialSuffixes, []string{".o"})
	assert.Assert(t, p.Rules["test"].Partial && !p.commands["\t./app $(SEED); echo $$?"])
}

func FuzzRuleParser(f *testing.F) {
	f.Add(printedRules)
	f.Fuzz(func(t *testing.T, text string) {
		for name := range parseRules(text).Rules {
			assert.Assert(t, strings.Contains(text, name+":"), name)
		}
	})
}

func TestOptionsReplaceTheirOpposites(t *testing.T) {
	got := withOptions([]string{"--disable-x", "CFLAGS=-O2", "--prefix=/p"},
		map[string]string{"--enable-x": "", "CFLAGS": "", "--with-y": "z"})
	assert.DeepEqual(t, got, []string{"--enable-x", "CFLAGS=", "--prefix=/p", "--with-y=z"})
}

func TestOneBadResultFailsATest(t *testing.T) {
	result := rapid.SampledFrom([]string{"PASS", "SKIP", "XFAIL", "FAIL", "XPASS", "ERROR"})
	rapid.Check(t, func(t *rapid.T) {
		results, text := rapid.SliceOfN(result, 0, 4).Draw(t, "results"), ":global-test-result: PASS\n"
		for _, r := range results {
			text += ":test-result: " + r + "\n"
		}
		has := func(r string) bool { return slices.Contains(results, r) }
		bad := has("FAIL") || has("XPASS") || has("ERROR")
		verdict, _ := verdictOfResults(text, "")
		assert.Equal(t, verdict.IsFailure(), bad)
		assert.Equal(t, verdict == build.Passed, !bad && (has("PASS") || has("XFAIL")))
	})
}
