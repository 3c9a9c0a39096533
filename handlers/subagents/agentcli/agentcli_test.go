package agentcli

import (
	"io"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/limit"
)

type outcome struct {
	Session, Answer, Failure string
	Ended                    bool
	Refused                  []string
}

// The events have the form of the real agents', less the members that are not read.
var streams = []struct {
	name, provider, output string
	want                   outcome
}{
	{"a message before a tool call is not the answer", "codex", `
{"type":"thread.started","thread_id":"t-1"}
{"type":"item.completed","item":{"type":"error","message":"Model metadata not found."}}
{"type":"item.completed","item":{"type":"agent_message","text":"I will look."}}
{"type":"item.completed","item":{"type":"command_execution","command":"rm a","status":"declined"}}
{"type":"turn.completed"}`,
		outcome{Session: "t-1", Ended: true, Refused: []string{"command_execution"}}},
	{"it goes on after reconnecting", "codex", `
{"type":"thread.started","thread_id":"--last"}
{"type":"error","message":"Reconnecting..."}
{"type":"item.completed","item":{"type":"agent_message","text":"done"}}
{"type":"turn.completed"}`,
		outcome{Answer: "done", Ended: true}},
	{"a failed turn", "codex", `{"type":"turn.failed","error":{"message":"quota"}}`, outcome{Failure: "quota"}},
	{"a denial", "claude", `
{"type":"system","subtype":"permission_denied","message":"text where others have an object","session_id":"s"}
{"type":"assistant","message":{"content":[{"type":"text","text":"done"}]},"parent_tool_use_id":null}
{"type":"assistant","message":{"content":[{"type":"text","text":"inner"}]},"parent_tool_use_id":"t"}
{"type":"result","subtype":"success","result":"done","permission_denials":[{"tool_name":"Write"},{"tool_name":"Write"}]}`,
		outcome{Session: "s", Answer: "done", Ended: true, Refused: []string{"Write"}}},
	{"no login", "claude", `{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}`,
		outcome{Failure: "Not logged in"}},
	{"pieces", "gemini", `
{"type":"init","session_id":"s"}
{"type":"message","role":"user","content":"the prompt"}
{"type":"message","role":"assistant","content":"I will write.","delta":true}
{"type":"tool_use","tool_name":"write_file","tool_id":"1"}
{"type":"tool_result","tool_id":"1","status":"error","error":{"type":"tool_not_registered"}}
{"type":"message","role":"assistant","content":"do","delta":true}
{"type":"message","role":"assistant","content":"ne","delta":true}
{"type":"result","status":"success"}`,
		outcome{Session: "s", Answer: "done", Ended: true, Refused: []string{"write_file"}}},
	{"it gives up", "gemini", `
{"type":"error","severity":"warning","message":"Loop detected"}
{"type":"result","status":"success"}`,
		outcome{Failure: "Loop detected"}},
	{"it stops at a permission", "opencode", `
{"type":"tool_use","sessionID":"ses_1","part":{"tool":"write","state":{"error":"No permission to use this specific tool call."}}}
{"type":"step_finish","part":{"reason":"tool-calls"}}`,
		outcome{Session: "ses_1", Refused: []string{"write"}}},
	{"a cut answer", "opencode", `
{"type":"text","part":{"text":"The cause is"}}
{"type":"step_finish","part":{"reason":"length"}}`,
		outcome{Answer: "The cause is", Failure: "its model stopped for the reason length"}},
}

func read(p Provider, output string, log io.Writer) outcome {
	turn := p.NewTurn(log)
	for line := range strings.SplitSeq(output, "\n") {
		turn.Read([]byte(line))
	}
	return outcome{turn.Session, turn.Answer(), turn.Failure, turn.Ended, turn.Refused}
}

func TestStreams(t *testing.T) {
	for _, s := range streams {
		t.Run(s.provider+": "+s.name, func(t *testing.T) {
			p, _ := Find(s.provider)
			var log strings.Builder
			assert.DeepEqual(t, read(p, s.output, &log), s.want)
			assert.Assert(t, !strings.Contains(log.String(), "the prompt"))
			assert.Assert(t, s.want.Answer == "" || strings.Count(log.String(), s.want.Answer+"\n") == 1, log.String())
		})
	}
}

func TestLineThatWasCutLeavesNoEarlierMessageAsTheAnswer(t *testing.T) {
	const start = `{"type":"item.completed","item":{"type":"agent_message","text":"`
	got := read(codex, start+`early"}}`+"\n"+start+strings.Repeat("x", limit.SubagentEvent), io.Discard)
	assert.DeepEqual(t, got, outcome{Failure: "it printed a line of more than 8 MiB"})
}

func FuzzTurn(f *testing.F) {
	for _, s := range streams {
		f.Add(s.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, p := range Providers {
			got := read(p, output, io.Discard)
			assert.Assert(t, !strings.HasPrefix(got.Session, "-") && !strings.ContainsAny(got.Session, " \n\x00"))
			// Whatever came before, an error at the end is never a good end.
			errors := `{"type":"error"}` + "\n" + `{"type":"result","is_error":true}`
			assert.Assert(t, !read(p, output+"\n"+errors, io.Discard).Ended)
		}
	})
}
