package exec

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/stream"
)

// frameSize is more than a result takes without its two streams.
const frameSize = 350

// Run implements process__run.
func (h *Handler) Run(ctx context.Context, in api.ProcessRunInput) (api.ProcessRunOutput, error) {
	c, err := h.prepare(in.CommandLine)
	if err != nil {
		return api.ProcessRunOutput{}, err
	}
	return h.runToEnd(ctx, c, in.RunToEnd, in.MaxBytes)
}

// runToEnd runs a command in the job that ctx belongs to.
func (h *Handler) runToEnd(ctx context.Context, c proc.Command, in api.RunToEnd, budget int) (out api.ProcessRunOutput, err error) {
	kept := min(budget, h.opts.CaptureBytes)
	stdout, stderr := stream.NewEnds(kept), stream.NewEnds(kept)
	flush := h.connect(&c, io.MultiWriter(stdout, job.Log(ctx)), io.MultiWriter(stderr, job.Log(ctx)))
	c.Timeout = cmp.Or(seconds(in.TimeoutSeconds), h.opts.Timeout)
	if in.Input != "" {
		c.Stdin = strings.NewReader(in.Input)
	}
	progress.Report(ctx, "running", 0, 0)
	result, err := h.opts.Runner.Run(ctx, c)
	if flush(); err != nil {
		return out, err
	}

	out.Status = wire.StatusFailed
	if result.OK() {
		out.Status = wire.StatusPassed
	}
	out.ExitCode, out.Signal, out.TimedOut, out.DurationMs = result.ExitCode, result.Signal, result.TimedOut, int(result.Duration.Milliseconds())
	if result.TimedOut {
		out.ExitCode = -1 // whatever it chose to exit with when it was told to
	}

	// Each stream has half the room, and what the other leaves.
	room, omitted := budget-frameSize, map[string]int{}
	show := func(field string, own, other *stream.Ends) string {
		text, missing := own.Text(max(room/2, room-other.Size()))
		if missing > 0 {
			omitted[field+"_bytes"] = missing
		}
		return h.opts.FS.Scrub(text)
	}
	out.Stdout, out.Stderr = show("stdout", stdout, stderr), show("stderr", stderr, stdout)
	if len(omitted) > 0 {
		out.Truncated = &wire.Truncation{Omitted: omitted, Hint: fmt.Sprintf(`job__read_log {"job_id":%q} has the output`, job.ID(ctx))}
	}
	return out, nil
}

// connect redacts a command's streams on their way to the writers, which may cut
// them anywhere. flush is for when the command has ended.
func (h *Handler) connect(c *proc.Command, stdout, stderr io.Writer) (flush func()) {
	out, errs := h.opts.Secrets.Writer(stdout), h.opts.Secrets.Writer(stderr)
	c.Stdout, c.Stderr, c.Text = out, errs, true
	return func() {
		out.Flush()
		errs.Flush()
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
