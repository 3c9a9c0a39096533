package debugger

import (
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/handlers/debugger/expr"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A handle is what an id stands for until the program moves: a frame, a scope
// of that frame, or a value.
type handle struct {
	frame dap.Frame
	scope string
	value expr.Value
}

// The first letters of ids.
const (
	frameKind     = 'f'
	variablesKind = 'v'
)

func (s *session) newID(kind byte, h handle) string {
	id := fmt.Sprintf("%c%d", kind, s.ids.Add(1))
	s.handles[id] = h
	return id
}

func (s *session) lookUp(kind byte, id string) (handle, error) {
	h, known := s.handles[id]
	if !known || id[0] != kind {
		return h, fault.New(errcode.HandleExpired, "%.40q is unknown, or from before the program moved", id).
			WithHint("use the ids of the latest stop; without one, the first workspace frame is used")
	}
	return h, nil
}

// frameOf returns the frame with the id, or for "" the first workspace frame of the stopped thread.
func (s *session) frameOf(id string) (dap.Frame, error) {
	if id != "" {
		h, err := s.lookUp(frameKind, id)
		return h.frame, err
	}
	frames, err := s.frames(s.thread, 0, limit.DebugFramesSearched)
	if err != nil {
		return dap.Frame{}, err
	}
	return frames[max(0, firstOwn(place.NewLocator(s.fs), frames))], nil
}

// threadID lasts as long as the thread.
func (s *session) threadID(thread int64) string { return fmt.Sprintf("t%d.%d", s.serial, thread) }

// threadOf returns the thread with the id, or for "" the one that stopped.
func (s *session) threadOf(id string) (int64, error) {
	if id == "" {
		return s.thread, nil
	}
	body, err := s.request("threads", nil)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(body.Threads, func(t dap.Thread) bool { return s.threadID(t.ID) == id })
	if i < 0 {
		return 0, fault.New(errcode.HandleExpired, "there is no thread %.40q", id).WithHint("debugger__threads lists them; without thread_id, the one that stopped is used")
	}
	return body.Threads[i].ID, nil
}
