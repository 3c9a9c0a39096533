package debugger

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A breakpoint is one that a client asked for, and what became of it.
type breakpoint struct {
	api.SourceBreakpoint
	kind, name string
	file       string // absolute
	condition  *expression
	message    *message
	watched    *expression

	// ids are the adapter's; one for each spelling of the file.
	ids   []int
	bound dap.Breakpoint
	// judged counts the hits that we saw, and met those that met the condition.
	judged, met int
	hit         bool
	// byEnding is set if the adapter knows only the end of the file's path, which other files may share.
	byEnding bool
}

// isElsewhere reports whether the breakpoint has bound in another file whose path ends alike.
func (bp *breakpoint) isElsewhere(boundIn string) bool {
	if !bp.byEnding || !filepath.IsAbs(boundIn) {
		return false
	}
	wanted, _ := os.Stat(bp.file) // A file that is gone is the same as no other.
	found, err := os.Stat(boundIn)
	return err == nil && !os.SameFile(wanted, found)
}

// breakpoints is a session's set, or a change to one, in which nil leaves a group alone.
type breakpoints struct {
	files     map[string]sourceFile // by real path
	functions []*breakpoint
	throw     []*breakpoint
	watches   []*breakpoint
}

type sourceFile struct {
	// spellings are the paths by which debug information may know the file.
	spellings []string
	set       []*breakpoint
}

func (b *breakpoints) all() (all []*breakpoint) {
	for _, path := range slices.Sorted(maps.Keys(b.files)) {
		all = append(all, b.files[path].set...)
	}
	return slices.Concat(all, b.functions, b.throw, b.watches)
}

// find leaves out watchpoints, which LLDB numbers apart.
func (b *breakpoints) find(id int) *breakpoint {
	for _, bp := range b.all() {
		if bp.kind != "watch" && slices.Contains(bp.ids, id) {
			return bp
		}
	}
	return nil
}

// update takes in the adapter's news, such as a breakpoint that bound when its library loaded.
func (b *breakpoints) update(news dap.Breakpoint) {
	if bp := b.find(news.ID); bp != nil && news.Verified && (!bp.bound.Verified || news.Line > 0 && news.Source.Path != "") {
		bp.bound = news
	}
}

// noteHit takes in the stops that come without a breakpoint's id.
func (b *breakpoints) noteHit(c cause) {
	for _, bp := range slices.Concat(b.throw, b.watches) {
		bp.hit = bp.hit || c.reason == bp.kind || c.description == bp.name+" changed"
	}
}

// mayPass reports whether a breakpoint may stop the program without pausing the session.
func (b *breakpoints) mayPass() bool {
	return slices.ContainsFunc(b.all(), func(bp *breakpoint) bool {
		return bp.condition != nil || bp.message != nil || bp.kind == "throw" || bp.byEnding
	})
}

// SetBreakpoints implements debugger__set_breakpoints. It checks everything before it changes anything.
func (h *Handler) SetBreakpoints(_ context.Context, in api.DebuggerSetBreakpointsInput) (out api.DebuggerSetBreakpointsOutput, err error) {
	if (in.Path == "") != (in.Breakpoints == nil) || in.Path == "" && in.Functions == nil && in.OnThrow == nil && in.Watch == nil {
		return out, invalid("give path together with breakpoints, or functions, on_throw or watch").WithHint(`"breakpoints":[] clears a file`)
	}
	change, err := h.checkBreakpoints(in)
	if err != nil {
		return out, err
	}
	states := []string{paused, running}
	if in.Watch != nil {
		states = states[:1]
	}
	err = h.during(states, func(s *session) error {
		if s.plan.stub.isDeafWhileRunning() {
			if err := s.require(paused); err != nil {
				return err
			}
		}
		err := s.install(change)
		out.Breakpoints = s.describeBreakpoints(change)
		return err
	})
	return out, err
}

