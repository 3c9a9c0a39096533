package trial

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// leastComplete is the percentage of all questions about built projects that must get a complete answer.
const leastComplete = 80

// A score is a row of the table.
type score struct {
	name    string
	unbuilt bool
	sources int

	files, completeFiles, falseErrors      int
	questions, complete, wrong, unanswered int
	applied, refused, broken               int
}

var headings = []string{
	"Project", "Sources", "Files checked", "Files complete", "False errors", "Questions", "Complete", "Wrong",
	"Unanswered", "Renames applied", "Refused", "Broken",
}

// counts are in the order of the headings.
func (s *score) counts() []*int {
	return []*int{
		&s.sources, &s.files, &s.completeFiles, &s.falseErrors, &s.questions, &s.complete, &s.wrong,
		&s.unanswered, &s.applied, &s.refused, &s.broken,
	}
}

// totals adds up the passes with a build, and those without.
func totals(scores []score) (built, unbuilt score) {
	built, unbuilt = score{name: "**All**"}, score{name: "**All, not built**"}
	for _, s := range scores {
		total := &built
		if s.unbuilt {
			total = &unbuilt
		}
		for i, count := range s.counts() {
			*total.counts()[i] += *count
		}
	}
	return built, unbuilt
}

func printTable(out io.Writer, scores []score) {
	if len(scores) == 0 {
		return
	}
	fmt.Fprintf(out, "\n| %s |\n|---%s|\n", strings.Join(headings, " | "), strings.Repeat("|--:", len(headings)-1))
	built, unbuilt := totals(scores)
	for _, s := range append(scores, built, unbuilt) {
		if s.sources == 0 {
			continue
		}
		fmt.Fprint(out, "| ", s.name)
		for _, count := range s.counts() {
			fmt.Fprint(out, " | ", *count)
		}
		fmt.Fprintln(out, " |")
	}
}

// verdict says why the trial is failed, if it is.
func verdict(scores []score) error {
	built, unbuilt := totals(scores)
	var failures []error
	fail := func(what string, count int) {
		if count > 0 {
			failures = append(failures, fmt.Errorf("%s: %d", what, count))
		}
	}
	fail("files with false errors", built.falseErrors)
	fail("wrong answers", built.wrong+unbuilt.wrong)
	fail("renames that broke a project", built.broken)
	if built.complete*100 < built.questions*leastComplete {
		failures = append(failures,
			fmt.Errorf("complete answers: %d of %d, which is under %d%%", built.complete, built.questions, leastComplete))
	}
	return errors.Join(failures...)
}
