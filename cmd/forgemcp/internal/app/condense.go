package app

import (
	"context"
	"io"

	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/tool"
)

// Redacting returns a writer to sink for a command's output. It knows the workspace's secrets, and must be flushed.
func (ws *Workspace) Redacting(sink io.Writer) *redact.Writer {
	ws.Tools.Prepare(&tool.Spec{Effect: tool.Execute})
	return ws.Tools.Secrets.Writer(sink)
}

// Logged runs work that is no tool's as a job, and returns the job's id. What the work writes goes to the job's log
// and to reader, without secrets. The error is the work's, or ctx's.
func (ws *Workspace) Logged(ctx context.Context, reader io.Writer, work func(io.Writer) error) (id string, err error) {
	clean := ws.Redacting(reader)
	done := make(chan error, 1)
	j, err := ws.jobs.Start(ctx, "command line", nil, func(ctx context.Context) ([]byte, error) {
		err := work(io.MultiWriter(job.Log(ctx), clean))
		clean.Flush()
		done <- err
		return nil, nil
	})
	if err != nil {
		return "", err
	}
	err = <-done
	j.Cancel() // This waits until the log is closed.
	return j.ID, err
}