func (h *Handler) initialBreakpoints(in api.DebuggerLaunchInput) (breakpoints, error) {
	request := api.DebuggerSetBreakpointsInput{Functions: in.Functions}
	if in.OnThrow {
		request.OnThrow = &in.OnThrow
	}
	b, err := h.checkBreakpoints(request)
	if in.StopOnEntry {
		// An adapter's own entry is in the loader, where there is nothing to see.
		b.functions = append(b.functions, &breakpoint{kind: "entry", name: "main"})
	}
	for _, path := range slices.Sorted(maps.Keys(in.InitialBreakpoints)) {
		if err == nil {
			err = h.checkFile(&b, path, in.InitialBreakpoints[path])
		}
	}
	return b, err
}

func (h *Handler) checkBreakpoints(in api.DebuggerSetBreakpointsInput) (b breakpoints, err error) {
	b.files = map[string]sourceFile{}
	if in.Functions != nil {
		b.functions = []*breakpoint{}
	}
	for _, name := range in.Functions {
		if !expr.IsFunctionName(name) {
			return b, invalid("functions: %.80q is not a function's name", name).WithHint("give a name such as parse or Box::fits, without parameters")
		}
		b.functions = append(b.functions, &breakpoint{kind: "function", name: name})
	}
	if in.OnThrow != nil {
		if b.throw = []*breakpoint{}; *in.OnThrow {
			b.throw = []*breakpoint{{kind: "throw"}}
		}
	}
	if in.Watch != nil {
		b.watches = []*breakpoint{}
	}
	for _, text := range in.Watch {
		path, err := compile(text, false)
		if err != nil {
			return b, err
		}
		b.watches = append(b.watches, &breakpoint{kind: "watch", name: text, watched: path})
	}
	if in.Path != "" {
		err = h.checkFile(&b, in.Path, in.Breakpoints)
	}
	return b, err
}

func (h *Handler) checkFile(b *breakpoints, path string, wanted []api.SourceBreakpoint) error {
	abs, err := h.file(path)
	if err != nil {
		return err
	}
	real, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return err
	}
	rel, _ := h.opts.FS.Rel(abs)
	file := b.files[real]
	for _, spelling := range []string{real, abs, filepath.Join(h.opts.Workspace, rel)} {
		if !slices.Contains(file.spellings, spelling) {
			file.spellings = append(file.spellings, spelling)
		}
	}
	for _, w := range wanted {
		if slices.ContainsFunc(file.set, func(bp *breakpoint) bool { return bp.Line == w.Line }) {
			return invalid("%s:%d has two breakpoints", rel, w.Line).WithHint("join their conditions with ||")
		}
		bp := &breakpoint{SourceBreakpoint: w, kind: "source", file: abs}
		if w.Condition != "" {
			bp.condition, err = compile(w.Condition, h.opts.AllowCalls)
		}
		if w.LogMessage != "" && err == nil {
			bp.message, err = compileMessage(w.LogMessage, h.opts.AllowCalls)
		}
		if err != nil {
			return err
		}
		file.set = append(file.set, bp)
	}
	b.files[real] = file
	return nil
}

func (s *session) listBreakpoints() []api.BoundBreakpoint {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.describeBreakpoints(s.breakpoints)
}

func (s *session) describeBreakpoints(b breakpoints) (list []api.BoundBreakpoint) {
	locator := place.NewLocator(s.fs)
	for _, bp := range b.all() {
		d := api.BoundBreakpoint{Kind: bp.kind, Name: bp.name, Verified: bp.bound.Verified}
		boundIn := s.sources.resolve(bp.bound.Source.Path)
		switch bp.kind {
		case "entry":
			continue
		case "function":
			d.Location = locate(locator, dap.Frame{Source: dap.Source{Path: boundIn}, Line: bp.bound.Line})
		case "source":
			d.Location = locator.At(bp.file, bp.Line, 0)
			if line := bp.bound.Line; d.Verified && line > 0 && line != bp.Line && !bp.isElsewhere(boundIn) {
				d.Location, d.RequestedLine = locator.At(bp.file, line, 0), bp.Line
			}
		}
		if !d.Verified {
			if d.Message = s.fs.Scrub(bp.bound.Message); d.Message == "" {
				d.Message = "no loaded code with debug information matches; it binds if a library that loads later does"
			}
		}
		list = append(list, d)
	}
	return list
}
