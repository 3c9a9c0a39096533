package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// A testReport reads the output of `go test -json`. It prints each package's
// verdict and the output of the tests that did not pass, and keeps the times.
type testReport struct {
	out     io.Writer
	partial []byte
	// printed holds what each test has printed, until it passes or its package ends.
	printed map[testID][]byte
	seconds map[testID]float64
	// passed counts tests and subtests, and skipped names them.
	passed  int
	skipped []string
}

// A testID with no test stands for the package.
type testID struct{ pkg, test string }

func newTestReport(out io.Writer) *testReport {
	return &testReport{out: out, printed: map[testID][]byte{}, seconds: map[testID]float64{}}
}

func (r *testReport) Write(data []byte) (int, error) {
	r.partial = append(r.partial, data...)
	for {
		line, rest, whole := bytes.Cut(r.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		r.read(line)
		r.partial = rest
	}
}

func (r *testReport) read(line []byte) {
	var event struct {
		Action, Package, Test, Output string
		Elapsed                       float64
	}
	if json.Unmarshal(line, &event) != nil {
		fmt.Fprintf(r.out, "%s\n", line)
		return
	}
	id := testID{event.Package, event.Test}
	switch event.Action {
	case "build-output":
		fmt.Fprint(r.out, event.Output)
	case "output":
		if !strings.HasPrefix(event.Output, "=== ") && event.Output != "PASS\n" {
			r.printed[id] = append(r.printed[id], event.Output...)
		}
	case "pass", "skip":
		if id.test != "" && event.Action == "skip" {
			r.skipped = append(r.skipped, id.test)
		} else if id.test != "" {
			r.passed++
		}
		if id.test != "" || event.Action == "skip" {
			delete(r.printed, id)
		}
		fallthrough
	case "fail":
		if id.test == "" {
			r.endPackage(id)
		} else {
			r.seconds[id] = event.Elapsed
		}
	}
}

// endPackage also prints the tests that never ended, as after a panic or a time-out.
func (r *testReport) endPackage(pkg testID) {
	byName := func(a, b testID) int { return cmp.Compare(a.test, b.test) }
	for _, id := range slices.SortedFunc(maps.Keys(r.printed), byName) {
		if id.pkg == pkg.pkg && id != pkg {
			r.out.Write(r.printed[id])
			delete(r.printed, id)
		}
	}
	r.out.Write(r.printed[pkg])
	delete(r.printed, pkg)
}

// printSlowest leaves out the tests that have subtests, whose time may be counted in both.
func (r *testReport) printSlowest(count int) {
	leaves := maps.Clone(r.seconds)
	for id := range r.seconds {
		for i, c := range id.test {
			if c == '/' {
				delete(leaves, testID{id.pkg, id.test[:i]})
			}
		}
	}
	slowest := slices.SortedFunc(maps.Keys(leaves), func(a, b testID) int {
		return cmp.Or(cmp.Compare(leaves[b], leaves[a]), cmp.Compare(a.pkg+a.test, b.pkg+b.test))
	})
	fmt.Fprintln(r.out, "The slowest tests:")
	for _, id := range slowest[:min(count, len(slowest))] {
		fmt.Fprintf(r.out, "%7.1fs  %s %s\n", leaves[id], strings.TrimPrefix(id.pkg, modulePrefix), id.test)
	}
}

const modulePrefix = "forgemcp.example/forgemcp/"

// ran reports whether a test has ended. Its package is given by its folder in the module.
func (r *testReport) ran(test testID) bool {
	for id := range r.seconds {
		if id.test == test.test && strings.HasSuffix(id.pkg, "/"+test.pkg) {
			return true
		}
	}
	return false
}
