package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// An age says whether a failure was there before the change.
type age int

const (
	unknownAge age = iota
	oldFailure
	newFailure
)

// compareFailures runs the failed tests at the base, and sets failed_before where that shows it.
func (b *baseline) compareFailures(ctx context.Context) (summary string, newFailures int, err error) {
	// The failures of later checks come from other trees than the base's twin.
	entries, others := b.out.Failures[:len(b.tested.Failures)], b.out.Failures[len(b.tested.Failures):]
	whole := map[string]testrun.Cases{}
	for _, entry := range entries {
		for _, f := range b.members(entry.TestFailure) {
			if b.tests[f.Test] != nil && f.Kind != string(framework.NotRun) {
				whole[f.Test] = testrun.Cases{}
			}
		}
	}
	if len(whole) == 0 {
		return "", 0, nil
	}
	checkout, err := revision.Take(ctx, b.Builds, "base")
	if err != nil {
		return "", 0, err
	}
	defer checkout.Release()
	var dated []api.VerifyFailure
	counts := map[age]int{}
	err = inBase(ctx, checkout, b.sources(), func(t *baseTree) error {
		if err := t.build(ctx, slices.Sorted(maps.Keys(whole))); err != nil {
			return err
		}
		endings, err := t.run(ctx, whole, b.timeLimit())
		if err != nil {
			return err
		}
		var different []string
		for _, entry := range entries {
			dated = append(dated, splitByAge(b.members(entry.TestFailure), func(f api.TestFailure) age {
				a, failedOtherwise := b.ageOf(ctx, t, f, endings[f.Test])
				if counts[a]++; failedOtherwise {
					different = append(different, cmp.Or(f.Case, f.Test))
				}
				return a
			})...)
		}
		if len(different) > 0 {
			b.warn("failed before the change too, but in another way: " + bound.Few(slices.Compact(different)))
		}
		return ctx.Err()
	})
	if err != nil {
		return "", 0, err
	}
	if len(checkout.Lacking) > 0 {
		b.warn("the base was built without " + bound.Few(checkout.Lacking))
	}
	b.out.Failures = append(dated, others...)
	summary = fmt.Sprintf("failures: %d new, %d old", counts[newFailure], counts[oldFailure])
	if counts[unknownAge] > 0 {
		summary += fmt.Sprintf(", %d unknown", counts[unknownAge])
	}
	return summary, counts[newFailure], nil
}

// members returns each of the failures that an entry of the answer stands for.
func (b *baseline) members(entry api.TestFailure) []api.TestFailure {
	names := entry.AlsoIn
	entry.AlsoIn = nil
	members := []api.TestFailure{entry}
	for _, name := range names {
		f := entry
		f.Frames, f.Locals, f.OtherThreads = nil, nil, nil // They are the first one's.
		if f.Case = name; b.tests[name] != nil || entry.Case == "" {
			f.Test, f.Case = name, ""
		}
		members = append(members, f)
	}
	return members
}

// splitByAge returns one entry for the members of each age.
func splitByAge(members []api.TestFailure, ageOf func(api.TestFailure) age) (entries []api.VerifyFailure) {
	places := map[age]int{}
	for _, f := range members {
		a := ageOf(f)
		if i, seen := places[a]; seen {
			name := f.Test
			if name == entries[i].Test {
				name = cmp.Or(f.Case, name)
			}
			entries[i].AlsoIn = append(entries[i].AlsoIn, name)
			continue
		}
		entry := api.VerifyFailure{TestFailure: f}
		if a != unknownAge {
			entry.FailedBefore = new(a == oldFailure)
		}
		places[a], entries = len(entries), append(entries, entry)
	}
	return entries
}

// ageOf judges a failure by how its whole test ended at the base. A test that failed
// there for another reason says nothing of this failure, which may be behind that one.
func (b *baseline) ageOf(
	ctx context.Context, t *baseTree, f api.TestFailure, before testrun.Ending,
) (_ age, failedOtherwise bool) {
	if t.missing[f.Test] {
		return newFailure, false
	}
	test := t.tests[f.Test]
	if test == nil || f.Kind == string(framework.NotRun) {
		return unknownAge, false
	}
	inCase := func(other api.TestFailure) bool { return f.Case == "" || cmp.Or(other.Case, other.Test) == f.Case }
	// An earlier case may have ended the program before this one ran.
	if f.Case != "" && before.Summary.Failed > 0 && !slices.ContainsFunc(before.Failures, inCase) {
		if before.Complete {
			return newFailure, false
		}
		cases := t.runner.CaseLister(ctx)(test)
		if cases.Framework == nil {
			return unknownAge, true
		}
		if !slices.Contains(cases.Names, f.Case) {
			return newFailure, false
		}
		cases.Names = []string{f.Case}
		endings, _ := t.run(ctx, map[string]testrun.Cases{f.Test: cases}, b.timeLimit()) // Without one, it stays unknown.
		before = endings[f.Test]
	}
	switch {
	case slices.ContainsFunc(before.Failures, func(old api.TestFailure) bool {
		return inCase(old) && isSameFailure(f, old, test.Suite)
	}):
		return oldFailure, false
	case before.Summary.Failed > 0:
		return unknownAge, true
	case before.Summary.Passed > 0:
		return newFailure, false
	}
	return unknownAge, false
}

var numbers = lazy.Regexp(`0x[0-9a-f]+|\d+`)

// isSameFailure compares a failure with one of the same test or case at the base, whose
// lines may have had other numbers, and which was run without the debugger.
func isSameFailure(now, old api.TestFailure, isSuite bool) bool {
	same := func(a, b string) bool {
		return numbers.Get().ReplaceAllString(a, "") == numbers.Get().ReplaceAllString(b,
			"")
	}
	switch kind := framework.Kind(now.Kind); {
	case now.Kind != old.Kind:
		// Behind a script, only the debugger shows a crash for what it is.
		return kind == framework.Crash && old.Kind == string(framework.Exit) && old.ExitCode > 128
	case kind == framework.Crash || kind == framework.Timeout:
		return true
	case kind == framework.Exit:
		// One command for all tests ends in the same way whichever of them fails.
		return !isSuite || same(lastWords(now.Output), lastWords(old.Output))
	case now.Text != "" && now.Path == old.Path && now.Text == old.Text:
		return true
	}
	// The debugger moves some failures to another place, but leaves their message.
	return now.Message == old.Message
}

// lastWords returns the last line of a Makefile's output that is not Make's own.
func lastWords(output string) (last string) {
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(strings.TrimPrefix(line, "g"), "make") {
			last = line
		}
	}
	return last
}
