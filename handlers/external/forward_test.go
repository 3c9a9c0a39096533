package external_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func (p project) waitFor(event string) {
	poll.WaitOn(p.t, func(poll.LogT) poll.Result {
		return poll.Compare(is.Contains(p.events(), event))
	}, poll.WithTimeout(time.Minute), poll.WithDelay(20*time.Millisecond))
}

func TestWhatPassesThrough(t *testing.T) {
	p := newProject(t, object{"own": faulty()})
	s := p.serve()
	answer := func(result string) object { return call("own", "answer", json.RawMessage(result)) }

	const arguments = `{"big":9007199254740993,"list":[1.5,null,"2"]}`
	request := call("own", "request", json.RawMessage(arguments))
	assert.Assert(t, is.Contains(s.Call("mcp__call", request).Text, arguments))
	assert.Equal(t, s.Call("mcp__call", call("own", "env", object{"name": "API_TOKEN"})).Text, "[redacted:API_TOKEN]")
	assert.Equal(t, s.Call("mcp__call", answer(`{"content":[],"structuredContent":{"a":"<b>","n":1}}`)).Text, `{"a":"<b>","n":1}`)
	for _, c := range []struct{ text, structured, want string }{
		{`2 rows`, `{"rows":[1,2]}`, `[{"text":"2 rows"},{"text":"{\"rows\":[1,2]}"}]`},
		{`{"b": 1.5, "a": "<"}`, `{"a":"<","b":1.5}`, `[{"type":"text"}]`},
		{`done`, `{"result":"done"}`, `[{"text":"done"}]`},
	} {
		content := `[{"type":"text","text":` + marshal(c.text) + `}]`
		both := answer(`{"content":` + content + `,"structuredContent":` + c.structured + `}`)
		blocks := s.Call("mcp__call", both).Raw.Content
		assert.NilError(t, mcptest.Contains(marshal(blocks), c.want))
		assert.Equal(t, len(blocks), strings.Count(c.want, "},{")+1)
	}
	pictured := s.Call("mcp__call", answer(`{"content":[{"type":"image","mimeType":"image/gif","data":"R0lGODlhAQA="}],
		"structuredContent":{"gif":"R0lGODlhAQA=","width":1}}`))
	assert.Equal(t, pictured.Text, `{"gif":"[the bytes of a block above]","width":1}`)
	assert.Equal(t, len(s.Call("mcp__call", answer(`{"content":[]}`)).Raw.Content), 0)

	link := `{"type":"resource_link","uri":"file:///none.png","name":"none"}`
	mixed := s.Call("mcp__call", answer(`{"content":[`+link+`,{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`))
	assert.NilError(t, mcptest.Contains(marshal(mixed.Raw.Content), `[`+link+`,{"text":"[3 bytes of audio were left out]"}]`))

	long := answer(`{"content":[{"type":"text","text":"` + strings.Repeat("é", 5000) + `"},{"type":"image","mimeType":"image/gif","data":"R0lGODlhAQA="}]}`)
	long["max_bytes"] = 1000
	cut := s.Call("mcp__call", long)
	assert.Assert(t, len(cut.Text) <= 1000 && strings.Contains(cut.Text, `é…{"truncated":{"omitted":{"text_bytes":`), cut.Text)
	assert.Equal(t, string(cut.Raw.Content[1].(*mcp.ImageContent).Data), "GIF89a\x01\x00")

	batch := s.Call("batch__run", object{"calls": []object{{"tool": "mcp__call", "arguments": request}, {"tool": "mcp__call", "arguments": long}}})
	assert.Assert(t, is.Contains(batch.Get("results.0.result.content.0.text"), arguments))
	assert.Assert(t, is.Contains(batch.Get("results.1.note"), "no image data"))
	assert.Assert(t, !strings.Contains(batch.Text+s.Stderr(), "R0lGOD"))
}

func TestForwardedImages(t *testing.T) {
	s := newProject(t, object{"own": faulty()}).serve()
	image := s.Call("mcp__call", call("own", "images", object{"sizes": []int{100_000}})).Raw.Content[0].(*mcp.ImageContent)
	assert.Equal(t, image.MIMEType, "image/png")
	assert.Equal(t, len(image.Data), 100_000)
	s.Fail(errcode.InputTooLarge, "mcp__call", call("own", "images", object{"sizes": []int{limit.Images / 2, limit.Images/2 + 1}}))
	text := s.Fail(errcode.NotAnImage, "mcp__call", call("own", "answer", json.RawMessage(`{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]}`))).Text
	assert.Assert(t, is.Contains(text, "has run"))
}

