package subagents

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/handlers/subagents/agentcli"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hook"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/stream"
)

// A run is one prompt for a subagent. Whoever makes it holds the subagent's lock and has entered its workspace.
type run struct {
	// tool is the one that was called.
	tool      string
	record    record
	profile   profile
	program   string
	workspace Workspace
	prompt    string
}

// perform runs the agent between its hooks, and keeps the record up to date.
func (h *Handler) perform(ctx context.Context, r *run) (wire.Status, api.SubagentRun, error) {
	r.record.State, r.record.JobID, r.record.Started = running, job.ID(ctx), time.Now()
	if err := h.store.save(r.record); err != nil {
		return "", api.SubagentRun{}, err
	}
	event := hook.Subagent{
		AgentID: r.record.ID, Profile: r.profile.Name, Provider: r.profile.Provider,
		Model: r.profile.Model, Thinking: r.profile.Thinking,
	}
	out := api.SubagentRun{SubagentID: r.record.ID, Workspace: r.record.shown().Workspace}
	job.SetKnown(ctx, "subagent_id", out.SubagentID)
	if out.Workspace != "" {
		job.SetKnown(ctx, "workspace", out.Workspace)
	}
	r.workspace.Hooks.OnSubagent(ctx, hook.SubagentStart, r.tool, event)
	// A run that is stopped still says what it changed.
	files, always := r.workspace.Files, context.WithoutCancel(ctx)
	before, err := takeSnapshot(always, files)
	turn, failure := h.converse(ctx, r)

	status := wire.StatusFailed
	switch {
	case failure == "":
		status, r.record.State = wire.StatusPassed, finished
	case ctx.Err() != nil:
		failure, r.record.State = "it was stopped", stopped
	default:
		r.record.State = failed
	}
	out.Error, out.Refused = files.Scrub(failure), turn.Refused
	if answer := turn.Answer(); answer != failure {
		out.Answer = files.Scrub(answer)
	}
	if err == nil {
		out.Changed, err = before.changes(always, files)
	}
	if err != nil {
		out.Warnings = append(out.Warnings, "the changed files are not known: "+fault.From(err).Message)
	}
	if err := h.store.save(r.record); err != nil {
		out.Warnings = append(out.Warnings, "the end of the run could not be recorded: "+fault.From(err).Message)
	}
	event.Status = r.record.State
	r.workspace.Hooks.OnSubagent(ctx, hook.SubagentStop, r.tool, event)
	return status, out, nil
}

// converse runs the agent's program. failure is empty if that ended its turn well.
func (h *Handler) converse(ctx context.Context, r *run) (turn *agentcli.Turn, failure string) {
	p, log := r.profile, job.Log(ctx)
	turn = p.provider.NewTurn(log)
	progress.Report(ctx, "working", 0, 0)
	events := proc.NewLineWriter(limit.SubagentEvent, func(line []byte) {
		turn.Read(line)
		progress.Report(ctx, bound.Count(turn.ToolCalls, "tool call")+" so far", 0, 0)
		// Saved at once, so that the conversation can be resumed even if this server is killed.
		if turn.Session != "" && turn.Session != r.record.Session {
			r.record.Session = turn.Session
			_ = h.store.save(r.record) // The save at the run's end reports a failure.
		}
	})
	complaints := stream.NewEnds(2 * limit.ErrorText)
	redacted := h.opts.Secrets.Writer(complaints) // before it is cut, which could cut a secret in two
	stderr := proc.NewLineWriter(limit.SubagentEvent, func(line []byte) {
		fmt.Fprintln(io.MultiWriter(log, redacted), printed.Plain(line))
	})
	result, err := h.opts.Runner.Run(ctx, proc.Command{
		Path: r.program, Dir: r.workspace.Files.Root(), Env: h.marks(r.record.ID), Timeout: p.timeout(),
		Args:  p.provider.Args(agentcli.Request{Model: p.Model, Thinking: p.Thinking, Session: r.record.Session, Flags: p.Args}),
		Stdin: strings.NewReader(r.prompt), Stdout: events, Stderr: stderr,
	})
	events.Close()
	stderr.Close()
	redacted.Flush()
	if err != nil {
		return turn, fault.From(err).Message
	}
	said, _ := complaints.Text(limit.ErrorText / 4)
	return turn, explain(p, result, turn, strings.TrimSpace(said))
}

// explain says why a run failed, or returns "".
func explain(p profile, result proc.Result, turn *agentcli.Turn, stderr string) string {
	var how string
	switch {
	case result.OK() && turn.Ended:
		return ""
	case result.TimedOut:
		how = fmt.Sprintf("was ended at its time limit of %v", p.timeout())
	case turn.Failure != "":
		return turn.Failure
	case result.Signal != "":
		how = "was ended by " + result.Signal
	case result.ExitCode != 0:
		how = fmt.Sprintf("exited with code %d", result.ExitCode)
	default:
		how = "exited before the end of its turn"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", p.Provider, how, cmp.Or(turn.Failure, stderr)), ": ")
}
