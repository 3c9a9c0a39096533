package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A Host is what every driver and workflow stands on, and the operator's defaults.
type Host struct {
	FS     *workfs.FS
	Runner *proc.Runner
	Tools  *toolchain.Finder
	Git    *gitcmd.Git

	// ChoiceFile keeps the current tree across restarts. It may be empty.
	ChoiceFile string
	// CopiesDir is the absolute folder for copies of the sources that are built outside the workspace.
	CopiesDir string

	// These are empty unless the operator set them.
	SourceDir, BuildDir, Configuration string
	// CompileCommands is the database policy: auto, required or off.
	CompileCommands string
	// Jobs is how many jobs a build runs at once, or zero for the default.
	Jobs int

	ConfigureTimeout, BuildTimeout, TestTimeout time.Duration
}

// Folders returns the folders that a selection names, or else the default ones.
func (h *Host) Folders(sel Selection) (f Folders, err error) {
	if f.RelSource, err = h.FS.Resolve(cmp.Or(sel.SourceDir, h.SourceDir)); err != nil {
		return f, err
	}
	if f.RelDir, err = h.FS.ResolveTree(cmp.Or(sel.BinaryDir, h.BuildDir, "build")); err != nil {
		return f, err
	}
	f.Source, f.Dir = h.FS.Abs(f.RelSource), h.FS.Abs(f.RelDir)
	return f, nil
}

// Display returns an absolute path as results give it.
func (h *Host) Display(path string) string { return place.Display(h.FS, path) }

// A Step is one kind of command, as progress and errors name it.
type Step struct{ verb, name, timeoutFlag string }

// The steps that Execute runs.
var (
	Configuring = Step{"configuring", "the configure", "--configure-timeout-sec"}
	Building    = Step{"building", "the build", "--build-timeout-sec"}
)

// Execute runs a command that configures or builds a tree, and sends its output
// to the job's log and to the parser. The command's folder is the tree unless
// it has one. A failed result has at least one error. Even with an error the
// result is not nil, and holds what was printed until then.
func (h *Host) Execute(ctx context.Context, tree Info, step Step, c proc.Command) (*Result, error) {
	r := &Result{}
	opts := buildout.Options{BuildDir: tree.Dir, SourceDir: tree.Source, Locator: place.NewLocator(h.FS), Scrub: h.FS.Scrub}
	if step == Configuring {
		opts.SettingUp = tree.System.Name
	}
	if tree.Variant {
		opts.MostWarnings = limit.VerifiedWarnings // Those on a few changed lines are picked from them.
	}
	parser := buildout.New(opts)
	lines := proc.NewLineWriter(limit.BuildLine, func(line []byte) {
		if done, total, ok := buildout.Progress(line); ok {
			progress.Report(ctx, step.verb, done, total)
		}
		r.Worked = r.Worked || !isIdleLine(line)
		parser.Line(line)
	})
	parsed := redact.Excerpts(lines, h.FS.Conceals)
	output := io.MultiWriter(job.Log(ctx), parsed)
	c.Dir, c.Env, c.Stdout, c.Stderr = cmp.Or(c.Dir, tree.Dir), slices.Concat(c.Env, plainOutput()), output, output
	c.Text = true
	kind := "build"
	if c.Timeout = h.BuildTimeout; step == Configuring {
		c.Timeout, kind = h.ConfigureTimeout, cmp.Or(tree.System.DiagnosticKind, kind)
	}
	progress.Report(ctx, step.verb, 0, 0)
	ending, err := h.Runner.Run(ctx, c)
	parsed.Flush()
	lines.Close()
	r.Report, r.Passed = parser.Finish(), err == nil && ending.OK()

	switch {
	case err != nil:
		return r, err
	case ending.TimedOut:
		return r, fault.New(errcode.Timeout,
			"%s ran past %v and was ended; its last output:\n%s", step.name, c.Timeout, r.Tail).
			WithHint("the operator can raise %s; a build goes on from where it stopped", step.timeoutFlag)
	case !r.Passed && r.Errors == 0:
		message := step.name + " ended with " + cmp.Or(ending.Signal, fmt.Sprint("exit code ", ending.ExitCode))
		if r.Tail != "" {
			message += ":\n" + r.Tail
		}
		cause := wire.Diagnostic{Severity: wire.SeverityError, Kind: kind, Message: message, Location: r.TailAt}
		r.Diagnostics, r.Errors = slices.Insert(r.Diagnostics, 0, cause), 1
	case !r.Passed && step == Configuring:
		// A build's errors are explained later, with the targets at hand.
		remedy.Explain(ctx, h.describe(tree, c.Env), &r.Report)
	}
	return r, nil
}

// plainOutput keeps a user's settings from changing what the parser reads.
func plainOutput() []string {
	return []string{"NINJA_STATUS=[%f/%t] ", "CLICOLOR_FORCE=0", "LANGUAGE=C", "VSLANG=1033"}
}

// isIdleLine recognises all that Ninja and Make print when nothing is out of date.
func isIdleLine(line []byte) bool {
	return slices.ContainsFunc(idlePhrases, func(phrase string) bool { return bytes.Contains(line, []byte(phrase)) })
}

var idlePhrases = []string{
	"ninja: no work to do", "Built target ", "Re-checking globbed directories", ": Nothing to be done for ",
	"' is up to date.", ": Entering directory ", ": Leaving directory ", "Making all in ", " all-recursive", " all-am",
	"Consolidate compiler generated dependencies of target ",
}
