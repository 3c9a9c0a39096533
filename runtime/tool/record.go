package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Recorder keeps a record of calls. It is safe for concurrent use, and never
// fails a call.
type Recorder interface {
	// NewID names a call that starts at the time.
	NewID(started time.Time) string
	// Begin is told of a job, or of a call that may change something, before its
	// end, which a killed server would never tell.
	Begin(Record)
	// End is told of each call once, unless its tool is Unrecorded.
	End(Record)
}

// Record is all that a Recorder learns of a call. It holds no secret, but its
// texts are the caller's and have any size.
type Record struct {
	ID, Workspace, Tool string
	// Batch is the ID of the call that made this one.
	Batch, JobID string
	Started      time.Time
	// Named are the paths among the arguments, and Changed the files that the
	// call's edits wrote. Both are sorted.
	Named, Changed []string
	// Outcome is an error's code or one of the constants, and "" before the end.
	Outcome string
	Took    time.Duration
}

// The outcomes that are no error's code.
const (
	OutcomeOK     = "ok"
	OutcomeFailed = "failed"
	// OutcomeUnfinished is that of work whose end is not known.
	OutcomeUnfinished = "unfinished"
)

// log writes a call to the server's log. Its arguments and result are the user's, and stay out.
func (d *Dispatcher) log(ctx context.Context, t Tool, failure *fault.Error, took time.Duration) {
	level, outcome := slog.LevelInfo, OutcomeOK
	switch {
	case failure != nil:
		level, outcome = slog.LevelWarn, string(failure.Code)
	case t.Unrecorded, t.Effect == Read && t.Immediate:
		return // asking for the status leaves no trace
	case t.Effect == Read:
		level = slog.LevelDebug
	}
	// Logger.Log would walk the stack for a source line, which is never shown.
	record := slog.NewRecord(time.Now(), level, "call", 0)
	record.AddAttrs(slog.String("tool", t.Name), slog.String("outcome", outcome), slog.Int64("ms", took.Milliseconds()))
	d.Log.Handler().Handle(ctx, record)
}

// trace gathers the Record of one call. Without a Recorder it is nil, and its
// methods do nothing.
type trace struct {
	d     *Dispatcher
	batch *trace
	// spec is nil for a tool that does not exist.
	spec *Spec
	// leftToJob is set, by the call's own goroutine, once a job has the outcome.
	leftToJob bool
	begun     sync.Once

	mu         sync.Mutex
	record     Record
	partFailed bool
}

type traceKey struct{}

func (d *Dispatcher) startTrace(ctx context.Context, name string) (context.Context, *trace) {
	if d.Recorder == nil {
		return ctx, nil
	}
	now := time.Now()
	tr := &trace{d: d, batch: traceOf(ctx)}
	if t, found := d.find(name); found {
		tr.spec = t.Spec
	}
	tr.record = Record{ID: d.Recorder.NewID(now), Tool: d.Secrets.Text(name), Started: now}
	if tr.batch != nil {
		tr.record.Batch = tr.batch.record.ID
	}
	return context.WithValue(ctx, traceKey{}, tr), tr
}

func traceOf(ctx context.Context) *trace {
	tr, _ := ctx.Value(traceKey{}).(*trace)
	return tr
}

// notePlace comes before any other note.
func (tr *trace) notePlace(place Place) {
	if tr != nil && place.Workspace != DefaultWorkspace {
		tr.record.Workspace, tr.d = place.Workspace, cmp.Or(place.Local, tr.d)
	}
}

// noteArguments takes checked arguments.
func (tr *trace) noteArguments(t Tool, values args.Values) {
	if tr != nil {
		tr.addPaths(&tr.record.Named, t.Paths(values))
	}
}

// noteRelayedJob names a job that runs on another server, which only its result tells.
func (tr *trace) noteRelayedJob(id string) {
	if tr != nil {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.record.JobID = id
	}
}

// observe returns a context whose edits are noted.
func (tr *trace) observe(ctx context.Context, t Tool) context.Context {
	if tr == nil || t.Forwards {
		return ctx
	}
	return edit.ObserveToo(ctx, func(changes []wire.Change) {
		names := make([]string, len(changes))
		for i, change := range changes {
			names[i] = change.Path
		}
		tr.addPaths(&tr.record.Changed, names)
	})
}

// SpellPath gives a path the one form in which it is recorded, without looking at the disk.
func (d *Dispatcher) SpellPath(name string) string {
	return path.Clean(strings.ReplaceAll(d.Scrub(d.Secrets.Text(name)), `\`, "/"))
}

func (tr *trace) addPaths(list *[]string, names []string) {
	for i, name := range names {
		names[i] = tr.d.SpellPath(name)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	names = append(names, *list...)
	slices.Sort(names)
	*list = slices.Compact(names)
}

// begin returns once the Recorder has been told, by this call of it or an earlier one.
func (tr *trace) begin(jobID string) {
	if tr == nil {
		return
	}
	tr.begun.Do(func() {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.record.JobID = jobID
		tr.d.Recorder.Begin(tr.record)
	})
}

// leaveToJob says that the call only waits from here on. The job's own trace
// has the outcome, however often it is waited for.
func (tr *trace) leaveToJob() {
	if tr != nil {
		tr.leftToJob = true
	}
}

// answered ends the trace of a call, unless a job does.
func (tr *trace) answered(result []byte, err error) {
	if tr != nil && !tr.leftToJob {
		tr.end(result, err)
	}
}

func (tr *trace) end(result []byte, err error) {
	if tr == nil {
		return
	}
	outcome := outcomeOf(tr.spec, result, err)
	if outcome != OutcomeOK && tr.batch != nil {
		tr.batch.mu.Lock()
		tr.batch.partFailed = true
		tr.batch.mu.Unlock()
	}
	if tr.spec != nil && tr.spec.Unrecorded {
		return
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if outcome == OutcomeOK && tr.partFailed {
		outcome = OutcomeFailed
	}
	tr.record.Outcome, tr.record.Took = outcome, time.Since(tr.record.Started)
	tr.d.Recorder.End(tr.record)
}

// A verdict holds the members that the runtime itself puts in a result.
type verdict struct {
	// Status is that of a job, and IsError that of content blocks.
	Status  wire.Status `json:"status"`
	IsError bool        `json:"isError"`
}

func verdictOf(result []byte) (v verdict) {
	json.Unmarshal(result, &v) // a member of another type is no verdict, and is skipped
	return v
}

func (v verdict) failed() bool { return v.Status == wire.StatusFailed || v.IsError }

// Failed reports whether a result has the status failed, or is another server's error.
func Failed(result []byte) bool { return verdictOf(result).failed() }

// outcomeOf reads a result only where the spec says that it has a verdict.
func outcomeOf(spec *Spec, result []byte, err error) string {
	if err != nil {
		return string(fault.From(err).Code)
	}
	var v verdict
	if spec.Job || spec.Content {
		v = verdictOf(result)
	}
	switch {
	case v.failed(), spec.ExitCode != "" && isNonZero(result, spec.ExitCode):
		return OutcomeFailed
	case v.Status == wire.StatusRunning:
		return OutcomeUnfinished
	}
	return OutcomeOK
}

func isNonZero(result []byte, member string) bool {
	var members map[string]json.RawMessage
	json.Unmarshal(result, &members) // what is no object has no members
	return len(members[member]) > 0 && string(members[member]) != "0"
}
