package debugger

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// frames returns part of a stack, or for 0 levels all of it. Its top is never empty.
func (s *session) frames(thread int64, start, levels int) ([]dap.Frame, error) {
	body, err := s.request("stackTrace", dap.Args{"threadId": thread, "startFrame": start, "levels": levels})
	if err == nil && start == 0 && len(body.StackFrames) == 0 {
		err = dap.Refusal("the thread has no stack")
	}
	for i, f := range body.StackFrames {
		body.StackFrames[i].Source.Path = s.sources.resolve(f.Source.Path)
	}
	return body.StackFrames, err
}

func (s *session) topFrame(thread int64) (dap.Frame, error) {
	frames, err := s.frames(thread, 0, 1)
	if err != nil {
		return dap.Frame{}, err
	}
	return frames[0], nil
}

func locate(locator *place.Locator, f dap.Frame) wire.Location {
	path := f.Source.Path
	switch {
	case f.Line <= 0 || path == "" || strings.Contains(path, "`"): // lldb-dap names disassembly module`symbol
		return wire.Location{}
	case !filepath.IsAbs(path) && locator.Document(path) == nil:
		// System libraries record paths from the root of their own sources.
		return wire.Location{Path: filepath.Base(path), Line: f.Line, External: true}
	}
	return locator.At(path, f.Line, f.Column)
}

func isOwn(at wire.Location) bool {
	return at.Path != "" && !at.External && !cxxfile.IsDependency(at.Path)
}

// firstOwn returns the index of the first workspace frame, or -1.
func firstOwn(locator *place.Locator, frames []dap.Frame) int {
	return slices.IndexFunc(frames, func(f dap.Frame) bool { return isOwn(locate(locator, f)) })
}

var parameters = lazy.Regexp(`\((?:[^()]|\([^()]*\))*\)(?: const)?(?: &&?)?(?: \[opt\])?$`)

// isUnnamed reports whether a frame's function was stripped from its library's symbols.
func isUnnamed(f dap.Frame) bool {
	return strings.Trim(f.Name, "?") == "" || strings.HasPrefix(f.Name, "___lldb_unnamed_symbol")
}

// calledName names a run of library frames after the outermost that has a
// name, which as a rule is the function that the project's code called.
func calledName(run []dap.Frame) string {
	for _, f := range slices.Backward(run) {
		if !isUnnamed(f) {
			return functionName(f)
		}
	}
	return functionName(run[len(run)-1])
}

// functionName drops the parameters, which the locals show.
func functionName(f dap.Frame) string {
	if isUnnamed(f) {
		return "(stripped function)"
	}
	return bound.Start(strings.TrimPrefix(withoutParameters(f.Name), "::"), 160)
}

func withoutParameters(name string) string {
	if strings.HasSuffix(name, "operator()") {
		return name
	}
	return parameters.Get().ReplaceAllString(name, "")
}

// isTemplate is false for a plain function that only takes a template's instance.
func isTemplate(f dap.Frame) bool { return strings.Contains(withoutParameters(f.Name), "<") }

// report says where the program is, with the output that no result has had.
func (s *session) report() api.DebugState {
	s.turn.Lock()
	defer s.turn.Unlock()
	var stop *api.DebugStop
	var warnings []string
	if s.current().State == paused {
		stop, warnings = s.describeStop()
	}
	if !isOver(s.current().State) {
		s.lookForChildren()
	}
	state := s.current() // describing may have ended the session
	if s.reported = state.State; state.State == paused {
		state.Stop = stop
	}
	state.Output, state.Warnings = s.log.take()
	state.Warnings = slices.Concat(state.Warnings, warnings, s.childWarnings(state.State), s.notes[s.notesGiven:])
	s.notesGiven = len(s.notes)
	return state
}

func (s *session) describeStop() (stop *api.DebugStop, warnings []string) {
	stop = &api.DebugStop{Reason: s.cause.reason, Description: s.cause.description, Signal: s.cause.signal, ThreadID: s.threadID(s.thread)}
	if stop.Reason == "pause" {
		stop.OtherThreads, warnings = s.otherThreads()
	}
	frames, err := s.frames(s.thread, 0, limit.DebugFramesSearched)
	if err != nil {
		return stop, append(warnings, s.fs.Scrub("the stack could not be read: "+err.Error()))
	}
	locator := place.NewLocator(s.fs)
	stop.Frames, stop.MoreFrames = s.topEntries(locator, frames)
	own := firstOwn(locator, frames)
	if own < 0 {
		return stop, append(warnings, "no frame has debug information for a source in the workspace")
	}
	stop.Location = locate(locator, frames[own])
	if info, err := os.Stat(s.fs.Abs(stop.Path)); err == nil && info.ModTime().After(s.plan.built) {
		warnings = append(warnings, stop.Path+" changed after the program was built, so its lines may not match")
	}
	var more bool
	if stop.Locals, more = s.locals(frames[own], stop); more {
		warnings = append(warnings, fmt.Sprintf("there are more locals; call debugger__variables with start %d", limit.DebugStopLocals))
	}
	return stop, warnings
}

// locals returns the first locals of a frame. If they cannot be read, it tells the stop why.
func (s *session) locals(frame dap.Frame, stop *api.DebugStop) (locals []api.Variable, more bool) {
	locals, more, err := s.variables(handle{frame: frame}, 0, limit.DebugStopLocals)
	if err != nil {
		stop.LocalsError = s.fs.Scrub(err.Error())
	}
	return locals, more
}

// topEntries returns the inner end of a folded stack, and whether there is more of it.
func (s *session) topEntries(locator *place.Locator, frames []dap.Frame) (top []api.DebugFrame, more bool) {
	entries := fold(locator, frames)
	for _, e := range entries[:min(len(entries), limit.DebugStopFrames)] {
		if e.own {
			e.FrameID = s.newID(frameKind, handle{frame: e.frame})
		}
		top = append(top, e.DebugFrame)
	}
	return top, len(top) < len(entries) || len(frames) == limit.DebugFramesSearched && top[len(top)-1].Function != "main"
}

// StackTrace implements debugger__stack_trace.
func (h *Handler) StackTrace(_ context.Context, in api.DebuggerStackTraceInput) (out api.DebuggerStackTraceOutput, err error) {
	err = h.inspect(func(s *session) error {
		thread, err := s.threadOf(in.ThreadID)
		if err != nil {
			return err
		}
		frames, err := s.frames(thread, in.StartFrame, in.Levels+1)
		if end := in.StartFrame + len(frames); len(frames) > in.Levels {
			frames, out.NextStartFrame = frames[:in.Levels], end-1
		} else if len(frames) > 0 && end >= limit.DebugDepth {
			out.Warnings = []string{fmt.Sprintf("frames past %d cannot be reached", limit.DebugDepth)}
		}
		locator := place.NewLocator(s.fs)
		for i, f := range frames {
			out.Frames = append(out.Frames, api.StackFrame{
				FrameID: s.newID(frameKind, handle{frame: f}), Index: in.StartFrame + i, Function: functionName(f), Location: locate(locator, f),
			})
		}
		return err
	})
	return out, err
}
