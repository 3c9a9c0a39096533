package cmake

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/redact"
)

// A run is what came of configuring, building, or both.
type run struct {
	buildout.Report
	passed bool
	// worked is false if the build tool only said that all is up to date.
	worked bool
	// warnings are about the set-up, not the code.
	warnings []string
}

func (r *run) status() wire.Status {
	if r.passed {
		return wire.StatusPassed
	}
	return wire.StatusFailed
}

func (r *run) outcome() Outcome {
	return Outcome{Status: r.status(), Errors: r.Errors, Warnings: r.Warnings}
}

// asError is for tools that cannot go on after a failed run.
func (r *run) asError() error {
	if r.passed {
		return nil
	}
	hints := append([]string{"fix the errors and call again; cmake__build gives them with their notes"}, r.warnings...)
	return fault.New(errcode.CompileFailed, "%s", buildout.Summary(r.Diagnostics, limit.ErrorText/2)).
		WithHint("%s", strings.Join(hints, "; "))
}

// An activity is one kind of command, as progress and errors name it.
type activity struct{ verb, name, timeoutFlag, diagnosticKind string }

var (
	configuring = activity{"configuring", "the configure", "--configure-timeout-sec", "cmake"}
	building    = activity{"building", "the build", "--build-timeout-sec", "build"}
)

// plainOutput keeps a user's settings from changing what the parser reads.
func plainOutput() []string {
	return []string{"NINJA_STATUS=[%f/%t] ", "CLICOLOR_FORCE=0", "LANGUAGE=C", "VSLANG=1033"}
}

// execute runs CMake or a build tool in a tree, sending its output to the job's
// log and to the parser. A failed run has at least one error. Even with an
// error the run is not nil, and holds what was printed until then.
func (h *Handler) execute(ctx context.Context, t *tree, a activity, c proc.Command) (*run, error) {
	r := &run{}
	parser := buildout.New(buildout.Options{BuildDir: t.dir, SourceDir: t.source, Locator: h.opts.FS.Locator(), Scrub: h.opts.FS.Scrub})
	lines := proc.NewLineWriter(limit.BuildLine, func(line []byte) {
		if done, total, ok := buildout.Progress(line); ok {
			progress.Report(ctx, a.verb, done, total)
		}
		r.worked = r.worked || !isIdleLine(line)
		parser.Line(line)
	})
	parsed := redact.Excerpts(lines, h.opts.FS.Conceals)
	output := io.MultiWriter(job.Log(ctx), parsed)
	c.Dir, c.Env, c.Stdout, c.Stderr = t.dir, slices.Concat(c.Env, plainOutput(), t.ownPDBServer()), output, output
	if a == configuring {
		c.Dir = t.source // where a preset's relative paths start
	}
	progress.Report(ctx, a.verb, 0, 0)
	result, err := h.opts.Runner.Run(ctx, c)
	parsed.Flush()
	lines.Close()
	r.Report, r.passed = parser.Finish(), err == nil && result.OK()

	switch {
	case err != nil:
		return r, err
	case result.TimedOut:
		return r, fault.New(errcode.Timeout, "%s ran past %v and was ended; its last output:\n%s", a.name, c.Timeout, r.Tail).
			WithHint("the operator can raise %s; a build goes on from where it stopped", a.timeoutFlag)
	case !r.passed && r.Errors == 0:
		ending := fmt.Sprintf("exit code %d", result.ExitCode)
		if result.Signal != "" {
			ending = result.Signal
		}
		cause := wire.Diagnostic{Severity: wire.SeverityError, Kind: a.diagnosticKind, Message: fmt.Sprintf("%s ended with %s", a.name, ending)}
		if r.Tail != "" {
			cause.Message += ":\n" + r.Tail
		}
		r.Diagnostics, r.Errors = slices.Insert(r.Diagnostics, 0, cause), 1
	}
	return r, nil
}

// isIdleLine recognises all that Ninja and Make print when nothing is out of date.
func isIdleLine(line []byte) bool {
	return slices.ContainsFunc([]string{"ninja: no work to do", "Built target ", "Re-checking globbed directories"},
		func(phrase string) bool { return bytes.Contains(line, []byte(phrase)) })
}
