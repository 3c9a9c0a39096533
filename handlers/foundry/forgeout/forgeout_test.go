package forgeout

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/redact"
)

func captured(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../../testdata/foundry/captured/" + name)
	assert.NilError(t, err)
	return data
}

func TestCapturedReport(t *testing.T) {
	report, err := ParseReport(append([]byte("a live log\n"), captured(t, "report.json")...))
	assert.NilError(t, err)
	var kinds []string
	for _, test := range report.Tests {
		if test.Status == Failed {
			kinds = append(kinds, test.Kind)
		}
	}
	assert.DeepEqual(t, kinds, []string{"revert", "invariant", "setup", "fuzz", "revert", "assertion"})
	books := report.Tests[2]
	assert.Equal(t, books.OriginalCalls, 7)
	assert.Equal(t, books.Sequence[0].Args, "33269569806717")
}

// These forms are from the source of forge 1.8, in crates/forge/src/result.rs.
func TestACampaignIsATestForEachInvariant(t *testing.T) {
	const calls = `"counterexample":{"Sequence":[9,[{"signature":"take(uint256)","args":"5"}]]}`
	report, err := ParseReport([]byte(`{"t.sol:T":{"test_results":{"invariant_a()":{
		"status":"Failure","reason":null,"counterexample":null,"kind":{"Invariant":{"runs":3}},
		"invariant_predicate_results":[{"name":"invariant_a","status":"Success"},
			{"name":"invariant_b","status":"Failure"},{"name":"invariant_c","status":"Success"}],
		"invariant_failures":[{"kind":"predicate","name":"invariant_b","reason":"short",` + calls + `}],
		"invariant_handler_failures":[{"kind":"handler","name":"Till::take","reason":"panic",` + calls + `}]}}}}`))
	assert.NilError(t, err)
	var got []string
	for _, test := range report.Tests {
		got = append(got, fmt.Sprintln(test.Signature, test.Status, test.Kind, test.Reason, test.OriginalCalls))
	}
	assert.DeepEqual(t, got, []string{
		"invariant_b() Failure invariant short 9\n", "invariant_a() Failure invariant in Till::take: panic 9\n",
		"invariant_c() Success invariant  0\n",
	})
	traced := ParseTraces("Ran 1 test for t.sol:T\n[FAIL: short] invariant_b\n\t[Sequence] (original: 9, shrunk: 1)\n" +
		"\t\tsender=0x1 addr=[Till]0x2 calldata=take(uint256) args=[5]\n\nT invariants: 1/2 invariants broken\n" +
		"[PASS] invariant_a\n[FAIL: short] invariant_b\n T invariants (runs: 3, calls: 9, reverts: 0)\n" +
		"Traces:\n  [1] Till::take(5)\n")[TestID{File: "t.sol", Contract: "T"}]
	assert.Assert(t, traced != nil && len(traced.Calls) == 1)
	assert.Assert(t, traced.Shows(report.Tests[0], func(text string) string { return text }))
}

func TestCapturedTraces(t *testing.T) {
	found := ParseTraces(string(captured(t, "traces.txt")))
	assert.Equal(t, len(found), 4)
	assert.DeepEqual(t, found[TestID{"test/Till.t.sol", "TillTest", "test_overdraw()"}].Backtrace,
		[]Frame{{"Till.take", "src/Till.sol", 17}, {"TillTest.test_overdraw", "test/Till.t.sol", 26}})
	calls := found[TestID{"test/Till.t.sol", "BooksTest", "invariant_booksMatch()"}].Calls
	assert.Equal(t, len(calls), 4)
	assert.DeepEqual(t, calls[2], []string{"[5243] Till::spill()", "  └─ ← [Stop]"})
}

