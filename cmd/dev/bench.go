package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// benchmark is a row of the table: one thing, measured for the server and for a baseline.
type benchmark struct {
	name, unit     string
	rounds         int
	ours, baseline sampler
	baselineName   string
	// The goal is a ratio to the baseline or a value, whichever is not zero.
	// A row with neither only informs.
	maxRatio, maxValue float64
	// maxExtra over the baseline also meets a ratio's goal.
	maxExtra float64
}

func (b benchmark) title() string { return b.name }

// A group is rows that share a set-up, which gets the server's executable.
type group[Row any] struct {
	name string
	rows func(c checkout, server string) ([]Row, error)
}

var benchGroups = []group[benchmark]{
	{"start", checkout.startBenchmarks},
	{"read", checkout.readBenchmarks},
	{"build", checkout.buildBenchmarks},
	{"test", checkout.oneTestBenchmarks},
	{"verify", checkout.verifyBenchmarks},
	{"coverage", checkout.coverageBenchmarks},
	{"profile", checkout.profileRunBenchmarks},
	{"meson", checkout.mesonBenchmarks},
	{"make", checkout.makeBenchmarks},
	{"autotools", checkout.autotoolsBenchmarks},
	{"search", checkout.searchBenchmarks},
	{"clangd", checkout.clangdBenchmarks},
	{"index", checkout.indexBenchmarks},
	{"call", checkout.callBenchmarks},
	{"bytes", checkout.bytesBenchmarks},
	{"flood", checkout.floodBenchmarks},
}

// bench prints a table of docs/performance.md, and fails when a goal is missed.
func (c checkout) bench(names []string) error {
	if len(names) > 0 && names[0] == "scale" {
		return printTable(c, scaleGroups, names[1:], scaleHeading, scaleRow.measure)
	}
	return printTable(c, benchGroups, names, []string{"Work", "ForgeMCP", "Baseline", "Ratio", "Goal"}, benchmark.measure)
}

type titled interface{ title() string }

// chosenRows returns the rows of a group that the operands ask for: all for GROUP, and for GROUP/WORD those whose
// titles hold the word.
func chosenRows[Row titled](group string, rows []Row, operands []string) ([]Row, error) {
	chosen := make([]bool, len(rows))
	for _, operand := range operands {
		if name, word, _ := strings.Cut(operand, "/"); name == group {
			found := false
			for i, row := range rows {
				if strings.Contains(strings.ToLower(row.title()), strings.ToLower(word)) {
					chosen[i], found = true, true
				}
			}
			if !found {
				return nil, fmt.Errorf("no row's name holds %q", word)
			}
		}
	}
	var kept []Row
	for i, row := range rows {
		if chosen[i] {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// printTable prints, as Markdown, the named groups and rows, or else all.
// A row's first cell names it, and its last is the goal.
func printTable[Row titled](c checkout, groups []group[Row], names, heading []string, measure func(Row) (cells []string, met bool, err error)) error {
	var known []string
	for _, g := range groups {
		known = append(known, g.name)
	}
	if len(names) == 0 {
		names = known
	}
	var wanted []string
	for _, operand := range names {
		name, _, _ := strings.Cut(operand, "/")
		wanted = append(wanted, name)
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no benchmark %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	c = c.with("CGO_ENABLED=0") // as in a release
	server, err := c.buildInstalled("./cmd/forgemcp")
	if err != nil {
		return err
	}
	printRow := func(cells []string) { fmt.Println("|", strings.Join(cells, " | "), "|") }
	fmt.Printf("%s\n\n", describeMachine())
	printRow(heading)
	fmt.Println(strings.Repeat("|---", len(heading)) + "|")

	var missed []error
	printGroup := func(c checkout, g group[Row]) error {
		var endServers context.CancelFunc
		c.ctx, endServers = context.WithCancel(c.ctx)
		defer endServers()
		rows, err := g.rows(c, server)
		if err == nil {
			rows, err = chosenRows(g.name, rows, names)
		}
		if err != nil {
			return err
		}
		for _, row := range rows {
			cells, met, err := measure(row)
			if err != nil {
				return err
			}
			if !met {
				cells[len(cells)-1] += ": **missed**"
				missed = append(missed, fmt.Errorf("a goal was missed: %s", cells[0]))
			}
			printRow(cells)
		}
		return nil
	}
	for _, g := range groups {
		if slices.Contains(wanted, g.name) {
			if err := printGroup(c, g); err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
		}
	}
	return errors.Join(missed...)
}

func describeMachine() string {
	text := fmt.Sprintf("Measured on %s/%s with %s and %d cores", runtime.GOOS, runtime.GOARCH, runtime.Version(), runtime.NumCPU())
	processors, _ := os.ReadFile("/proc/cpuinfo")
	if _, rest, ok := strings.Cut(string(processors), "model name\t: "); ok {
		model, _, _ := strings.Cut(rest, "\n")
		text += " (" + model + ")"
	}
	loads, _ := os.ReadFile("/proc/loadavg")
	if load, _, ok := strings.Cut(string(loads), " "); ok {
		text += ", starting at a load average of " + load
	}
	return text + "."
}

func (b benchmark) measure() (cells []string, met bool, err error) {
	ours, baseline, err := b.medians()
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", b.name, err)
	}
	goal, met := "none", true
	if b.maxRatio > 0 {
		goal, met = fmt.Sprintf("%g times or less", b.maxRatio), ours <= b.maxRatio*baseline
	} else if b.maxValue > 0 {
		goal, met = fmt.Sprintf("under %g %s", b.maxValue, b.unit), ours < b.maxValue
	}
	if b.maxExtra > 0 {
		goal, met = fmt.Sprintf("%s, or %g %s more", goal, b.maxExtra, b.unit), met || ours <= baseline+b.maxExtra
	}
	return []string{
		b.name, figure(ours) + " " + b.unit, fmt.Sprintf("%s %s, %s", figure(baseline), b.unit, b.baselineName), figure(ours / baseline), goal,
	}, met, nil
}

// medians samples the two sides in turn, swapping who goes first, so that a
// machine's changing load falls on both. A first round warms the caches.
func (b benchmark) medians() (ours, baseline float64, err error) {
	sides := [2]sampler{b.ours, b.baseline}
	var samples [2][]float64
	for round := range b.rounds + 1 {
		for _, side := range []int{round % 2, 1 - round%2} {
			sample, err := sides[side]()
			if err != nil {
				return 0, 0, err
			}
			samples[side] = append(samples[side], sample)
		}
	}
	return median(samples[0][1:]), median(samples[1][1:]), nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// figure keeps about three digits, and every digit of a whole number.
func figure(value float64) string {
	switch {
	case value >= 100:
		return grouped(int(value + 0.5))
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	case value >= 0.1:
		return fmt.Sprintf("%.2f", value)
	}
	return fmt.Sprintf("%.3f", value)
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
