package tool

import (
	"context"
	"slices"
	"sync"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/media"
)

// Plugin returns a tool that the spec does not know. Nothing says what it does,
// so its effect is Execute. Its arguments are for the handler to check.
func Plugin(name, title, description, inputSchema string, handler func(context.Context, []byte) (media.Content, error)) Tool {
	spec := &Spec{
		Name: name, Title: title, Description: description, InputSchema: inputSchema,
		Effect: Execute, Destructive: true, Content: true, Budget: limit.TextBudget,
		Input: args.Type{Kind: args.Open},
	}
	return Tool{Spec: spec, run: func(ctx context.Context, values args.Values) (any, error) {
		arguments, err := bound.Marshal(values)
		if err != nil {
			return nil, err
		}
		return handler(ctx, arguments)
	}}
}

// AddPlugins registers tools that are known only once discover has run. It runs
// once, when they are first listed or a name outside the catalog is called, and
// never if the mode forbids them. No plugin gets the name of a built-in tool,
// whether that is offered or not.
func (d *Dispatcher) AddPlugins(discover func() []Tool) {
	if d.Surface.Mode.Strongest() < Execute {
		return
	}
	d.plugins = sync.OnceValue(func() []Tool {
		taken := map[string]bool{}
		return slices.DeleteFunc(discover(), func(t Tool) bool {
			if taken[t.Name] || d.Surface.Catalog.Spec(t.Name) != nil {
				d.Log.Warn("a plugin's tool is left out, since its name is taken", "tool", t.Name)
				return true
			}
			taken[t.Name] = true
			return false
		})
	})
}

// Plugins returns the plugins' tools, and waits for their discovery if need be.
func (d *Dispatcher) Plugins() []Tool {
	if d.plugins == nil {
		return nil
	}
	return d.plugins()
}

// Spec returns the built-in or plugin's tool that can be called by the name, or nil.
func (d *Dispatcher) Spec(name string) *Spec {
	t, _ := d.find(name)
	return t.Spec
}

func (d *Dispatcher) find(name string) (Tool, bool) {
	if t, ok := d.tools[name]; ok || d.Surface.Catalog.Spec(name) != nil {
		return t, ok
	}
	for _, t := range d.Plugins() {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}
