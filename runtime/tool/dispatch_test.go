package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/job"
)

type input struct {
	Target string `json:"target"`
}

type output struct {
	Status string `json:"status"`
}

type handler = func(context.Context, input) (output, error)

var inputType = args.Type{Kind: args.Object, Fields: []args.Field{
	{Name: "target", Required: true}, {Name: "job_id"}, {Name: "wait_seconds", Type: args.Type{Kind: args.Number}},
}}

var catalog = Catalog{
	{Name: "core", Enabled: EnabledAlways, Specs: []*Spec{{Name: "status", Toolset: "core", Immediate: true, Budget: 999, Input: inputType}}},
	{Name: "make", Enabled: EnabledDefault, Specs: []*Spec{
		{Name: "read", Toolset: "make", Compact: true, Budget: 999, Input: inputType},
		{Name: "build", Toolset: "make", Effect: Execute, Job: true, Budget: 999, Input: inputType},
	}},
	{Name: "forge", Enabled: EnabledDetected, Specs: []*Spec{{Name: "forge", Toolset: "forge"}}},
	{Name: "files", Enabled: EnabledOff, Specs: []*Spec{{Name: "delete", Toolset: "files", Effect: Write}}},
}

func dispatcher(t *testing.T, mode Mode, h handler) *Dispatcher {
	surface, err := catalog.Select([]string{"default"}, mode, nil)
	assert.NilError(t, err)
	d := NewDispatcher(Options{
		Surface: surface, Jobs: job.NewTable(t.TempDir(), nil), Wait: limit.DefaultWait, Log: slog.New(slog.DiscardHandler),
		Scrub: func(text string) string { return strings.ReplaceAll(text, "/root/", "") },
	})
	t.Cleanup(d.Jobs.Close)
	for _, set := range catalog {
		for _, spec := range set.Specs {
			d.Add([]Tool{Bind(spec, h)})
		}
	}
	return d
}

// answer returns a call's result, or its error's prose.
func answer(ctx context.Context, d *Dispatcher, name, format string, a ...any) string {
	result, failure := d.Call(ctx, name, fmt.Appendf(nil, format, a...))
	if failure != nil {
		return failure.Prose()
	}
	return string(result)
}

func slow(ctx context.Context, _ input) (output, error) {
	select {
	case <-time.After(80 * time.Second):
	case <-ctx.Done():
	}
	return output{"passed"}, nil
}

func TestSurface(t *testing.T) {
	for _, c := range []struct {
		names    string
		mode     Mode
		detected bool
		want     string
	}{
		{"default", Development, false, "status read build"},
		{"default", Development, true, "status read build forge"},
		{"default files", Workspace, false, "status read delete"},
		{"all", ReadOnly, false, "status read forge"},
		{"files", FullAccess, true, "status delete"},
		{"compact", Development, true, "read"},
		{"compact files", Development, false, "read delete"},
		{"compact core", Development, false, "status read"},
		{"compact default", Development, false, "status read build"},
	} {
		surface, err := catalog.Select(strings.Fields(c.names), c.mode, func(string) bool { return c.detected })
		assert.NilError(t, err)
		var names []string
		for _, spec := range surface.Specs() {
			names = append(names, spec.Name)
		}
		assert.Check(t, cmp.Equal(strings.Join(names, " "), c.want), "%+v", c)
	}
	_, err := catalog.Select([]string{"nope"}, Development, nil)
	assert.ErrorContains(t, err, `unknown toolset "nope"`)
}

func TestToolsThatAreNotOffered(t *testing.T) {
	d := dispatcher(t, ReadOnly, slow)
	assert.Check(t, cmp.Regexp("^tool_disabled: .*mode read-only", answer(t.Context(), d, "build", `{"target":"a"}`)))
	assert.Check(t, cmp.Regexp("^tool_disabled: .*toolset files", answer(t.Context(), d, "delete", `{}`)))
	assert.Check(t, cmp.Regexp("(?s)^unknown_tool: .*did you mean read", answer(t.Context(), d, "raed", `{}`)))
}

func TestPanicIsAnErrorWithoutHostPaths(t *testing.T) {
	d := dispatcher(t, Development, func(context.Context, input) (output, error) { panic("/root/a.cpp") })
	for _, name := range []string{"read", "build"} {
		assert.Check(t, cmp.Contains(answer(t.Context(), d, name, `{"target":"a"}`), "internal_error: "+name+" panicked: a.cpp"))
	}
}

func TestJobIsWaitedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := dispatcher(t, Development, slow)
		assert.Check(t, cmp.Contains(answer(t.Context(), d, "build", `{}`), "target is required"))
		var first running
		assert.NilError(t, json.Unmarshal([]byte(answer(t.Context(), d, "build", `{"target":"a"}`)), &first))
		assert.Equal(t, first.Progress.ElapsedSeconds, 50)

		assert.Check(t, cmp.Contains(answer(t.Context(), d, "build", `{"job_id":%q,"target":"b"}`, first.JobID), "different target"))
		assert.Check(t, cmp.Contains(answer(t.Context(), d, "build", `{"job_id":%q,"target":"a","wait_seconds":0}`, first.JobID), "running"))
		assert.Equal(t, answer(t.Context(), d, "build", `{"job_id":%q}`, first.JobID), fmt.Sprintf(`{"status":"passed","job_id":%q}`, first.JobID))
		assert.Check(t, cmp.Contains(answer(t.Context(), d, "build", `{"job_id":"job-0"}`), "job_not_found"))
	})
}

func TestCancelledJobNeverPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := dispatcher(t, Development, func(ctx context.Context, in input) (output, error) {
			io.WriteString(job.Log(ctx), "output")
			return slow(ctx, in)
		})
		answer(t.Context(), d, "build", `{"target":"a","wait_seconds":1}`)
		id := d.Jobs.Running()[0].ID
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		assert.Check(t, cmp.Contains(answer(ctx, d, "build", `{"job_id":%q}`, id), "cancelled"))
		assert.Equal(t, len(d.Jobs.Running()), 0)
		assert.Check(t, cmp.Regexp("(?s)^cancelled: .*job__read_log.*"+id, answer(t.Context(), d, "build", `{"job_id":%q}`, id)))
	})
}

func TestCaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		d := dispatcher(t, Development, func(ctx context.Context, in input) (output, error) {
			started.Add(1)
			return slow(ctx, in)
		})
		for range limit.ConcurrentCalls + 3 {
			go answer(t.Context(), d, "read", `{"target":"a"}`)
		}
		go answer(t.Context(), d, "status", `{"target":"a"}`)
		synctest.Wait()
		assert.Equal(t, started.Load(), int64(limit.ConcurrentCalls+1))

		for range limit.RunningJobs {
			assert.Check(t, cmp.Contains(answer(t.Context(), d, "build", `{"target":"a","wait_seconds":0}`), "running"))
		}
		_, failure := d.Call(t.Context(), "build", []byte(`{"target":"a"}`))
		assert.Equal(t, failure.Code, errcode.Busy)
	})
}
