package testrun

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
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

// One returns the only test that a name selected. If there are more, the error says how to name each.
func (s Selection) One(name string) (*build.Test, error) {
	if len(s.Tests) == 1 {
		return s.Tests[0], nil
	}
	const enough = 10
	nameOf := s.Namer()
	var candidates []string
	for _, test := range s.Tests[:min(len(s.Tests), enough)] {
		candidate := strconv.Quote(nameOf(test, name))
		if len(test.Command) > 0 {
			command := append([]string{filepath.Base(test.Command[0])}, test.Command[1:]...)
			candidate += fmt.Sprintf(" (runs %.80s)", strings.Join(command, " "))
		}
		candidates = append(candidates, candidate)
	}
	if more := len(s.Tests) - enough; more > 0 {
		candidates = append(candidates, fmt.Sprintf("and %d more", more))
	}
	return nil, fault.New(errcode.InvalidArguments, "%.200q fits %d tests: %s", name, len(s.Tests),
		strings.Join(candidates, ", ")).WithHint("give one of these names")
}
