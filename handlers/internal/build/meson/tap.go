package meson

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	tapResult = lazy.Regexp(`^(not )?ok\b[^#]*(?:#\s*((?i:skip|todo\b)))?`)
	tapPlan   = lazy.Regexp(`^1\.\.(\d+)`)
)

// A tapReader follows a test's standard output in the Test Anything Protocol.
// Indented lines, which belong to subtests and diagnostics, do not count.
type tapReader struct {
	results, skipped, planned int
	hasPlan                   bool
	// failure is the first result that failed. problem is the first breach of the protocol.
	failure, problem string
}

func (r *tapReader) line(raw []byte) {
	line := strings.TrimRight(string(raw), " \t\r\n")
	quoted := line[:min(len(line), 300)]
	if strings.HasPrefix(line, "Bail out!") {
		r.problem = cmp.Or(r.problem, quoted)
	} else if match := tapPlan.Get().FindStringSubmatch(line); match != nil {
		if r.hasPlan {
			r.problem = cmp.Or(r.problem, "printed a second TAP plan: "+quoted)
		}
		r.planned, _ = strconv.Atoi(match[1])
		r.hasPlan = true
	} else if match := tapResult.Get().FindStringSubmatch(line); match != nil {
		r.results++
		switch ok, directive := match[1] == "", strings.ToLower(match[2]); {
		case ok && directive == "skip":
			r.skipped++
		case ok && directive == "todo":
			r.failure = cmp.Or(r.failure, "passed, but is marked as to do: "+quoted)
		case !ok && directive != "todo":
			r.failure = cmp.Or(r.failure, quoted)
		}
	}
}

// verdict judges the whole output. isError marks a failure of the protocol, and not of a result.
func (r *tapReader) verdict() (verdict build.Verdict, reason string, isError bool) {
	switch {
	case r.problem != "":
		return build.Failed, r.problem, true
	case r.hasPlan && r.planned != r.results:
		return build.Failed, fmt.Sprintf("planned %d TAP results, but printed %d", r.planned, r.results), true
	case r.failure != "":
		return build.Failed, r.failure, false
	case r.skipped == r.results:
		return build.Skipped, "", false
	}
	return build.Passed, "", false
}
