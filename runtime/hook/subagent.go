package hook

import "context"

// Subagent is what hooks are told of a subagent's run.
type Subagent struct {
	AgentID  string `json:"agentId,omitzero"`
	Profile  string `json:"profile,omitzero"`
	Provider string `json:"provider,omitzero"`
	Model    string `json:"model,omitzero"`
	Thinking string `json:"thinking,omitzero"`
	// Status is how the run ended, and empty at its start.
	Status string `json:"status,omitzero"`
}

// OnSubagent runs the hooks of SubagentStart or SubagentStop, for a call of the tool.
// Their reports go to the call that callCtx belongs to. A nil Hooks has none to run.
func (h *Hooks) OnSubagent(callCtx context.Context, event Event, tool string, s Subagent) {
	if h == nil {
		return
	}
	ctx, cancel := withGrace(callCtx)
	defer cancel()
	call, inCall := ctx.Value(recordKey{}).(*record)
	if !inCall {
		call = &record{}
	}
	h.fire(ctx, call, payload{Event: event, Tool: tool, Subagent: s})
}
