package debugger

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Examine runs a command, whose Env is its whole environment, in a session of its
// own until it crashes. After the timeout it interrupts the program instead, and
// the stop's reason is "pause". A program that exits gives a stop with no reason.
// The stop has no ids, since its session is over.
func (h *Handler) Examine(ctx context.Context, c proc.Command, timeout time.Duration) (stop api.DebugStop, err error) {
	p := plan{Command: c}
	if c.Stdin != nil {
		if p.input, err = saveInput(c.Stdin); err != nil {
			return stop, err
		}
		defer os.Remove(p.input)
	}
	if err := p.prepare(); err != nil {
		return stop, err
	}
	s, err := h.start(ctx, "", p)
	if err != nil {
		return stop, err
	}
	defer s.kill()

	for deadline := time.Now().Add(timeout); ; {
		if !s.awaitStop(ctx, time.Until(deadline)) && ctx.Err() == nil {
			if err := s.move("pause", ""); err != nil {
				return stop, err
			}
			s.awaitStop(ctx, limit.DebugRequest)
		}
		if ctx.Err() != nil {
			return stop, ctx.Err()
		}
		state := s.report()
		switch {
		case state.State == terminated:
			return stop, nil
		case state.Stop == nil:
			return stop, s.require()
		case isFinal(state.Stop) || time.Now().After(deadline):
			return withoutIDs(*state.Stop), nil
		}
		if err := s.move("continue", ""); err != nil {
			return stop, err
		}
	}
}

// saveInput returns a file with a program's input, which a debugger cannot pass on otherwise. The caller removes it.
func saveInput(input io.Reader) (path string, err error) {
	file, err := os.CreateTemp("", "forgemcp-input-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, input)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// isFinal is false for a stop that the program may live through: a signal that
// it could handle, or a sanitizer's report, which aborts if it is fatal.
func isFinal(stop *api.DebugStop) bool {
	return stop.Reason != "sanitizer" && (stop.Signal == "" || testrun.IsCrashSignal(stop.Signal))
}

func withoutIDs(stop api.DebugStop) api.DebugStop {
	stop.ThreadID = ""
	for i := range stop.Frames {
		stop.Frames[i].FrameID = ""
	}
	for i := range stop.OtherThreads {
		stop.OtherThreads[i].ThreadID = ""
	}
	for i := range stop.Locals {
		stop.Locals[i].VariablesID = ""
	}
	return stop
}
