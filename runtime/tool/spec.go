// Package tool is the one path of a call: find the tool, check its arguments,
// run its handler (in a job, if it is long work), and redact and bound the result.
// It knows no toolset and no transport.
package tool

import (
	"context"

	"github.com/go-json-experiment/json"

	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
)

// Effect is the most that a tool may do. Each includes those before it.
type Effect uint8

const (
	// Read changes nothing in the project and never runs its code.
	Read Effect = iota
	// Write changes files.
	Write
	// Execute runs the project's code, or other programs.
	Execute
)

func (e Effect) String() string { return [...]string{"read", "write", "execute"}[e] }

// Spec is a tool as spec/ defines it; see #Tool in spec/meta.cue.
type Spec struct {
	Name, Toolset      string
	Title, Description string
	Effect             Effect
	Destructive        bool
	Compact            bool
	Job                bool
	Immediate          bool
	Forwards           bool
	Unrouted           bool
	Unrecorded         bool
	Content            bool
	Flag, App          string
	Budget             int
	Shed               []bound.Rule
	Input              args.Type
	// Verbatim are the places in a result that are not redacted.
	Verbatim []string
	// ExitCode names the member of a result that, unless it is zero, means that the call's work failed.
	ExitCode string
	// The published JSON Schemas.
	InputSchema, OutputSchema string
}

// Tool is a Spec joined to its handler.
type Tool struct {
	*Spec
	run func(context.Context, args.Values) (any, error)
	// describe is set for a tool that needs approval.
	describe func(context.Context, args.Values) (string, error)
}

// Bind joins a handler to its spec. Generated code calls it.
func Bind[In, Out any](spec *Spec, handler func(context.Context, In) (Out, error)) Tool {
	return Tool{Spec: spec, run: func(ctx context.Context, values args.Values) (any, error) {
		return invoke(ctx, handler, values)
	}}
}

// BindApproved is Bind for a tool that runs only once a person has approved
// what describe says of the call.
func BindApproved[In, Out any](spec *Spec, handler func(context.Context, In) (Out, error), describe func(context.Context, In) (string, error)) Tool {
	t := Bind(spec, handler)
	t.describe = func(ctx context.Context, values args.Values) (string, error) { return invoke(ctx, describe, values) }
	return t
}

// invoke copies checked arguments into a generated input struct, and calls method.
func invoke[In, Out any](ctx context.Context, method func(context.Context, In) (Out, error), values args.Values) (out Out, err error) {
	var in In
	data, err := bound.Marshal(values)
	if err == nil {
		err = json.Unmarshal(data, &in)
	}
	if err != nil {
		return out, err
	}
	return method(ctx, in)
}
