package agentcli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// gemini is Google's Gemini CLI. It is unattended whenever its stdin is no terminal.
var gemini = Provider{
	Name: "gemini", read: readGemini,
	Args: func(r Request) []string {
		return slices.Concat([]string{"--output-format=stream-json"},
			option("--model", r.Model), option("--resume", r.Session), r.Flags)
	},
}

func readGemini(t *Turn, line []byte) {
	var e struct {
		Type, Role, Content, Status, Message string
		SessionID                            string `json:"session_id"`
		Tool                                 string `json:"tool_name"`
		ToolID                               string `json:"tool_id"`
		Parameters                           json.RawMessage
		Error                                struct{ Type, Message string }
	}
	decode(line, &e)
	t.setSession(e.SessionID)
	switch {
	case e.Type == "message" && e.Role == "assistant":
		t.sayMore(e.Content)
	case e.Type == "tool_use":
		t.use(e.Tool, string(e.Parameters))
		t.toolNames[e.ToolID] = e.Tool
	case e.Type == "tool_result":
		// A tool that would need approval is not registered at all.
		if e.Error.Type == "tool_not_registered" || strings.Contains(e.Error.Type, "policy") {
			t.refuse(t.toolNames[e.ToolID])
		}
		delete(t.toolNames, e.ToolID)
	case e.Type == "error":
		t.fail(e.Message)
	case e.Type == "result" && e.Status == "success":
		// It reports success even after it has given up, at a loop or at its limit of turns.
		t.Ended = t.Failure == ""
	case e.Type == "result":
		t.fail(cmp.Or(e.Error.Message, t.Failure, e.Status))
	}
}
