package debugger

import (
	"cmp"
	"context"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A dialect is all that differs between the debug adapters. Only text that the
// server made itself goes into the commands of its methods.
type dialect interface {
	id() toolchain.ID
	// commandLine is the adapter's own arguments. terminal may be empty.
	commandLine(terminal, input string) []string
	// prepare comes before the protocol's first request.
	prepare(s *session) error
	// launchArguments are those of the launch request, or for a core file of attach.
	launchArguments(p plan, terminal string) dap.Args
	throwFilter() string
	// hitCondition makes a breakpoint stop from its nth hit on.
	hitCondition(n int) string
	// followsLinks reports whether any spelling of a source's path will do.
	followsLinks() bool
	// keepsSteps reports whether continuing finishes a step that a breakpoint cut short.
	keepsSteps() bool
	// readsReferences reports whether a reference shows its value, and not its address.
	readsReferences() bool

	// stopEvents is the number of events that the present stop brings.
	stopEvents(s *session) int
	// explain puts a stop into our terms.
	explain(s *session, e dap.Event) cause
	// exitSignal names the signal that ended the program, or is empty.
	exitSignal(s *session, code int) string
	// passSignal lets the program have a signal from now on, the pending one included.
	passSignal(s *session, name string) error
	// hasForked reports whether the program has started another process.
	hasForked(s *session) bool
	// declarations lists a frame's variables with their lines, or nothing if it cannot.
	declarations(s *session, frame int64) dap.Body
	// read follows a variable path, and runs none of the program's code.
	read(s *session, frame int64, path string) (dap.Body, error)
	setCondition(s *session, id int, condition string) error
	watch(s *session, frame int64, path string) (id int, err error)
	unwatch(s *session, id int) error
	// constant reads an enumerator or a global that a variable path does not reach.
	constant(s *session, frame int64, name string) (dap.Body, error)
	// run evaluates an expression that may call the program's functions.
	run(s *session, frame int64, expression string) (dap.Body, error)
}

// cause is why a program stopped.
type cause struct {
	reason, description, signal string
}

func dialects() []dialect { return []dialect{lldb{}, gdb{}} }

// chooseAdapter returns the named adapter, else the operator's, else the first that is installed.
func (h *Handler) chooseAdapter(ctx context.Context, name string) (dialect, toolchain.Program, error) {
	if name == "" && h.opts.NamedLLDB {
		name = string(toolchain.LLDBDAP)
	} else if name == "" && h.opts.NamedGDB {
		name = string(toolchain.GDB)
	}
	var missing error
	for _, d := range dialects() {
		if name != "" && name != string(d.id()) {
			continue
		}
		program, err := h.opts.Tools.Find(ctx, d.id())
		if err == nil {
			return d, program, nil
		}
		missing = cmp.Or(missing, err)
	}
	return nil, toolchain.Program{}, missing
}

// ListAdapters implements debugger__list_adapters.
func (h *Handler) ListAdapters(ctx context.Context, _ api.DebuggerListAdaptersInput) (out api.DebuggerListAdaptersOutput, err error) {
	for _, d := range dialects() {
		found := h.opts.Tools.Examine(ctx, d.id())
		adapter := api.DebugAdapter{BackendID: string(d.id()), Available: found.Reason == "", Version: found.Version, Source: string(found.Source)}
		if !adapter.Available {
			adapter.UnavailableReason = found.Problem + "; " + found.Hint
		}
		out.Adapters = append(out.Adapters, adapter)
	}
	return out, ctx.Err()
}