func TestDeathAndCancellation(t *testing.T) {
	p := newProject(t, object{"own": faulty()})
	s := p.serve()
	died := s.Fail(errcode.ServerFailed, "mcp__call", call("own", "die", nil))
	assert.Assert(t, is.Contains(died.Text, "exit code 3; its last words on stderr:\nout of cheese: [redacted:API_TOKEN]"))
	s.Call("mcp__list_servers", nil).Want(`{"servers":[{"state":"failed"}]}`)
	s.Call("project__status", nil).Want(`{"components":[{"id":"external","summary":"own failed"}]}`)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go s.Try(ctx, "mcp__call", call("own", "hang", nil))
	p.waitFor("hanging")
	cancel()
	p.waitFor("cancelled")
	s.Fail(errcode.InvalidArguments, "mcp__call", call("own", "refuse", nil))
	s.Call("mcp__call", call("own", "pid", nil))
	assert.Equal(t, p.events(), "started\nstarted\nhanging\ncancelled\n")
}

func TestOnlySilenceIsATimeOut(t *testing.T) {
	entry := faulty()
	entry["timeoutSeconds"] = 5
	p := newProject(t, object{"own": entry, "hung": entry})
	var heard atomic.Int64
	options := p.options("--toolsets", "external")
	options.Client = &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
		if req.Params.Total == 60 {
			heard.Add(1)
		}
	}}
	s := mcptest.StartWith(t, options)
	slow := make(chan string)
	go func() {
		result, err := s.Session.CallTool(t.Context(), &mcp.CallToolParams{
			Meta: mcp.Meta{"progressToken": "t"}, Name: "mcp__call", Arguments: call("own", "slow", object{"steps": 60}),
		})
		slow <- marshal([]any{result, err})
	}()
	first := s.Call("mcp__call", call("hung", "pid", nil)).Text
	s.Fail(errcode.Timeout, "mcp__call", call("hung", "hang", nil))
	assert.Assert(t, s.Call("mcp__call", call("hung", "pid", nil)).Text != first)
	assert.Assert(t, is.Contains(<-slow, `"text":"done"`))
	assert.Assert(t, heard.Load() > 0)
}

func TestPlugins(t *testing.T) {
	p := newProject(t, object{"todos": node("examples/plugin/todos.mjs"), "git": faulty(), "lost": object{"command": "no-such-program"}})
	mcptest.WriteFiles(t, p.dir, map[string]string{"a.cpp": "// TODO TODO FIXME\n"})
	const enabled, allowed = "--external-plugins-enabled", "--external-plugin-allowlist=todos,git,lost"
	for _, flags := range [][]string{{enabled}, {allowed}, {enabled, allowed, "--mode=workspace"}, {enabled, "--external-plugin-allowlist=lost"}} {
		mcptest.StartWith(t, p.options(flags...)).Fail(errcode.UnknownTool, "git__pid", nil)
	}
	s := mcptest.StartWith(t, p.options(enabled, allowed))
	_, err := s.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "server_status"})
	assert.NilError(t, err)
	assert.Equal(t, p.events(), "")

	assert.Equal(t, s.Call("todos__count", nil).Text, "a.cpp: 2")
	listed := map[string]*mcp.Tool{}
	for tool, err := range s.Session.Tools(t.Context(), nil) {
		assert.NilError(t, err)
		listed[tool.Name] = tool
	}
	assert.Assert(t, !listed["todos__count"].Annotations.ReadOnlyHint && listed["todos__count"].OutputSchema == nil)
	assert.Assert(t, listed["git__status"].OutputSchema != nil && listed["git__run"] == nil && listed["mcp__call"] == nil)
	s.Fail(errcode.ToolDisabled, "git__run", nil)
	s.Fail(mcptest.Forwarded, "todos__count", `{"marker":""}`)
	assert.Assert(t, is.Contains(s.Call("git__request", `{"n":7}`).Text, `"arguments":{"n":7}`))
	s.Call("batch__run", `{"calls":[{"tool":"todos__count","arguments":{"marker":"FIXME"}}]}`).Want(`{"results":[{"result":{"content":[{"text":"a.cpp: 1"}]}}]}`)
	assert.Assert(t, is.Contains(s.Stderr(), "a plugin is left out"))
}
