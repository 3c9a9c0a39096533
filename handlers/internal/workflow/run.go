package workflow

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/emulator"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/stream"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A RunRequest is a call to run one program. It has a Target or a Program.
type RunRequest struct {
	Target string
	// Program is a path in the workspace. If a target makes it, that target is built.
	Program string
	Args    []string
	Input   string
	// Env holds NAME=value entries.
	Env        []string
	Sanitizers []string
	// Timeout is zero for the default.
	Timeout time.Duration
}

// Environment checks a call's variables and arguments, and returns the variables as NAME=value entries.
func Environment(variables map[string]string, args []string) (env []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.Contains(name, "=") {
			return nil, fault.New(errcode.InvalidArguments, "environment: %.80q is not a variable's name", name)
		}
		env = append(env, name+"="+variables[name])
	}
	if strings.Contains(strings.Join(slices.Concat(env, args), ""), "\x00") {
		return nil, fault.New(errcode.InvalidArguments, "args and environment cannot hold a NUL")
	}
	return env, nil
}

// Run builds a program and runs it in the workspace's root.
func Run(
	ctx context.Context, builds *build.Workspace, d testrun.Debugger, req RunRequest,
) (out api.ProjectRunOutput, err error) {
	p, err := findProgram(ctx, builds, req)
	if err != nil {
		return api.ProjectRunOutput{}, blameSanitizers(err, req.Sanitizers)
	}
	p.Args, p.Timeout = append(p.Args, req.Args...), cmp.Or(req.Timeout, builds.TestTimeout)
	takeReports, err := testrun.DivertReports(&p.Command)
	if err != nil {
		return api.ProjectRunOutput{}, err
	}
	output := newProgramOutput(builds.FS, p.dirs)
	watched, tracing := watchedRun{builds: builds, debugger: d, command: p.Command, input: req.Input}, proc.TraceProgram
	if p.emulated {
		watched.guest, _ = emulator.Find(p.Command)
		tracing = proc.TraceNothing
	}
	watched.watch = proc.NewWatch(tracing)
	defer watched.watch.Close()
	progress.Report(ctx, "running the program", 0, 0)
	ending, err := watched.run(ctx, io.MultiWriter(job.Log(ctx), output.lines))
	if reports := takeReports(); len(reports) > 0 {
		output.endLine()
		fmt.Fprintf(job.Log(ctx), "\n%s", reports)
		output.lines.Write(reports)
	}
	if err != nil {
		return api.ProjectRunOutput{}, cmp.Or(ctx.Err(), NeedsEmulator(p.Path), err)
	}

	out = api.ProjectRunOutput{Status: wire.StatusFailed, TimedOut: ending.TimedOut, Warnings: p.warnings}
	output.addTo(&out, job.ID(ctx))
	if why := output.sanitizers.Failure(); why != "" && len(req.Sanitizers) > 0 && len(out.Findings) == 0 {
		return out, sanitizerFailed(ctx, "the program was", why)
	}
	if ending.OK() && len(out.Findings) == 0 {
		out.Status = wire.StatusPassed
	}
	if !ending.TimedOut {
		if out.Signal = ending.Signal; out.Signal == "" {
			out.ExitCode = &ending.ExitCode
		}
	}
	// A finding has its own stack.
	if len(out.Findings) == 0 || ending.TimedOut {
		watched.addStack(ctx, ending, &out)
	}
	return out, ctx.Err()
}

func inputOf(text string) io.Reader {
	if text == "" {
		return nil
	}
	return strings.NewReader(text)
}

// A program is a command with its whole environment, and what is known of its build.
type program struct {
	proc.Command
	// dirs are where the relative paths in its debug information may start.
	dirs     []string
	warnings []string
	// emulated means that the command starts an emulator, and has the program as an argument.
	emulated bool
}

// findProgram builds what a request names. The tree is not kept locked, since the program may run for long.
func findProgram(ctx context.Context, builds *build.Workspace, req RunRequest) (program, error) {
	target := req.Target
	if req.Program != "" {
		rel, err := builds.FS.Resolve(req.Program)
		if err != nil {
			return program{}, err
		}
		if target = TargetThatMakes(ctx, builds, builds.FS.Abs(rel)); target == "" {
			p, err := programAsItIs(builds, rel, req)
			if err == nil {
				p.Command, err = Emulated(ctx, builds, p.Command)
				p.emulated = len(p.Args) > 0
			}
			return p, err
		}
	}
	lease, env, err := take(ctx, builds, setUp{
		selection: build.Selection{Purpose: build.ForBuilding}, sanitizers: req.Sanitizers, env: req.Env,
	})
	if err != nil {
		return program{}, err
	}
	defer lease.Release()
	c, err := BuildProgram(ctx, lease, target)
	if err == nil {
		err = checkLateBuilds(lease, req.Sanitizers)
	}
	c.Env = append(c.Env, env...)
	if err == nil {
		c, err = emulate(ctx, lease.Tree, target, c)
	}
	tree := lease.Tree.Info()
	return program{c, []string{tree.Dir, tree.Source}, lease.Warnings(), len(c.Args) > 0}, err
}

