package agentcli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

var opencode = Provider{
	Name: "opencode", Thinks: true, read: readOpencode,
	Args: func(r Request) []string {
		return slices.Concat([]string{"run", "--format=json"},
			option("--model", r.Model), option("--variant", r.Thinking), option("--session", r.Session), r.Flags)
	},
}

func readOpencode(t *Turn, line []byte) {
	var e struct {
		Type, SessionID string
		Part            struct {
			Text, Tool, Reason string
			State              struct {
				Input json.RawMessage
				Error string
			}
		}
		Error struct {
			Name string
			Data struct{ Message string }
		}
	}
	decode(line, &e)
	t.setSession(e.SessionID)
	switch part := e.Part; e.Type {
	case "step_start":
		t.say("")
		t.Ended = false
	case "text":
		t.sayMore(part.Text)
	case "tool_use":
		t.use(part.Tool, string(part.State.Input))
		if strings.Contains(part.State.Error, "this specific tool call") { // whether by a rule or for want of an answer
			t.refuse(part.Tool)
		}
	case "step_finish":
		if t.Ended = part.Reason == "stop"; !t.Ended && part.Reason != "tool-calls" {
			t.fail("its model stopped for the reason " + part.Reason)
		}
	case "error":
		t.fail(cmp.Or(e.Error.Data.Message, e.Error.Name))
	}
}