func TestATraceShowsOnlyItsOwnInput(t *testing.T) {
	clean := func(text string) string { return Redact(text, func(s string) string { return s }) }
	fuzz := Test{Kind: "fuzz", Reason: "fee", calldata: "0xfb01"}
	invariant := Test{Kind: "invariant", Reason: "books", Sequence: []Call{{Signature: "put(uint64)", Args: "133119", ShownArgs: "133119 [1.331e5]"}}}
	address := "0x" + strings.Repeat("aB", 20)
	put := "\t\tsender=" + address + " addr=[src/Till.sol:Till]" + address + " calldata=put(uint64) args=[133119 [1.331e5]]\n"
	for _, c := range []struct {
		test    Test
		verdict string
		want    bool
	}{
		{fuzz, "[FAIL: fee; counterexample: calldata=0xfb01 args=[1]]", true},
		{fuzz, "[FAIL: fee; counterexample: calldata=0xfb0102 args=[258]]", false},
		{fuzz, "[FAIL: tax; counterexample: calldata=0xfb01 args=[1]]", false},
		{invariant, "[FAIL: invariant_a replay failure]\n" + put, true},
		{invariant, "[FAIL: books]\n\t\tvm.prank(" + address + ");\n\t\tTill(" + address + ").put(133119);\n", true},
		{invariant, "[FAIL: books]\n" + strings.Replace(put, "133119", "133118", 1), false},
		{invariant, "[FAIL: books]\n" + put + put, false},
	} {
		assert.Check(t, (&Traced{Verdict: clean(c.verdict)}).Shows(c.test, clean) == c.want, c.verdict)
	}
}

func TestFailedCallIsNotAlwaysTheLast(t *testing.T) {
	found := ParseTraces(`Ran 1 test for a.sol:A
[FAIL: one

two] invariant_a() (runs: 1, calls: 1, reverts: 1)
Traces:
  [5942] Box::poke(67)
    └─ ← [Revert] one

two

  [143] A::invariant_a()
    └─ ← [Stop]
`)
	assert.DeepEqual(t, found[TestID{"a.sol", "A", "invariant_a()"}].FailedCall(), []string{"[5942] Box::poke(67)", "  └─ ← [Revert] one", "two"})
}

func TestCapturedBuild(t *testing.T) {
	build, err := ParseBuild(captured(t, "build.json"))
	assert.NilError(t, err)
	assert.Equal(t, len(build.Sources), 4)
	assert.DeepEqual(t, build.Problems, []Problem{{Severity: "warning", Code: "2072", Message: "Unused local variable.", At: Span{File: "src/Till.sol", Start: 744}}})
}

func TestReportKeepsEveryVerdictAndRefusesAnyPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		statuses := rapid.MapOfN(rapid.StringMatching(`test\w{0,5}\(\)`), rapid.SampledFrom([]Status{Passed, Failed, Skipped}), 1, 8).Draw(t, "statuses")
		results := map[string]any{}
		for name, status := range statuses {
			results[name] = map[string]any{"status": status, "reason": rapid.String().Draw(t, "reason")}
		}
		data, _ := json.Marshal(map[string]any{"a:b.sol:C": map[string]any{"test_results": results}})
		report, err := ParseReport(data)
		assert.NilError(t, err)
		assert.Equal(t, len(report.Tests), len(statuses))
		for _, test := range report.Tests {
			assert.Equal(t, test.Status, statuses[test.Signature])
		}
		_, err = ParseReport(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])
		assert.Assert(t, err != nil)
	})
}

func TestNoSpellingOfAKeyIsLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hex := rapid.StringMatching(`[1-9a-f][0-9a-f]{63}`).Draw(t, "key")
		number, _ := new(big.Int).SetString(hex, 16)
		decimal := number.String()
		secrets := redact.New([]string{"KEY=0x" + hex})
		text := fmt.Sprintf("%s [%s.%se%d], custom error 0x%s: %s, T::%[5]s(%[6]s", decimal, decimal[:1], decimal[1:4], len(decimal)-1, hex[:8], hex[8:])
		assert.Equal(t, Redact(text, secrets.Text), "[redacted:KEY], custom error [redacted:KEY], T::[redacted:KEY]")
	})
}

func FuzzParsers(f *testing.F) {
	for _, name := range []string{"report.json", "traces.txt", "build.json"} {
		f.Add(captured(f, name))
	}
	f.Add([]byte("A=\"b\\\"$C\"'\nError (1): x\n --> a.sol:1:2:"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if report, err := ParseReport(data); err != nil {
			assert.Equal(t, len(report.Tests), 0)
		}
		ParseBuild(data)
		ParseListing(data)
		CompileErrors(string(data))
		for _, traced := range ParseTraces(string(data)) {
			for _, call := range traced.Calls {
				assert.Assert(t, len(call) > 0)
			}
		}
		assert.Assert(t, len(Redact(string(data), strings.Clone)) <= len(data))
	})
}