// TargetThatMakes returns the current tree's target whose program a file is, or "" if none is known.
func TargetThatMakes(ctx context.Context, builds *build.Workspace, file string) string {
	tree, err := builds.Open(ctx, build.Selection{Purpose: build.ForBuilding})
	if err != nil {
		return ""
	}
	targets, _ := tree.Targets() // A tree that was never configured has made nothing.
	// A target may be named by its path, and be known before it is listed.
	if byPath, err := tree.Target(builds.Display(file)); err == nil {
		targets = append(targets, byPath)
	}
	isFile := func(artifact string) bool { return treefile.RealPath(artifact) == file }
	for _, target := range targets {
		if target.Kind == build.Executable && slices.ContainsFunc(target.Artifacts, isFile) {
			return target.Name
		}
	}
	return ""
}

func programAsItIs(builds *build.Workspace, rel string, req RunRequest) (program, error) {
	file, _, err := builds.FS.OpenFile(rel)
	if err != nil {
		return program{}, err
	}
	file.Close()
	if len(req.Sanitizers) > 0 {
		return program{}, fault.New(errcode.Unsupported,
			"no target of the current tree is known to make %s, so it cannot be built with sanitizers", rel).
			WithHint("pass its target instead, or leave sanitizers out")
	}
	return program{
		Command: proc.Command{
			Path: builds.FS.Abs(rel), Dir: builds.FS.Root(), Env: slices.Concat(builds.Runner.Env(),
				req.Env), ReplaceEnv: true,
		},
		warnings: []string{"nothing was built, since no target of the current tree is known to make " + rel},
	}, nil
}

// A programOutput keeps both ends of what a program prints, and reads the sanitizers' reports in it.
type programOutput struct {
	fs         *workfs.FS
	lines      io.WriteCloser
	sanitizers *sanitizerout.Collector
	parser     *sanitizerout.Parser
	// beforeReport stops at the first line that looks like a sanitizer's.
	whole, beforeReport *stream.Ends
	reportSeen          bool
}

var reportStart = lazy.Regexp(`^={18,}\s*$|^==\d+==|^\w+Sanitizer:DEADLYSIGNAL|: runtime error: `)

func newProgramOutput(files *workfs.FS, dirs []string) *programOutput {
	o := &programOutput{
		fs: files, sanitizers: sanitizerout.NewCollector(sanitizerout.Options{FS: files, Dirs: dirs}),
		whole: stream.NewEnds(limit.RunOutput), beforeReport: stream.NewEnds(limit.RunOutput),
	}
	o.parser = o.sanitizers.Parser("", nil)
	o.lines = proc.NewLineWriter(limit.TestOutputLine, o.line)
	return o
}

func (o *programOutput) line(line []byte) {
	line = bytes.TrimRight(line, "\r\n")
	o.parser.Line(line)
	fmt.Fprintf(o.whole, "%s\n", line)
	o.reportSeen = o.reportSeen || reportStart.Get().Match(line)
	if !o.reportSeen {
		fmt.Fprintf(o.beforeReport, "%s\n", line)
	}
}

// endLine ends a last line that has no newline, and renews lines for what follows.
func (o *programOutput) endLine() {
	o.lines.Close()
	o.lines = proc.NewLineWriter(limit.TestOutputLine, o.line)
}

// addTo ends the reading.
func (o *programOutput) addTo(out *api.ProjectRunOutput, jobID string) {
	o.lines.Close()
	o.parser.Close()
	omitted, kept := map[string]int{}, o.whole
	if out.Findings, omitted["findings"] = o.sanitizers.Findings(); len(out.Findings) > 0 {
		kept = o.beforeReport
	}
	out.Output, omitted["output_bytes"] = kept.Text(limit.RunOutput)
	out.Output = o.fs.Scrub(out.Output)
	out.Warnings = append(out.Warnings, o.sanitizers.Warnings()...)
	maps.DeleteFunc(omitted, func(_ string, n int) bool { return n == 0 })
	if len(omitted) > 0 {
		out.Truncated = &wire.Truncation{Omitted: omitted,
			Hint: "job__read_log with job_id " + jobID + " has the whole output"}
	}
}
