package tool

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/approval"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// Options are what a Dispatcher stands on. All are required.
type Options struct {
	Surface   Surface
	Jobs      *job.Table
	Approvals *approval.Store
	// Wait is how long a call waits for its job when it does not say.
	Wait time.Duration
	// WaitIsFixed keeps Wait even for a host that allows longer.
	WaitIsFixed bool
	// HostTimeLimit, unless zero, replaces the TimeLimit of every Host.
	HostTimeLimit time.Duration
	// Concurrency is how many calls run at once. Zero means limit.ConcurrentCalls.
	Concurrency int
	// StateDir is the state folder. An error in it gets a hint of its own.
	StateDir string
	// Scrub removes host paths from the text of errors and logs.
	Scrub   func(string) string
	Secrets *redact.Redactor
	Log     *slog.Logger
}

// Dispatcher runs calls. After Add, it is safe for concurrent use.
type Dispatcher struct {
	Options
	// Hooks is nil unless there are some. Set it before the first call.
	Hooks Hooks
	// Prepare, unless nil, brings Secrets and the like up to date before a call. Set it before the first call.
	Prepare func(*Spec)
	// Recorder is nil unless calls are recorded. Set it before the first call.
	Recorder Recorder
	// Router is nil unless the surface has Addressing. Set it before the first call.
	Router Router
	tools  map[string]Tool
	slots  chan struct{}
	// plugins is nil unless AddPlugins has set it.
	plugins func() []Tool
}

// NewDispatcher returns a dispatcher with no handlers yet.
func NewDispatcher(options Options) *Dispatcher {
	return &Dispatcher{Options: options, tools: map[string]Tool{}, slots: make(chan struct{}, cmp.Or(options.Concurrency, limit.ConcurrentCalls))}
}

// Join makes d the dispatcher of another workspace in the server that primary
// serves: one cap holds for the calls of both.
func (d *Dispatcher) Join(primary *Dispatcher) { d.slots = primary.slots }

// Add registers those of the tools that the surface offers.
func (d *Dispatcher) Add(tools []Tool) {
	for _, t := range tools {
		if d.Surface.Offers(t.Spec) {
			d.tools[t.Name] = t
		}
	}
}

// Has reports whether a tool can be called.
func (d *Dispatcher) Has(name string) bool {
	_, ok := d.find(name)
	return ok
}

// Call runs one tool, and returns either its result as compact JSON or an error.
func (d *Dispatcher) Call(ctx context.Context, name string, arguments []byte) ([]byte, *fault.Error) {
	result, failure := d.Run(ctx, name, arguments)
	if failure != nil {
		return nil, failure
	}
	return result.Fit(limit.MaxBudget), nil
}

// Run is Call without the last step, for a caller that has a budget to share out.
func (d *Dispatcher) Run(ctx context.Context, name string, arguments []byte) (Result, *fault.Error) {
	ctx, trace := d.startTrace(ctx, name)
	t, ok := d.find(name)
	if !ok {
		err := d.missing(name)
		trace.answered(nil, err)
		return Result{}, d.present(err)
	}
	started := time.Now()
	place := Place{Local: d}
	result, err := guard(d.Log, name, func() (Result, error) {
		given, err := args.Parse(arguments)
		switch {
		case err != nil:
			return Result{}, err
		case d.Router != nil && d.Surface.Routes(t.Spec):
			return d.route(ctx, t, given, &place)
		}
		return d.run(ctx, t, given)
	})
	var failure *fault.Error
	if err != nil {
		failure = cmp.Or(place.Local, d).present(err)
	}
	result.data = d.Secrets.JSON(result.data, t.Verbatim)
	d.log(ctx, t, failure, time.Since(started))
	trace.answered(result.data, err)
	return result, failure
}

func (d *Dispatcher) run(ctx context.Context, t Tool, given args.Values) (Result, error) {
	if d.Prepare != nil {
		d.Prepare(t.Spec)
	}
	if t.Job {
		return d.callJob(ctx, t, given)
	}
	values, err := d.admit(ctx, t, given)
	if err != nil {
		return Result{}, err
	}
	if !t.Immediate {
		select {
		case d.slots <- struct{}{}:
			defer func() { <-d.slots }()
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}
	return d.perform(ctx, t, values)
}

// admit checks the arguments of new work, and that it has any approval that it needs.
func (d *Dispatcher) admit(ctx context.Context, t Tool, given args.Values) (args.Values, error) {
	values, err := t.Input.Check(given)
	callerOf(ctx).lowerBudget(given, values)
	traceOf(ctx).noteArguments(t, values)
	if err != nil || t.describe == nil {
		return values, err
	}
	summary, err := t.describe(ctx, values)
	if err != nil {
		return nil, err
	}
	id, _ := values["approval_id"].(string)
	approved := maps.Clone(values)
	maps.DeleteFunc(approved, func(name string, _ any) bool { return name == "approval_id" || isControl(name) })
	call, err := bound.Marshal(approved)
	if err != nil {
		return nil, err
	}
	return values, d.Approvals.Require(id, approval.Call{Tool: t.Name, Arguments: string(call), Summary: summary})
}

func (t Tool) handle(ctx context.Context, values args.Values) ([]byte, error) {
	out, err := t.run(ctx, values)
	if err != nil {
		return nil, err
	}
	return bound.Marshal(out)
}

// present makes an error fit to be shown: coded, bounded and free of secrets and host paths.
func (d *Dispatcher) present(err error) *fault.Error {
	e := fault.From(err)
	if statefile.Concerns(err, d.StateDir) {
		e = e.WithHint(statefile.Hint)
	}
	if d.Surface.namesUnlisted(e.Hint) {
		e = e.WithHint("%s (batch__run calls tools that are not listed)", e.Hint)
	}
	clean := func(text string) string {
		return bound.Text(strings.ToValidUTF8(d.Scrub(d.Secrets.Text(text)), "\uFFFD"), limit.ErrorText)
	}
	return &fault.Error{Code: e.Code, Message: clean(e.Message), Hint: clean(e.Hint), ApprovalID: e.ApprovalID}
}

// missing explains why there is no tool with the name.
func (d *Dispatcher) missing(name string) error {
	if spec := d.Surface.Catalog.Spec(name); spec != nil {
		switch {
		case !slices.Contains(d.Surface.chosen, spec.Toolset):
			return fault.New(errcode.ToolDisabled, "%s is in the toolset %s, which is not switched on", name, spec.Toolset)
		case spec.Effect > d.Surface.Mode.Strongest():
			return fault.New(errcode.ToolDisabled, "%s has the effect %q, which the mode %s does not allow", name, spec.Effect, d.Surface.Mode)
		}
		return fault.New(errcode.ToolDisabled, "%s needs --%s", name, spec.Flag).WithHint("only the operator can pass that, when starting the server")
	}
	var names []string
	for _, spec := range d.Surface.Offered() {
		names = append(names, spec.Name)
	}
	for _, t := range d.Plugins() {
		names = append(names, t.Name)
	}
	err := fault.New(errcode.UnknownTool, "there is no tool %.80q", name)
	if near := fault.Nearest(name, names, 1); near != nil {
		return err.WithHint("did you mean %s?", near[0])
	}
	return err
}
