package debugger

import (
	"context"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/debugger/dap"
	"forgemcp.example/forgemcp/runtime/fault"
)

// The tools that move the program share their arguments and results.
type (
	moveInput  = api.DebuggerContinueInput
	moveOutput = api.DebuggerContinueOutput
)

// Continue implements debugger__continue.
func (h *Handler) Continue(ctx context.Context, in moveInput) (moveOutput, error) {
	return h.move(ctx, "continue", in)
}

// Pause implements debugger__pause.
func (h *Handler) Pause(ctx context.Context, in api.DebuggerPauseInput) (api.DebuggerPauseOutput, error) {
	out, err := h.move(ctx, "pause", moveInput(in))
	return api.DebuggerPauseOutput(out), err
}

// StepOver implements debugger__step_over.
func (h *Handler) StepOver(ctx context.Context, in api.DebuggerStepOverInput) (api.DebuggerStepOverOutput, error) {
	out, err := h.move(ctx, "next", moveInput(in))
	return api.DebuggerStepOverOutput(out), err
}

// StepIn implements debugger__step_in.
func (h *Handler) StepIn(ctx context.Context, in api.DebuggerStepInInput) (api.DebuggerStepInOutput, error) {
	out, err := h.move(ctx, "stepIn", moveInput(in))
	return api.DebuggerStepInOutput(out), err
}

// StepOut implements debugger__step_out.
func (h *Handler) StepOut(ctx context.Context, in api.DebuggerStepOutInput) (api.DebuggerStepOutOutput, error) {
	out, err := h.move(ctx, "stepOut", moveInput(in))
	return api.DebuggerStepOutOutput(out), err
}

func (h *Handler) move(ctx context.Context, command string, in moveInput) (moveOutput, error) {
	s, err := h.active()
	if err != nil {
		return moveOutput{}, err
	}
	if err := s.move(command, in.ThreadID); err != nil {
		return moveOutput{}, err
	}
	patience := min(limit.DebugWait, h.opts.Wait)
	if in.WaitSeconds != nil {
		patience = time.Duration(*in.WaitSeconds * float64(time.Second))
	}
	s.awaitStop(ctx, patience)
	s.awaitCleanUp(ctx, patience)
	if ctx.Err() != nil {
		return moveOutput{}, ctx.Err()
	}
	if s.current().State == failed {
		return moveOutput{}, s.require()
	}
	return moveOutput{DebugState: s.report()}, nil
}

// move sends a request that resumes or interrupts the program, unless it is already as asked.
func (s *session) move(command, threadID string) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	state := s.current().State
	isStep := command != "continue" && command != "pause"
	if !isStep && state != s.reported {
		// The program stopped or ended after the last result. Moving on would hide that.
		return nil
	}
	if err := s.require(paused); err != nil && (isStep || state != running) {
		return err
	}
	thread, err := s.threadOf(threadID)
	switch {
	case err != nil:
		return err
	case command == "pause" && state == paused, command == "continue" && state == running:
		return nil
	case s.plan.core != "":
		return fault.New(errcode.DebuggerInvalidState, "a core file cannot run").WithHint("debugger__launch without core_file runs the program")
	case command == "pause":
		s.pausing = true
		if threadID != "" {
			s.chosenThread = thread
		}
		if s.plan.stub.interrupt() {
			return nil
		}
	case isStep:
		s.step = &step{command: command, thread: thread}
		if signals, _ := s.survivedSignals(); len(signals) > 0 || s.breakpoints.mayPass() {
			s.step.depth, s.step.line = s.position(thread)
		}
	}
	if _, err := s.request(command, dap.Args{"threadId": thread}); err != nil {
		s.step = nil
		return s.coded(errcode.DebuggerInvalidState, err)
	}
	if command != "pause" {
		clear(s.handles)
		s.reported = running
		s.enter(api.DebugState{State: running}, api.DebugEvent{Kind: "continued"})
	}
	return nil
}
