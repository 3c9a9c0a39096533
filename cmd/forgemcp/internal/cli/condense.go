package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/condense"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/statefile"
)

var condenseCommand = &command{
	use: "condense [-- COMMAND...]", short: "Run any build or test command, and print only the causes",
	long: "The exit status is the command's, and its whole output is kept in a file.\n" +
		"With no command it reads a log on stdin, and exits with 1 if that shows a failure.",
	example: "  forgemcp condense -- make -j8 check\n  forgemcp condense < ci.log",
	most:    anyNumber, shows: "json workspace build-dir", run: condenseOutput,
	flags: func(flags *pflag.FlagSet) {
		flags.Bool("all", false, "print every cause, however many there are")
		flags.SetInterspersed(false) // The flags after the command's name are its own.
	},
}

const inWholeOutput = "they are in the whole output"

// condensed is what condense prints.
type condensed struct {
	condense.Report
	// ExitCode is left out for a log on stdin.
	ExitCode *int `json:"exit_code,omitzero"`
	// Log is the file with the whole output. It is empty if that could not be stored.
	Log string `json:"log,omitzero"`
}

func condenseOutput(ctx context.Context, inv *invocation) error {
	if len(inv.operands) == 0 && isTerminal(inv.stdin) {
		return errors.New("give a command after --, or a log on stdin; see forgemcp condense --help")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	folders := condense.FoldersOf(inv.operands, dir, inv.config.BuildDir)
	inv.config.DefaultToProjectOf(folders.Source)
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer ws.Close()

	watched, stopProgress := inv.showProgress(ctx)
	log := condense.New(watched, ws.Files, folders)
	var reader io.Writer = log
	passedOn := statefile.Probe(ws.StateDir) != nil
	if passedOn {
		reader = io.MultiWriter(log, inv.stderr) // There will be no file to find it in.
	}
	var ending *proc.Result
	id, err := ws.Logged(ctx, reader, func(output io.Writer) (err error) {
		if len(inv.operands) == 0 {
			return copyUntil(ctx, output, inv.stdin)
		}
		ending, err = inv.runOperands(ctx, dir, output)
		return err
	})
	stopProgress()
	if err != nil && ctx.Err() == nil {
		return err
	}

	most := limit.CondensedCauses
	if inv.has("all") {
		most = anyNumber
	}
	out := condensed{Report: log.Finish(ending, most)}
	if out.Truncated != nil && inv.has("all") {
		out.Truncated.Hint = inWholeOutput
	}
	if kept, err := ws.Tools.Jobs.OpenLog(id); err == nil {
		kept.Close()
		if out.Lines > 0 {
			out.Log = inv.jobLog(id)
		}
	}
	status := 0
	if ending != nil {
		status = proc.ShellStatus(*ending)
		out.ExitCode = &status
	} else if ctx.Err() != nil {
		status = 130
	} else if out.Status == wire.StatusFailed {
		status = 1
	}
	if !passedOn || !out.Whole || inv.has("json") {
		inv.printCondensed(out)
	}
	return exitStatus(status)
}

// runOperands runs the operands as a shell would have: in the user's own environment, with this program's input.
func (inv *invocation) runOperands(ctx context.Context, dir string, output io.Writer) (*proc.Result, error) {
	env := inv.config.Env
	path, found := proc.LookPath(inv.operands[0], dir, env)
	if !found {
		fmt.Fprintf(inv.stderr, "forgemcp: %s: command not found\n", report.Harmless(inv.operands[0]))
		return nil, exitStatus(127)
	}
	c := proc.Command{Path: path, Dir: dir, Stdout: output, Stderr: output, Text: true}
	c.Args, c.Env = condense.Talkative(inv.operands, env)
	// No one would see a prompt, so a command does not get the keyboard.
	if file, ok := inv.stdin.(*os.File); ok && !isTerminal(file) {
		c.InputFile = file
	}
	ending, err := proc.NewRunner(env).Run(ctx, c)
	if ctx.Err() != nil {
		return &proc.Result{ExitCode: 130, Signal: "SIGINT"}, nil
	}
	if err != nil {
		fmt.Fprintln(inv.stderr, "forgemcp:", fault.From(err).Message)
		return nil, exitStatus(126)
	}
	return &ending, nil
}

// copyUntil is io.Copy that gives up on a reader which blocks when ctx ends.
func copyUntil(ctx context.Context, to io.Writer, from io.Reader) error {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	_, err := io.Copy(to, r)
	return err
}

func (inv *invocation) printCondensed(out condensed) {
	if inv.has("json") {
		data, _ := bound.Marshal(out)
		fmt.Fprintf(inv.stdout, "%s\n", data)
		return
	}
	p := inv.printer()
	p.Condensed(out.Report)
	if out.Whole {
		return
	}
	if out.Truncated != nil {
		p.Omitted(out.Truncated, out.Truncated.Hint)
	}
	details := report.CondensedCounts(out.Report)
	switch {
	case out.ExitCode != nil && *out.ExitCode != 0:
		details = append(details, fmt.Sprint("exit status ", *out.ExitCode))
		p.Verdict(filepath.Base(inv.operands[0]), out.Status, details...)
	case out.FailureLines > 0:
		said := "the output tells of a failure in " + report.Count(out.FailureLines, "line")
		if out.ExitCode != nil {
			said = filepath.Base(inv.operands[0]) + " exited with status 0, but " + said
		}
		p.Text(said)
	case out.ExitCode != nil:
		p.Verdict(filepath.Base(inv.operands[0]), out.Status, details...)
	case out.Status == wire.StatusFailed:
		p.Verdict("the logged command", out.Status, details...)
	default:
		p.Text("no failure was recognised")
	}
	if out.Log != "" {
		p.Text(fmt.Sprintf("whole output (%s): %s", report.Count(out.Lines, "line"), out.Log))
	} else if out.Lines > 0 {
		p.Text("the whole output could not be stored: " + statefile.Hint)
	}
}
