package testrun

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// reconcile fails a test that its runner passed or skipped, if its framework says that a case or a
// set-up failed. A main function may drop the framework's result, a case may call exit(0), and
// CTest takes the cases that a failed set-up left out for a skipped test.
func (r *result) reconcile() {
	failed := r.Report.Cases.Failed
	switch {
	case r.Test.OwnVerdict:
		return
	case r.Verdict == build.Skipped:
		// A case may end the program with the code that means "skipped".
		if len(r.Report.Failures) == 0 && (failed == 0 || failed == 1 && r.Report.Unfinished != "") {
			return
		}
		r.Reason = "was taken for skipped, but reported a failure"
	case r.Verdict != build.Passed || failed == 0 || !r.Test.Suite && overrulesItsFramework(r.Report.Tail):
		return
	case r.Report.Unfinished != "":
		r.Reason = "exited with status 0 in the middle of a case"
	default:
		r.Reason = "exited with status 0, but reported failed tests"
	}
	r.Verdict = build.Failed
}

// ownPass matches a last line of PASS, and the end of a run of Python's unittest.
var ownPass = lazy.Regexp(`(?:^|\n)(?:PASS|Ran \d+ tests? in \S+\s+OK(?: \(.*\))?)$`)

// overrulesItsFramework reports whether a program gave a passing verdict of its own after its
// framework's. The tests of a framework or a listener do, once they have checked the failures that they caused.
func overrulesItsFramework(tail string) bool {
	return ownPass.Get().MatchString(strings.TrimSpace(tail))
}
