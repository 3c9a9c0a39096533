package framework

import "slices"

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
	// Output is an excerpt of the output, for a failure that does not explain itself.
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
	// Cases has a failed one whenever the output says that the program did not pass:
	// a set-up that failed counts, and so does a run that stopped short.
	Cases Cases
	// Unfinished is the case that had started, and not ended, when the output did.
	Unfinished string
	// Tail is the lines that tell of a failure, and the last ones. Each cut is marked.
	Tail  string
	Signs Signs

	// fatal means that one of the failures ended the program.
	fatal bool
	// stopped means that a framework started its run, and did not end it.
	stopped bool
	// suspect is what the most telling line says, if no framework's reader understood it.
	suspect Failure
	// verdicts are those of the cases, from the frameworks that print each one's and may run more than were asked.
	verdicts map[string]verdict
	// doubt is the framework that has to review the report, if any.
	doubt reviewer
}

// A verdict is that of one case. A case with several rows has the greatest of theirs.
type verdict int

const (
	notSeen verdict = iota
	skipped
	passed
	failed
)

func (c *Cases) add(v verdict) {
	switch v {
	case skipped:
		c.Skipped++
	case passed:
		c.Passed++
	case failed:
		c.Failed++
	}
}

// EndedEarly reports whether a framework began a case or a run, and did not end it.
func (r Report) EndedEarly() bool { return r.stopped || r.Unfinished != "" }

// SawPass reports whether the output said that a case passed. Not every framework says so.
func (r Report) SawPass(name string) bool { return r.verdicts[name] == passed }

// RanNothing reports whether a framework said that it ran no case to a verdict.
func (r Report) RanNothing() bool {
	return r.Counted && r.Cases.Passed+r.Cases.Failed == 0 && len(r.Failures) == 0 && r.Unfinished == ""
}

// Explain returns the failures of a program that is known to have failed, in
// the way that kind and message describe. There is always at least one: the
// ending itself comes first, unless the output already accounts for it.
func (r Report) Explain(kind Kind, message string) []Failure {
	accounted := kind == Exit && len(r.Failures) > 0 && r.Unfinished == "" && !r.stopped ||
		(kind == Exit || kind == Crash) && r.fatal
	if accounted {
		return r.Failures
	}
	ending := Failure{Kind: kind, Case: r.Unfinished, Message: message, Count: 1, Output: r.Tail}
	if s := r.suspect; kind == Exit && len(r.Failures) == 0 && r.Unfinished == "" && !r.stopped {
		ending.File, ending.Line, ending.Expected, ending.Actual = s.File, s.Line, s.Expected, s.Actual
		if s.Kind == Assertion && r.Signs.Signal == "" {
			ending.Kind, ending.Message = Assertion, s.Message
		}
	}
	return append([]Failure{ending}, r.Failures...)
}

// Only reduces the report of a program to the cases that were asked of it. It returns
// those of them that the program turned out not to have, and the count of the others that ran.
// A run that ended early stays whole, since what ended it matters to every case.
func (r Report) Only(names []string) (only Report, absent []string, others Cases) {
	if r.verdicts == nil || len(r.verdicts) >= mostVerdicts || !r.Counted || r.stopped || r.Unfinished != "" {
		if r.Cases.Passed+r.Cases.Failed >= len(names) {
			r.Cases.Skipped = 0 // doctest counts all that a filter leaves out.
		}
		return r, nil, Cases{}
	}
	asked := map[string]bool{}
	for _, name := range names {
		asked[name] = true
	}
	// A failure outside the cases, such as a set-up's, is everyone's.
	isOthers := func(f Failure) bool { return !asked[f.Case] && r.verdicts[f.Case] != notSeen }
	only = r
	only.Failures, only.Cases = slices.DeleteFunc(slices.Clone(r.Failures), isOthers), Cases{}
	for name, v := range r.verdicts {
		if asked[name] {
			only.Cases.add(v)
		} else {
			others.add(v)
		}
	}
	if only.Cases.Failed == 0 && len(only.Failures) > 0 && r.Cases.Failed > 0 {
		only.Cases.Failed = 1
		return only, nil, others // It may have kept the cases from running.
	}
	if others.Failed > 0 {
		only.Omitted = 0 // Whose they were is not known.
	}
	absent = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return r.verdicts[name] != notSeen })
	return only, absent, others
}
