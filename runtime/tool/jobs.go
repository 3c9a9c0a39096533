package tool

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// callJob starts the tool's work as a job, or finds the job that the call
// names, and waits for it. Waiting takes no slot, so that calls which are only
// waiting cannot keep out those that would end their wait.
func (d *Dispatcher) callJob(ctx context.Context, t Tool, given args.Values) (Result, error) {
	begin := d.startJob
	if namesJob(given) {
		begin = d.resumeJob
	}
	j, values, err := begin(ctx, t, given)
	if err != nil {
		return Result{}, err
	}
	traceOf(ctx).leaveToJob()
	result, soFar, err := d.await(ctx, j, values, !namesJob(given))
	switch {
	case err != nil && j.HasLog():
		e := fault.From(err)
		return Result{}, e.WithHint(`%s; the output is in job__read_log {"job_id":%q}`, e.Hint, j.ID)
	case err != nil:
		return Result{}, err
	case result == nil:
		result, err = bound.Marshal(running{wire.StatusRunning, j.ID, j.Progress()})
		result = withMembers(withMembers(result, j.Known()), soFar)
	default:
		if budget, _ := values.Int("max_bytes"); budget <= t.Budget {
			result = withMembers(result, j.Brief())
		}
	}
	return Result{spec: t.Spec, values: values, data: bound.Set(result, "job_id", j.ID), jobID: j.ID}, err
}

func withMembers(object []byte, members map[string]any) []byte {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		object = bound.Set(object, name, members[name])
	}
	return object
}

// await waits for a job as long as the call, the operator and the host allow.
// Without a result or an error, it returns what the job knows so far.
func (d *Dispatcher) await(
	ctx context.Context, j *job.Job, values args.Values, isNew bool,
) (result []byte, soFar map[string]any, err error) {
	wait, isFixed := d.Wait, d.WaitIsFixed
	switch seconds := values["wait_seconds"].(type) {
	case float64:
		wait, isFixed = time.Duration(seconds*float64(time.Second)), true
	case int64:
		wait, isFixed = time.Duration(seconds)*time.Second, true
	}
	deadline := time.Now().Add(wait)
	if by := callerOf(ctx).answerBy; !by.IsZero() && (!isFixed || by.Before(deadline)) {
		deadline = by
	}
	for {
		step := time.Until(deadline)
		if isNew && !isFixed {
			// A test that hangs is worth one early answer, with its stack. A build has nothing to tell.
			step = min(step, limit.NewsInterval)
		}
		if result, err = j.Wait(ctx, step); result != nil || err != nil {
			return result, nil, err
		}
		if soFar = j.SoFar(ctx); !j.Running() || ctx.Err() != nil {
			result, err = j.Wait(ctx, time.Hour) // It returns at once, with the result or having cancelled the job.
			return result, nil, err
		}
		if len(soFar) > 0 || !time.Now().Before(deadline) {
			return nil, soFar, nil
		}
	}
}

func namesJob(given args.Values) bool { return given["job_id"] != nil && given["job_id"] != "" }

// running is the result of every tool whose job has not ended. What the job offers is added to it.
type running struct {
	Status   wire.Status   `json:"status"`
	JobID    string        `json:"job_id"`
	Progress wire.Progress `json:"progress"`
}

func (d *Dispatcher) startJob(ctx context.Context, t Tool, given args.Values) (*job.Job, args.Values, error) {
	values, err := d.admit(ctx, t, given)
	if err != nil {
		return nil, nil, err
	}
	trace := traceOf(ctx)
	j, err := d.Jobs.Start(ctx, t.Name, values, func(ctx context.Context) ([]byte, error) {
		trace.begin(job.ID(ctx))
		result, err := guard(d.Log, t.Name, func() (Result, error) { return d.perform(ctx, t, values) })
		trace.end(result.data, cmp.Or(ctx.Err(), err)) // a cancelled job has no verdict
		return result.data, err
	})
	if err == nil {
		trace.begin(j.ID) // on record before the call can answer "running"
	}
	return j, values, err
}

// isControl reports whether an argument says how to answer, not what to do.
func isControl(name string) bool {
	return name == "job_id" || name == "wait_seconds" || name == "max_bytes"
}

// resumeJob finds an earlier job. A call that also asks for other work is
// refused, or it would take the old job's verdict for that of the new work.
func (d *Dispatcher) resumeJob(_ context.Context, t Tool, given args.Values) (*job.Job, args.Values, error) {
	again, err := t.Input.CheckGiven(given)
	if err != nil {
		return nil, nil, err
	}
	j, err := d.Jobs.Find(again["job_id"].(string))
	if err != nil {
		return nil, nil, err
	}
	if j.Tool != t.Name {
		return nil, nil, fault.New(errcode.InvalidArguments, "%s belongs to %s", j.ID, j.Tool).WithHint("call %s with this job_id", j.Tool)
	}
	values := maps.Clone(j.Arguments)
	delete(values, "wait_seconds")
	for name, value := range again {
		if !isControl(name) && !reflect.DeepEqual(value, values[name]) {
			return nil, nil, fault.New(errcode.InvalidArguments, "%s was started with a different %s", j.ID, name).
				WithHint("pass only job_id to wait for it, or leave job_id out to start new work")
		}
		values[name] = value
	}
	return j, values, nil
}
