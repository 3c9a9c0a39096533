package tool

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
)

// told is a Recorder that keeps a line for each thing that it is told.
type told struct {
	mu    sync.Mutex
	lines []string
}

func (*told) NewID(time.Time) string { return "id" }
func (r *told) Begin(call Record)    { r.End(call) }

func (r *told) End(call Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, strings.TrimSpace(fmt.Sprint(call.Workspace, " ", call.Tool, " ", call.Took, " ", call.Outcome)))
}

func TestJobIsRecordedOnceWithItsRealEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, record := dispatcher(t, Development, slow), &told{}
		d.Recorder = record
		answer(t.Context(), d, "build", `{"target":"a"}`)
		assert.DeepEqual(t, record.lines, []string{"build 0s"})
		answer(t.Context(), d, "build", `{"job_id":%q}`, d.Jobs.Running()[0].ID)
		answer(t.Context(), d, "build", `{"job_id":"job-0"}`)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		answer(ctx, d, "build", `{"target":"a"}`)
		assert.DeepEqual(t, record.lines, []string{"build 0s", "build 1m20s ok", "build 0s job_not_found", "build 0s", "build 1s cancelled"})
	})
}

func TestOutcomeOfAResult(t *testing.T) {
	job, content, command := &Spec{Job: true}, &Spec{Content: true}, &Spec{ExitCode: "exit_code"}
	for _, c := range []struct {
		spec         *Spec
		result, want string
	}{
		{job, `{"status":"passed"}`, OutcomeOK},
		{job, `{"status":"failed"}`, OutcomeFailed},
		{job, `{"status":"running"}`, OutcomeUnfinished},
		{content, `{"isError":true}`, OutcomeFailed},
		{command, `{"exit_code":3}`, OutcomeFailed},
		{command, `{"exit_code":0}`, OutcomeOK},
		{&Spec{}, `{"exit_code":3,"status":"failed"}`, OutcomeOK},
	} {
		assert.Equal(t, outcomeOf(c.spec, []byte(c.result), nil), c.want, c.result)
	}
}
