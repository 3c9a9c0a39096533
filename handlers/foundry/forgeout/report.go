// Package forgeout reads what Foundry's forge prints, and the files that it reads.
package forgeout

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// Status is how a test ended.
type Status string

// The statuses, as forge spells them.
const (
	Passed  Status = "Success"
	Failed  Status = "Failure"
	Skipped Status = "Skipped"
)

// TestID identifies a test. File is relative to the project.
type TestID struct{ File, Contract, Signature string }

// Function is the signature without its parameters.
func (id TestID) Function() string {
	name, _, _ := strings.Cut(id.Signature, "(")
	return name
}

// IsSetUp reports whether this stands for the preparation of a whole contract.
func (id TestID) IsSetUp() bool { return id.Signature == "setUp()" || id.Signature == "constructor()" }

// Test is one test's result.
type Test struct {
	TestID
	Status Status
	// Kind is setup, fuzz, invariant, assertion or revert. The last two are told
	// apart by the reason's form, and mean nothing unless the test failed.
	Kind   string
	Reason string
	Logs   []string
	// NoRuns marks a fuzz or invariant test that forge passed without trying one
	// input. Its Status is Skipped.
	NoRuns bool
	// Counterexample is the arguments that failed a fuzz test.
	Counterexample string
	calldata       string
	// Sequence is the calls that broke an invariant, shrunk from OriginalCalls.
	Sequence      []Call
	OriginalCalls int
}

// Call is a call that the fuzzer made.
type Call struct {
	Sender    string `json:"sender"`
	Contract  string `json:"contract_name"`
	Signature string `json:"signature"`
	Args      string `json:"raw_args"`
	// ShownArgs is Args as forge's text output has them.
	ShownArgs string `json:"args"`
	Calldata  string `json:"calldata"`
}

// Report is a run's results, by file, contract and signature.
type Report struct {
	Tests    []Test
	Warnings []string
}

type rawTest struct {
	Status         Status
	Reason         string
	Logs           []string `json:"decoded_logs"`
	Kind           map[string]struct{ Runs *int }
	Counterexample counterexample
	campaign
}

type counterexample struct {
	Single   Call
	Sequence []json.RawMessage
}

var (
	nothingToRun = lazy.Regexp(`(?mi)^(Warning: )?(No tests (found|match)|Nothing to compile)`)
	assertion    = lazy.Regexp(`(?s)^(panic: )?assertion failed|: .+ (!=|==|>=|<=|>|<|!~=) .`)
)

// SaysNothingToRun reports whether forge's standard error explains an empty output: no test was selected.
func SaysNothingToRun(stderr string) bool { return nothingToRun.Get().MatchString(stderr) }

// ParseReport reads the output of `forge test --json`. The report is empty when
// forge says that there is nothing to run. Any other form is an error.
func ParseReport(stdout []byte) (report Report, err error) {
	var suites map[string]struct {
		Warnings []string
		Results  map[string]rawTest `json:"test_results"`
	}
	if err := decode(stdout, &suites); err != nil {
		return Report{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(suites)) {
		suite := suites[key]
		file, contract := SplitContract(key)
		if file == "" || suite.Results == nil {
			return Report{}, fmt.Errorf("%q is not a contract with test results", key)
		}
		for _, warning := range suite.Warnings {
			report.Warnings = append(report.Warnings, contract+": "+warning)
		}
		for _, signature := range slices.Sorted(maps.Keys(suite.Results)) {
			tests, err := suite.Results[signature].tests(TestID{file, contract, signature})
			if err != nil {
				return Report{}, fmt.Errorf("%s.%s: %w", contract, signature, err)
			}
			report.Tests = append(report.Tests, tests...)
		}
	}
	return report, nil
}

func (r rawTest) test(id TestID) (Test, error) {
	if r.Status != Passed && r.Status != Failed && r.Status != Skipped {
		return Test{}, fmt.Errorf("unknown status %q", r.Status)
	}
	t := Test{TestID: id, Status: r.Status, Kind: "revert", Reason: r.Reason, Logs: r.Logs, Counterexample: r.Counterexample.Single.Args}
	t.calldata = r.Counterexample.Single.Calldata
	for _, kind := range r.Kind {
		if r.Status == Passed && kind.Runs != nil && *kind.Runs == 0 {
			t.Status, t.NoRuns = Skipped, true
		}
	}
	_, fuzz := r.Kind["Fuzz"]
	_, invariant := r.Kind["Invariant"]
	switch {
	case id.IsSetUp():
		t.Kind = "setup"
	case fuzz:
		t.Kind = "fuzz"
	case invariant:
		t.Kind = "invariant"
	case r.Status == Failed && assertion.Get().MatchString(r.Reason):
		t.Kind = "assertion"
	}
	switch pair := r.Counterexample.Sequence; len(pair) {
	case 0:
		return t, nil
	case 2:
		err := errors.Join(json.Unmarshal(pair[0], &t.OriginalCalls), json.Unmarshal(pair[1], &t.Sequence))
		return t, err
	}
	return Test{}, errors.New("unknown form of call sequence")
}

// Listing is the names of test functions, by file and contract.
type Listing map[string]map[string][]string

// ParseListing reads the output of `forge test --list --json`.
func ParseListing(stdout []byte) (listing Listing, err error) {
	err = decode(stdout, &listing)
	return listing, err
}

// SplitContract splits forge's "file:Contract". The file may be missing.
func SplitContract(name string) (file, contract string) {
	i := strings.LastIndexByte(name, ':')
	return name[:max(i, 0)], name[i+1:]
}

// decode reads the object that ends the output, where live logs may come before
// it. It leaves into alone when forge says that there is nothing to do.
func decode(stdout []byte, into any) error {
	object := stdout[bytes.LastIndex(stdout, []byte("\n{"))+1:]
	switch {
	case bytes.HasPrefix(object, []byte("{")):
		return json.Unmarshal(object, into)
	case nothingToRun.Get().Match(stdout):
		return nil
	}
	return errors.New("it holds no JSON object")
}
