package main

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed slow.txt
var slowList string

// slowTests returns the tests that `dev test` leaves to the matrix.
func slowTests() (tests []testID) {
	for line := range strings.Lines(slowList) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] != "#" {
			tests = append(tests, testID{pkg: fields[0], test: fields[1]})
		}
	}
	return tests
}

// namePattern returns the value of -run or -skip that matches just these tests.
func namePattern(tests []testID) string {
	var patterns []string
	for _, id := range tests {
		patterns = append(patterns, "^"+strings.ReplaceAll(id.test, "/", "$/^")+"$")
	}
	return strings.Join(patterns, "|")
}

// slowRow runs what CI has no time for, with the machine's own tools and the race detector.
func slowRow() matrixRow {
	return matrixRow{name: "slow", run: func(c checkout, _, _ string, report *testReport) error {
		if err := c.setUp(); err != nil {
			return err
		}
		binary, err := c.build("./cmd/forgemcp", "-race")
		if err != nil {
			return err
		}
		// A pattern also matches a test of the same name in another package, so every package is asked.
		tests := c.with("FORGEMCP_TEST_BINARY="+binary).command("go", "test", "-json", "-race", "-vet=off", "-count=1",
			"-timeout=60m", "-run", namePattern(slowTests()), "./...")
		tests.Stdout = report
		failures := []error{named(tests, tests.Run()), c.vetOtherSystems()}
		for _, id := range slowTests() {
			if !report.ran(id) {
				failures = append(failures, fmt.Errorf("slow.txt names %s %s, which did not run", id.pkg, id.test))
			}
		}
		return errors.Join(failures...)
	}}
}
