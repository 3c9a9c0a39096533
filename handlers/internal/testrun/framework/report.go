package framework

// Kind is the way in which a test failed.
type Kind string

const (
	Assertion Kind = "assertion"
	Exception Kind = "exception" // one that nothing in the test caught
	Crash     Kind = "crash"
	Timeout   Kind = "timeout"
	Exit      Kind = "exit" // the program ended by itself, and gave no reason that is understood
	NotRun    Kind = "not_run"
)

// Failure is one thing that went wrong.
type Failure struct {
	Kind Kind
	// Case is the framework's name for the test case, if there is one.
	Case string
	// File is as printed: it may be relative, or follow output that had no newline.
	File    string
	Line    int
	Message string
	// Expected and Actual are set when the output tells them apart.
	Expected, Actual string
	// Count is how often this line failed in this case. The values are the first time's.
	Count int
	// Output is the end of the output, for a failure that does not explain itself.
	Output string
}

// Cases counts a framework's test cases.
type Cases struct{ Passed, Failed, Skipped, Disabled int }

// Report is what one program's output said.
type Report struct {
	Failures []Failure
	// Omitted counts the failures past limit.TestFailures.
	Omitted int
	// Counted means that a framework's totals were seen, so that zero Cases is a fact.
	Counted bool
	Cases   Cases
	// Unfinished is the case that had started, and not ended, when the output did.
	Unfinished string
	// Tail is the end of the output.
	Tail string

	// fatal means that one of the failures ended the program.
	fatal bool
}

// RanNothing reports whether a framework said that it ran no case to a verdict.
func (r Report) RanNothing() bool {
	return r.Counted && r.Cases.Passed+r.Cases.Failed == 0 && len(r.Failures) == 0 && r.Unfinished == ""
}

// Explain returns the failures of a program that is known to have failed, in
// the way that kind and message describe. There is always at least one: the
// ending itself comes first, unless the output already accounts for it.
func (r Report) Explain(kind Kind, message string) []Failure {
	accounted := kind == Exit && len(r.Failures) > 0 && r.Unfinished == "" ||
		(kind == Exit || kind == Crash) && r.fatal
	if accounted {
		return r.Failures
	}
	ending := Failure{Kind: kind, Case: r.Unfinished, Message: message, Count: 1, Output: r.Tail}
	return append([]Failure{ending}, r.Failures...)
}
