package serve

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/media"
	"forgemcp.example/forgemcp/runtime/tool"
)

// addTool makes a tool known to the SDK, at its first call. The SDK parses each schema that it is given, so it gets a
// placeholder, and a server that has only listed its tools has given it none.
func (s *Server) addTool(name string) {
	s.addedMu.Lock()
	defer s.addedMu.Unlock()
	if !s.added[name] {
		s.added[name] = true
		s.sdk.AddTool(&mcp.Tool{Name: name, InputSchema: &jsonschema.Schema{Type: "object"}}, s.callTool)
	}
}

// publish fills in the answer to tools/list.
func (s *Server) publish(list *mcp.ListToolsResult, client host, apps bool) {
	specs := s.tools.Surface.Specs()
	for _, plugin := range s.tools.Plugins() {
		specs = append(specs, plugin.Spec)
	}
	slices.SortFunc(specs, func(a, b *tool.Spec) int { return strings.Compare(a.Name, b.Name) })
	list.Tools, list.NextCursor = make([]*mcp.Tool, len(specs)), ""
	for i, spec := range specs {
		effect := s.tools.Surface.Effect(spec)
		list.Tools[i] = &mcp.Tool{
			Name:        spec.Name,
			Title:       spec.Title,
			Description: spec.Description,
			InputSchema: client.withItsBudget(spec, s.tools.Surface.InputSchema(spec)),
			Meta:        mcp.Meta{},
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint:    effect == tool.Read,
				IdempotentHint:  effect == tool.Read,
				DestructiveHint: new(s.tools.Surface.Destructive(spec)),
				// The project's own code can do anything.
				OpenWorldHint: new(effect == tool.Execute),
			},
		}
		if !spec.Content {
			list.Tools[i].OutputSchema = s.outputSchema(spec)
		}
		if spec.Compact {
			// Claude Code otherwise shows the model only a tool's name, until it searches.
			list.Tools[i].Meta["anthropic/alwaysLoad"] = true
		}
		if apps && spec.App != "" {
			list.Tools[i].Meta["ui"] = map[string]any{"resourceUri": spec.App, "visibility": []string{"model", "app"}}
		}
	}
}

func (s *Server) outputSchema(spec *tool.Spec) json.RawMessage {
	schema := []byte(spec.OutputSchema)
	var parts struct{ Properties json.RawMessage }
	// Another workspace may have hooks, even if this one has none.
	if s.tools.Hooks == nil && s.tools.Router == nil || json.Unmarshal(schema, &parts) != nil {
		return schema
	}
	return bound.Set(schema, "properties", json.RawMessage(bound.Set(parts.Properties, "hooks", json.RawMessage(s.hooksSchema))))
}

func (s *Server) callTool(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	ctx, stopProgress := withProgress(ctx, req)
	defer stopProgress()
	ctx, flushLogs := s.logs.forRequest(ctx, req)
	defer flushLogs()

	client := s.hostOf(req.ClientInfo())
	whole, failure := s.tools.Run(s.tools.WithHost(ctx, client.Host), req.Params.Name, s.asker.withAnswer(req))
	if failure != nil && failure.Code == errcode.ApprovalRequired {
		if question := s.asker.ask(ctx, req, failure); question != nil {
			return question, nil
		}
	}
	if failure != nil {
		return errorResult(failure, client), nil
	}
	if content, ok := whole.Content(); ok {
		return contentResult(content), nil
	}
	result := whole.Fit(limit.MaxBudget)
	// Some hosts show the model only the text, and some only the structure.
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(result)}},
		StructuredContent: json.RawMessage(result),
	}, nil
}

func contentResult(content media.Content) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: content.IsError, Content: make([]mcp.Content, len(content.Blocks))}
	for i, block := range content.Blocks {
		switch block.Type {
		case media.ImageType:
			result.Content[i] = &mcp.ImageContent{MIMEType: block.MIMEType, Data: block.Data}
		case media.LinkType:
			result.Content[i] = &mcp.ResourceLink{URI: block.URI, Name: block.Name, Description: block.Description, MIMEType: block.MIMEType}
		default:
			result.Content[i] = &mcp.TextContent{Text: block.Text}
		}
	}
	return result
}

// errorResult has no structured content, which clients would check against the
// schema of a success.
func errorResult(failure *fault.Error, client host) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: failure.Prose()}}}
	if !client.showsMeta {
		result.Meta = mcp.Meta{fault.MetaKey: failure}
	}
	return result
}
