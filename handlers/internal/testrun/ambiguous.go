package testrun

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/fault"
)

// numbered returns the spelling of a test's or a case's name that fits that test alone.
func numbered(name string, test *build.Test) string { return name + "#" + strconv.Itoa(test.Number) }

// Namer returns what names a selected test in an answer, or its case if caseName
// is one that was asked for. A name that fits other tests too gets the test's number.
func (s Selection) Namer() func(test *build.Test, caseName string) string {
	holders := make(map[string]int, len(s.All))
	for _, test := range s.All {
		holders[test.Name]++
	}
	type testCase struct {
		test *build.Test
		name string
	}
	asked := map[testCase]bool{}
	for test, cases := range s.Cases {
		for _, name := range cases.Names {
			holders[name]++
			asked[testCase{test, name}] = true
		}
	}
	return func(test *build.Test, caseName string) string {
		name := test.Name
		if asked[testCase{test, caseName}] {
			name = caseName
		}
		if holders[name] > 1 {
			return numbered(name, test)
		}
		return name
	}
}

// ambiguity returns a warning about the first of the names that fits several tests, or "".
// The name of a group of tests is meant to.
func (s Selection) ambiguity(names []string, fits map[string][]*build.Test) string {
	for _, name := range names {
		if tests := fits[name]; len(tests) > 1 && !slices.Contains(tests[0].Aliases, name) {
			return s.candidates(name, tests)
		}
	}
	return ""
}

// caseWithTestsName returns a warning if a name that chose a test is also that of a case in another test's
// program, or "". Only a program that is built, and that holds the name's last word, is asked for its cases.
func (r *Runner) caseWithTestsName(ctx context.Context, s Selection, names []string) string {
	const mostNames = 10
	seen := map[string]bool{}
	names = slices.Clone(names[:min(len(names), mostNames)])
	for _, test := range s.Tests {
		if len(test.Command) > 0 {
			seen[test.Command[0]] = true
			// A test that is named after its program is plainly the one that is meant.
			names = slices.DeleteFunc(names, func(name string) bool { return name == filepath.Base(test.Command[0]) })
		}
	}
	left := int64(limit.NamesakeSearch)
	for _, test := range s.All {
		if len(names) == 0 || left <= 0 {
			break
		}
		if len(test.Command) == 0 || seen[test.Command[0]] {
			continue
		}
		if _, filtered := framework.WrappedFilter(test.Command[1:], test.Environment); filtered {
			continue
		}
		if seen[test.Command[0]] = true; !r.isOwnProgram(test.Command[0]) {
			continue
		}
		program := readStart(test.Command[0], left)
		left -= int64(len(program))
		if !slices.ContainsFunc(names, func(name string) bool {
			return bytes.Contains(program, []byte(name[strings.LastIndexAny(name, "./:")+1:]))
		}) {
			continue
		}
		for _, name := range r.listCases(ctx, test, map[string]framework.Selector{}).Names {
			if slices.Contains(names, name) {
				return fmt.Sprintf("%.200q is also a case of the test %s, which did not run; its name there is %.200q",
					name, test.Name, numbered(name, test))
			}
		}
	}
	return ""
}

// One returns the only test that a name selected. If there are more, the error says how to name each.
func (s Selection) One(name string) (*build.Test, error) {
	if len(s.Tests) == 1 {
		return s.Tests[0], nil
	}
	return nil, fault.New(errcode.InvalidArguments, "%s", s.candidates(name, s.Tests)).
		WithHint("give one of these names")
}

// candidates says which tests a name fits, and how to name each.
func (s Selection) candidates(name string, tests []*build.Test) string {
	const enough = 10
	nameOf := s.Namer()
	var candidates []string
	for _, test := range tests[:min(len(tests), enough)] {
		candidate := strconv.Quote(numbered(name, test))
		if len(s.Cases[test].Names) == 0 {
			candidate = strconv.Quote(nameOf(test, ""))
		}
		if len(test.Command) > 0 {
			command := append([]string{filepath.Base(test.Command[0])}, test.Command[1:]...)
			candidate += fmt.Sprintf(" (runs %.80s)", strings.Join(command, " "))
		}
		candidates = append(candidates, candidate)
	}
	if more := len(tests) - enough; more > 0 {
		candidates = append(candidates, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%.200q fits %d tests: %s", name, len(tests), strings.Join(candidates, ", "))
}
