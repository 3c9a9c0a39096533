package ctest

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
)

// A LogLine is a line that CTest printed for itself, in a run whose list of tests is not known.
type LogLine struct {
	// Number and Name are those of the test that starts or ends. They are empty in the summary.
	Number, Name string
	// Result is set if the test has ended. It has no Test.
	Result *build.TestResult
}

// ReadLogLine reads a line that starts or ends a test, or starts the summary.
func ReadLogLine(line string) (_ LogLine, ok bool) {
	if !strings.Contains(line, " Start ") && !strings.Contains(line, " Test ") && !strings.Contains(line, "% tests") {
		return LogLine{}, false
	}
	if m := startLine.Get().FindStringSubmatch(line); m != nil {
		return LogLine{Number: m[1], Name: line[len(m[0]):]}, true
	}
	if m := resultLine.Get().FindStringSubmatch(line); m != nil {
		name, status, found := strings.Cut(m[2], " ...")
		result := readStatus(strings.TrimLeft(status, ". "))
		return LogLine{Number: m[1], Name: name, Result: &result}, found
	}
	return LogLine{}, summaryLine.Get().MatchString(line)
}
