package tool

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/media"
)

// DefaultWorkspace is the id of the workspace that the server was started in.
const DefaultWorkspace = "default"

// Addressing is the arguments that say where a call runs; see #Address in spec/types.cue.
type Addressing struct {
	Input args.Type
	// Schema is the published form of Input.
	Schema string
}

// A Router knows the workspaces of a server that has several.
type Router interface {
	// Find returns where a call of the tool runs. jobID is the job that the call names, if any.
	Find(ctx context.Context, spec *Spec, to wire.Address, jobID string) (Place, error)
}

// Place is a workspace that is ready for one call. It has Local or Remote.
type Place struct {
	Workspace string
	Local     *Dispatcher
	Remote    Remote
	// Leave, unless nil, is called once the call has returned.
	Leave func()
}

// Remote has another server run a call. Only a tool with Content gives that, and
// any other a compact JSON object.
type Remote func(ctx context.Context, spec *Spec, values args.Values) ([]byte, media.Content, error)

// Routes reports whether calls of the tool take an address.
func (s Surface) Routes(spec *Spec) bool {
	isPlugin := spec.Toolset == ""
	return s.Addressing != nil && !spec.Unrouted && !isPlugin
}

// InputSchema returns the schema that is published for the tool's arguments.
func (s Surface) InputSchema(spec *Spec) []byte {
	schema := []byte(spec.InputSchema)
	if !s.Routes(spec) {
		return schema
	}
	var own struct {
		Properties jsontext.Value `json:"properties"`
	}
	var added struct {
		Properties map[string]jsontext.Value `json:"properties"`
	}
	json.Unmarshal(schema, &own) // both were generated
	json.Unmarshal([]byte(s.Addressing.Schema), &added)
	for _, f := range s.Addressing.Input.Fields {
		if spec.Input.Field(f.Name) == nil {
			own.Properties = bound.Set(own.Properties, f.Name, added.Properties[f.Name])
		}
	}
	return bound.Set(schema, "properties", own.Properties)
}

type addressKey struct{}

// route runs a call where its address says, and sets place to that.
func (d *Dispatcher) route(ctx context.Context, t Tool, given args.Values, place *Place) (Result, error) {
	to, err := d.takeAddress(ctx, given)
	if err != nil {
		return Result{}, err
	}
	if err := t.Input.CheckNames(given, &d.Surface.Addressing.Input); err != nil {
		return Result{}, err
	}
	if t.Forwards {
		// Its calls take this address unless they have their own.
		return d.run(context.WithValue(ctx, addressKey{}, to), t, given)
	}
	jobID, _ := given["job_id"].(string)
	if *place, err = d.Router.Find(ctx, t.Spec, to, jobID); err != nil {
		return Result{}, err
	}
	if place.Leave != nil {
		defer place.Leave()
	}
	traceOf(ctx).notePlace(*place)
	if to.Workspace != "" && t.Input.Field("workspace") != nil {
		given["workspace"] = place.Workspace // the tool is about that workspace
	}
	if place.Local == nil {
		return d.relay(ctx, t, place.Remote, given)
	}
	result, err := place.Local.run(ctx, place.Local.tools[t.Name], given)
	if err != nil && to.Workspace == "" && place.Workspace == DefaultWorkspace {
		err = perhapsElsewhere(err)
	}
	return result, err
}

// perhapsElsewhere keeps a caller who left out the address from starting again
// what is still under way in another workspace.
func perhapsElsewhere(err error) error {
	switch failure := fault.From(err); failure.Code {
	case errcode.JobNotFound, errcode.ProcessNotFound, errcode.ApprovalInvalid:
		return failure.WithHint("if it belongs to another workspace, pass that as workspace; otherwise %s", failure.Hint)
	}
	return err
}

// takeAddress removes the address from the arguments.
func (d *Dispatcher) takeAddress(ctx context.Context, given args.Values) (wire.Address, error) {
	input, taken := &d.Surface.Addressing.Input, args.Values{}
	for _, f := range input.Fields {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			taken[name] = given[name]
			delete(given, name)
		}
	}
	checked, err := input.Check(taken)
	to, _ := ctx.Value(addressKey{}).(wire.Address)
	if workspace, _ := checked["workspace"].(string); workspace != "" {
		to = wire.Address{Workspace: workspace}
	}
	if member, _ := checked["member"].(string); member != "" {
		to.Member = member
	}
	return to, err
}

// relay checks a call and bounds its result as if it ran here. The hooks, the
// approval and the slot are those of the server that runs it.
func (d *Dispatcher) relay(ctx context.Context, t Tool, remote Remote, given args.Values) (Result, error) {
	check := t.Input.Check
	if t.Job && namesJob(given) {
		check = t.Input.CheckGiven
	}
	values, err := check(given)
	if err != nil {
		return Result{}, err
	}
	callerOf(ctx).lowerBudget(given, values)
	traceOf(ctx).noteArguments(t, values)
	if t.Job && values["wait_seconds"] == nil {
		values["wait_seconds"] = min(d.Wait, limit.MaxWait).Seconds()
	}
	if t.Job || t.Effect != Read {
		traceOf(ctx).begin("")
	}
	data, content, err := remote(ctx, t.Spec, values)
	switch {
	case err != nil:
		return Result{}, err
	case t.Content:
		return relayedContent(t.Spec, values, content)
	}
	var job struct {
		ID string `json:"job_id"`
	}
	json.Unmarshal(data, &job) // only for hints and the record
	if t.Job {
		traceOf(ctx).noteRelayedJob(job.ID)
	}
	return Result{spec: t.Spec, values: values, data: data, jobID: job.ID}, nil
}
