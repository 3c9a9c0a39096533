package external

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/mcpcontent"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/media"
)

// Call implements mcp__call.
func (h *Handler) Call(ctx context.Context, in api.MCPCallInput) (media.Content, error) {
	return h.forward(ctx, in.Server, in.Tool, in.Arguments)
}

func (h *Handler) forward(ctx context.Context, server, tool string, arguments []byte) (media.Content, error) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	var result *mcp.CallToolResult
	err := h.use(ctx, server, func(ctx context.Context, l *link) error {
		if err := l.advertised(ctx, tool); err != nil {
			return err
		}
		sent, err := h.transformArguments(ctx, server, tool, arguments)
		if err != nil {
			return fault.From(err)
		}
		result, err = l.callTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: sent})
		return err
	})
	if err != nil {
		return media.Content{}, err
	}
	var content media.Content
	if result, err = h.transformResult(ctx, server, tool, result); err == nil {
		content, err = mcpcontent.Of(result)
	}
	if err != nil {
		withheld := fault.From(err)
		return media.Content{}, withheld.WithHint("%s has run, and only its result is withheld; %s", tool, withheld.Hint)
	}
	return content, nil
}

func isObject(data []byte) bool {
	return json.Valid(data) && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
}

func badTransform(what string) error {
	return fault.New(errcode.ToolFailed, "a transform hook returned %s", what).WithHint("a person must correct the hook")
}

func (h *Handler) transformArguments(ctx context.Context, server, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if h.opts.Transformer == nil {
		return arguments, nil
	}
	arguments, err := h.opts.Transformer.BeforeForward(ctx, server, tool, arguments)
	if err == nil && !isObject(arguments) {
		err = badTransform("arguments that are not an object")
	}
	return arguments, err
}

func (h *Handler) transformResult(ctx context.Context, server, tool string, result *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	if h.opts.Transformer == nil {
		return result, nil
	}
	if result.Content == nil {
		result.Content = []mcp.Content{}
	}
	data, err := json.Marshal(result)
	if err == nil {
		data, err = h.opts.Transformer.AfterForward(ctx, server, tool, data)
	}
	if err != nil {
		return nil, err
	}
	var changed mcp.CallToolResult
	var members struct{ Content []json.RawMessage }
	if json.Unmarshal(data, &members) != nil || members.Content == nil || json.Unmarshal(data, &changed) != nil {
		return nil, badTransform("something that is not an MCP tool result")
	}
	// What a hook took out of the text must not come back in the copy that it left alone.
	isCopy := mcpcontent.Repeats(result) && reflect.DeepEqual(changed.StructuredContent, result.StructuredContent)
	if isCopy && len(changed.Content) > 0 {
		changed.StructuredContent = nil
	}
	return &changed, nil
}
