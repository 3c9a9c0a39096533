package main

import (
	"errors"
	"os"
	"path/filepath"
)

// profileRunBenchmarks compare profiling the slow example, which is built, with perf's own two steps. perf gets
// the same sampling and the options that make it quickest: its report has no lines and no inlined functions.
func (c checkout) profileRunBenchmarks(server string) ([]benchmark, error) {
	project := filepath.Join(c.scratch, "slow")
	if err := os.CopyFS(project, os.DirFS(filepath.Join(c.root, "examples", "slow-program"))); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project, "--build-dir", "build"))
	if err != nil {
		return nil, err
	}
	shell := c.in(project)
	record := shell.timedProgram("perf", "record", "--quiet", "--event=cpu-clock", "--freq=999",
		"--call-graph=dwarf,16384", "--no-bpf-event", "--no-buildid", "--no-buildid-cache",
		"--output=perf.data", ".forgemcp-optimised-build/concordance")
	report := shell.timedProgram("perf", "report", "--input=perf.data", "--stdio", "--no-inline")
	ours := to.timedCall("profile__run", `{"target":"concordance"}`, `"function":"edit_distance"`)
	_, err = ours()
	return []benchmark{{
		name: "Profile a program that runs for a second", unit: "ms", rounds: 11, maxRatio: 1.2, ours: ours,
		baselineName: "`perf record` and `perf report`",
		baseline: func() (float64, error) {
			recorded, recordErr := record()
			reported, reportErr := report()
			return recorded + reported, errors.Join(recordErr, reportErr)
		},
	}}, err
}
