package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/tool"
)

// A host is what is known of a client, with its default settings.
type host struct {
	tool.Host
	// showsMeta is set for a host that gives the model an error's _meta, which repeats its text.
	showsMeta bool
}

// hosts are keyed by the name that a client gives itself.
var hosts = map[string]host{
	// Its default time limit has been as short as a minute.
	"codex-mcp-client":      {Host: tool.Host{Budget: limit.CodexBudget}},
	"gemini-cli-mcp-client": {Host: tool.Host{TimeLimit: 10 * time.Minute}, showsMeta: true},
	// These two wait for as long as progress is reported.
	"claude-code": {Host: tool.Host{TimeLimit: 30 * time.Minute}},
	"opencode":    {Host: tool.Host{TimeLimit: 30 * time.Minute}},
}

func (s *Server) hostOf(client *mcp.Implementation) host {
	if client == nil {
		return host{}
	}
	known := hosts[client.Name]
	if !s.onStdio {
		known.TimeLimit = 0 // Over HTTP, hosts and tunnels have shorter limits of their own.
	}
	return known
}

// withItsBudget returns a tool's input schema with the default max_bytes that this host gets.
func (h host) withItsBudget(spec *tool.Spec, schema []byte) json.RawMessage {
	if h.Budget == 0 || h.Budget >= spec.Budget {
		return schema
	}
	const property = `"max_bytes":{"type":"integer","default":%d`
	return bytes.Replace(schema, fmt.Appendf(nil, property, spec.Budget), fmt.Appendf(nil, property, h.Budget), 1)
}
