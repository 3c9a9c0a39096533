package agentcli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// claude is Claude Code.
var claude = Provider{
	Name: "claude", Thinks: true, read: readClaude,
	Args: func(r Request) []string {
		return slices.Concat([]string{"--print", "--output-format=stream-json", "--verbose"},
			option("--model", r.Model), option("--effort", r.Thinking), option("--resume", r.Session), r.Flags)
	},
}

func readClaude(t *Turn, line []byte) {
	var e struct {
		Type, Subtype, Result string
		SessionID             string `json:"session_id"`
		// Parent is set in the messages of Claude Code's own subagents.
		Parent  string `json:"parent_tool_use_id"`
		IsError bool   `json:"is_error"`
		Errors  []string
		Message struct {
			Content []struct {
				Type, Text, Name string
				Input            json.RawMessage
			}
		}
		Denials []struct {
			Tool string `json:"tool_name"`
		} `json:"permission_denials"`
	}
	decode(line, &e)
	t.setSession(e.SessionID)
	for _, denial := range e.Denials {
		t.refuse(denial.Tool)
	}
	switch {
	case e.Type == "assistant" && e.Parent == "":
		for _, block := range e.Message.Content {
			switch block.Type {
			case "text":
				t.say(block.Text)
			case "tool_use":
				t.use(block.Name, string(block.Input))
			}
		}
	case e.Type == "result" && (e.IsError || e.Subtype != "success"):
		// A failed login has the subtype success, and is sent as a message of the agent's too.
		t.fail(cmp.Or(strings.Join(e.Errors, "\n"), e.Result, e.Subtype))
	case e.Type == "result":
		if e.Result != "" && e.Result != t.message.String() {
			t.say(e.Result)
		}
		t.Ended = true
	}
}
