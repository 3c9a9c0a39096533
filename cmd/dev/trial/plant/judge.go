package plant

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testNumber = regexp.MustCompile(`^\d+: `)
	place      = regexp.MustCompile(`([\w+-]+\.(?:c|cc|cpp|cxx|h|hpp))[:(](\d+)`)
	// runnersOwn matches what CTest, Meson, Make and Automake say about a test, as opposed to what the test says.
	runnersOwn = regexp.MustCompile(`Test +#\d+|tests? (passed|failed)|^The following|^Errors while|^Use "--rerun|` +
		`^\d+ - |^g?make|^# |^(FAIL|ERROR|Fail):? |^\d+/\d+ |^Summary of|^Output from`)
	saysFailure = regexp.MustCompile(`(?i)fail|error|assert|differ`)
	died        = regexp.MustCompile(`(?i)segfault|segmentation fault|\*\*\*Exception|abort|SIG(SEGV|ABRT|FPE|BUS)`)
)

// A Run is the outcome of a clean build and its tests, by the system's own commands.
type Run struct {
	Passed, TimedOut bool
	Output           string
}

// NewLines returns the lines of a run's output that a passing run did not have.
func (r Run) NewLines(passing Run) []string {
	old := map[string]bool{}
	for _, line := range passing.lines() {
		old[line] = true
	}
	return slices.DeleteFunc(r.lines(), func(line string) bool { return old[line] })
}

func (r Run) lines() (lines []string) {
	for line := range strings.Lines(r.Output) {
		lines = append(lines, strings.TrimSpace(testNumber.ReplaceAllString(line, "")))
	}
	return lines
}

// mentions are the places, functions and texts anywhere in an answer.
type mentions struct {
	// places are base names with lines, as in "a.c:3".
	places, functions, texts []string
	// stack means that a frame has a place.
	stack bool
}

func (m *mentions) add(key string, value any) {
	switch v := value.(type) {
	case string:
		m.texts = append(m.texts, v)
		if key == "function" {
			m.functions = append(m.functions, v)
		}
	case []any:
		for _, item := range v {
			m.add(key, item)
		}
	case map[string]any:
		if file, ok := v["path"].(string); ok && v["line"] != nil && v["external"] == nil {
			m.places = append(m.places, fmt.Sprintf("%s:%v", path.Base(file), v["line"]))
			m.stack = m.stack || v["function"] != nil
		}
		for key, member := range v {
			m.add(key, member)
		}
	}
}

// Lacks says what the JSON answer about a failed run lacks, or "" if it has the cause. docs/trial.md has the rules.
func (f Fault) Lacks(answer string, failed, passing Run) string {
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return "a result"
	}
	var m mentions
	m.add("", value)
	if f.Kind != WrongValue {
		name := regexp.MustCompile(`\b` + regexp.QuoteMeta(f.Function) + `\b`)
		if at := fmt.Sprintf("%s:%d", path.Base(f.Path), f.Line); !slices.Contains(m.places, at) {
			return "the line " + at
		} else if !slices.ContainsFunc(m.functions, name.MatchString) {
			return "the function " + f.Function
		}
		return ""
	}

	// A wrong value shows in another place, which only the tests' own output can tell.
	var places, complaints []string
	crashed := failed.TimedOut
	for _, line := range failed.NewLines(passing) {
		crashed = crashed || died.MatchString(line)
		if !saysFailure.MatchString(line) || runnersOwn.MatchString(line) {
			continue
		}
		complaints = append(complaints, line)
		if match := place.FindStringSubmatch(line); match != nil {
			places = append(places, match[1]+":"+match[2])
		}
	}
	inText := func(part string) bool {
		return slices.ContainsFunc(m.texts, func(text string) bool { return strings.Contains(text, part) })
	}
	switch {
	case crashed && m.stack,
		slices.ContainsFunc(places, func(at string) bool { return slices.Contains(m.places, at) || inText(at) }),
		len(places) == 0 && slices.ContainsFunc(complaints, inText):
		return ""
	case len(places) > 0:
		return "the line " + places[0]
	case crashed:
		return "a stack"
	case len(complaints) > 0:
		return fmt.Sprintf("the output %.200q", complaints[0])
	case len(m.places) == 0:
		return "any line, though the tests print none either"
	}
	return ""
}
