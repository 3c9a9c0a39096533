package agentcli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// codex is OpenAI's Codex.
var codex = Provider{
	Name: "codex", Thinks: true, read: readCodex,
	Args: func(r Request) []string {
		args := slices.Concat([]string{"exec"}, r.Flags, []string{"--json"},
			option("--model", r.Model), option("--config=model_reasoning_effort", r.Thinking))
		if r.Session != "" {
			args = append(args, "resume", r.Session) // It does not take all the flags of exec, so they come first.
		}
		return append(args, "-")
	},
}

func readCodex(t *Turn, line []byte) {
	var e struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Error         struct{ Message string }
		Item          struct {
			Type, Text, Status, Command, Tool, Query string
			Arguments, Changes                       json.RawMessage
			Error                                    struct{ Message string }
		}
	}
	decode(line, &e)
	t.setSession(e.ThreadID)
	switch item := e.Item; e.Type {
	case "turn.completed":
		t.Ended = true
	case "turn.failed", "error":
		t.fail(cmp.Or(e.Error.Message, e.Message))
	case "item.completed":
		switch item.Type {
		case "agent_message":
			t.say(item.Text)
		case "command_execution", "file_change", "mcp_tool_call", "web_search":
			tool := cmp.Or(item.Tool, item.Type)
			t.use(tool, cmp.Or(item.Command, item.Query, string(item.Arguments), string(item.Changes)))
			if item.Status == "declined" || strings.Contains(item.Error.Message, "approval") {
				t.refuse(tool)
			}
		}
	}
}
