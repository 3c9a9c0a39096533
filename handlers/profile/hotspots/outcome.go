package hotspots

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/handlers/profile/timing"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/stream"
)

// An outcome is how one run of a program went.
type outcome struct {
	ending proc.Result
	// failure is a predicate such as "exited with status 1", or empty if the run was good.
	failure string
	output  *stream.Ends
	// benchmarks are Google Benchmark's results, if the program has any, and unread says why they could not be read.
	benchmarks []timing.Benchmark
	unread     error
}

// observe has start run the subject's command, and judges the run. With logged, the job's log gets the output.
func (c *call) observe(
	ctx context.Context, s *subject, logged bool, start func(proc.Command) (proc.Result, error),
) (o outcome, err error) {
	command, results := c.withBenchmarkFile(s.command)
	before, _ := os.Stat(results) // There is none, unless the call names a file of its own.
	var tests framework.Parser
	lines := proc.NewLineWriter(limit.TestOutputLine, tests.Line)
	o.output = stream.NewEnds(limit.ProfileOutput)
	writers := []io.Writer{o.output}
	if logged {
		// The runs that are timed go without, since a slow reader would slow the program.
		if writers = append(writers, job.Log(ctx)); c.Test != "" || framework.SelectorOf(command.Path) != nil {
			writers = append(writers, lines)
		}
	}
	output := io.MultiWriter(writers...)
	if command.Stdout, command.Stderr = output, output; c.Input != "" {
		command.Stdin = strings.NewReader(c.Input)
	}
	o.ending, err = start(command)
	if lines.Close(); err != nil {
		return o, err
	}
	if after, err := os.Stat(results); err == nil && (before == nil || !after.ModTime().Equal(before.ModTime())) {
		var data []byte
		if data, o.unread = hostfs.Read(results, limit.BenchmarkResults); o.unread == nil {
			o.benchmarks, o.unread = timing.ParseBenchmarks(data)
		}
	}
	o.failure = o.judge(tests.Report(), command)
	return o, nil
}

func (o outcome) judge(tests framework.Report, command proc.Command) string {
	failed := slices.IndexFunc(o.benchmarks, func(b timing.Benchmark) bool { return b.Error != "" })
	switch {
	case o.ending.TimedOut:
		return fmt.Sprintf("was ended after %v", command.Timeout)
	case o.ending.Signal != "":
		return "was ended by " + o.ending.Signal
	case o.ending.ExitCode != 0:
		return fmt.Sprintf("exited with status %d", o.ending.ExitCode)
	case tests.Cases.Failed > 0 || tests.Signs.NotOK != "" || tests.Signs.Unmet != "":
		return "exited with status 0, but reported failed or unfinished tests"
	case tests.Signs.Signal != "":
		return "exited with status 0, but started a program that crashed: " + tests.Signs.Signal
	case tests.RanNothing():
		return "ran none of its test cases"
	case failed >= 0:
		return fmt.Sprintf("reported an error in the benchmark %.200s", o.benchmarks[failed].Name)
	}
	return ""
}

// withBenchmarkFile has Google Benchmark write its results to a file, by variables that other programs ignore.
// It returns that file, which is the command's own if it names one.
func (c *call) withBenchmarkFile(command proc.Command) (_ proc.Command, file string) {
	file = proc.Getenv(command.Env, "BENCHMARK_OUT")
	for _, arg := range command.Args {
		if named, ok := strings.CutPrefix(arg, "--benchmark_out="); ok {
			file = named
		}
	}
	scratch := filepath.Join(c.scratch, "benchmarks.json")
	os.Remove(scratch) // It may be there from the run before.
	file = cmp.Or(file, scratch)
	command.Env = slices.Concat([]string{"BENCHMARK_OUT=" + file}, command.Env)
	return command, hostfs.Abs(command.Dir, file)
}
