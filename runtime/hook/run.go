package hook

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/stream"
)

// EventVariable is set for every hook, and so for all that a hook starts.
const EventVariable = "FORGEMCP_HOOK_EVENT"

// The statuses of a report.
const (
	passed    = "passed"
	failed    = "failed"
	timedOut  = "timed_out"
	invalid   = "invalid"
	untrusted = "untrusted"
)

// fire runs the rules that match, in order. Only a blocking event can give an
// error, at the first rule that does not pass.
func (h *Hooks) fire(ctx context.Context, call *record, p payload) error {
	return h.each(ctx, call, p, func(r Rule) wire.HookReport {
		report, _ := h.run(ctx, r, p, p.encode(), false)
		return report
	})
}

// each is fire, with the way to run one rule left to the caller.
func (h *Hooks) each(ctx context.Context, call *record, p payload, run func(Rule) wire.HookReport) error {
	for _, r := range h.opts.Source.rulesIn(h.opts.Worktree.Root) {
		if r.Event == "" && p.Event == BeforeTool {
			call.add(r.notRun())
		}
		if r.Event != p.Event || !r.Matcher.matches(p, h.mode()) {
			continue
		}
		report := r.notRun()
		if r.Problem == "" {
			report = run(r)
			h.opts.Log.DebugContext(ctx, "hook", "event", string(r.Event), "outcome", report.Status)
		}
		switch {
		case report.Status != passed && r.Event.Blocks() && r.binding:
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return blocked(report, r.Matcher.writesIn(p))
		case report.Status != passed || r.Report:
			call.add(report)
		}
	}
	return nil
}

// notRun is the report of a rule that has a problem.
func (r Rule) notRun() wire.HookReport {
	report := wire.HookReport{Name: r.Name, Scope: r.Scope, Event: string(r.Event), Status: invalid, Problem: r.Problem}
	if r.Untrusted {
		report.Status = untrusted
	}
	return report
}

// run runs one rule. With wantReply, its stdout is returned instead of reported.
func (h *Hooks) run(ctx context.Context, r Rule, p payload, stdin []byte, wantReply bool) (report wire.HookReport, reply []byte) {
	progress.Report(ctx, "hook", 0, 0)
	ends := stream.NewEnds(2 * limit.HookOutput)
	printed := h.opts.Secrets.Writer(ends)
	var result proc.Result
	c, err := h.opts.Runner.InShell(proc.Command{Dir: h.folder(p.Event)}, "auto", r.Command)
	if err == nil {
		c.Env, c.Timeout, c.Stdin, c.Stderr = h.variables(p), r.Timeout, bytes.NewReader(stdin), printed
		if !wantReply {
			c.Stdout = printed
		}
		reply, _, result, err = h.opts.Runner.Output(ctx, c)
	}
	printed.Flush()
	output, _ := ends.Text(limit.HookOutput)
	report = wire.HookReport{Name: r.Name, Scope: r.Scope, Event: string(r.Event), Status: failed, Output: h.opts.Scrub(strings.TrimSpace(output))}
	switch {
	case err != nil:
		report.Problem = h.opts.Scrub(fault.From(err).Message)
	case result.TimedOut:
		report.Status, report.Problem = timedOut, fmt.Sprintf("it was ended after %v", r.Timeout)
	case result.Signal != "":
		report.Problem = "it was ended by " + result.Signal
	case result.ExitCode != 0:
		report.ExitCode = result.ExitCode
	default:
		report.Status = passed
	}
	return report, reply
}

func (h *Hooks) variables(p payload) []string {
	return []string{
		EventVariable + "=" + string(p.Event),
		"FORGEMCP_HOOK_PAYLOAD=" + p.variable(),
		"FORGEMCP_TOOL_NAME=" + p.Tool,
		"FORGEMCP_WORKSPACE_ROOT=" + h.root(),
		"FORGEMCP_SOURCE_ROOT=" + h.sourceRoot(),
		"FORGEMCP_WORKSPACE_ID=" + h.opts.WorkspaceID,
		"FORGEMCP_WORKSPACE_MODE=" + h.mode(),
	}
}

// blocked is the error for a blocking hook that did not pass. writes are the files that it kept from being written.
func blocked(report wire.HookReport, writes []string) error {
	outcome := "the call was not made"
	if len(writes) > 0 {
		outcome = "nothing was written, since the call would change " + bound.Few(writes)
	}
	switch Event(report.Event) {
	case AfterForward:
		outcome = "the result is withheld"
	case BeforeWorktreeClose:
		outcome = "the worktree stays open, and nothing was committed"
	}
	err := fault.New(errcode.HookBlocked, "%s: %s", outcome, prose(report))
	switch report.Status {
	case untrusted:
		return err.WithHint("%s", errcode.Hint(errcode.Untrusted))
	case invalid:
		return err.WithHint("ask the user to repair the hook; `forgemcp hooks check` shows what is wrong")
	}
	return err
}

// prose is a report for the text of an error.
func prose(r wire.HookReport) string {
	text := strings.TrimSpace(r.Scope+" "+r.Event) + fmt.Sprintf(" hook %q: %s", r.Name, r.Status)
	if r.ExitCode != 0 {
		text += fmt.Sprintf(" with exit code %d", r.ExitCode)
	}
	if r.Problem != "" {
		text += ": " + r.Problem
	}
	return strings.TrimSpace(text + "\n" + r.Output)
}
