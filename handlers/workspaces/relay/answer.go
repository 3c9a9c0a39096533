package relay

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/mcpcontent"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/media"
)

var validCode = lazy.Regexp(`^[a-z][a-z0-9_]{0,63}$`)

// JSON calls a tool, and returns its result as a compact JSON object.
func (s *Server) JSON(ctx context.Context, tool string, arguments args.Values) ([]byte, error) {
	result, err := s.answer(ctx, tool, arguments)
	if err != nil {
		return nil, err
	}
	// The text has the members in their order, the cause first.
	if len(result.Content) == 1 && !result.IsError {
		if text, isText := result.Content[0].(*mcp.TextContent); isText {
			if data := jsontext.Value(text.Text); data.IsValid() && data.Compact() == nil && data.Kind() == '{' {
				return data, nil
			}
		}
	}
	return nil, s.unlike(tool)
}

// Ask is JSON, for a result that is read here.
func (s *Server) Ask(ctx context.Context, tool string, arguments args.Values, into any) error {
	data, err := s.JSON(ctx, tool, arguments)
	if err == nil && json.Unmarshal(data, into) != nil {
		return s.unlike(tool)
	}
	return err
}

// Status shows that the relay is a ForgeMCP that accepts the token.
func (s *Server) Status(ctx context.Context) (status api.ServerStatusOutput, err error) {
	err = s.Ask(ctx, "server_status", args.Values{}, &status)
	return status, err
}

// Content calls a tool that answers with content blocks. Images are checked again.
func (s *Server) Content(ctx context.Context, tool string, arguments args.Values) (media.Content, error) {
	result, err := s.answer(ctx, tool, arguments)
	if err != nil {
		return media.Content{}, err
	}
	return mcpcontent.Of(result)
}

// answer makes a call. The relay's own errors keep their codes, and say where they
// arose, since their hints speak of that machine's operator.
func (s *Server) answer(ctx context.Context, tool string, arguments args.Values) (*mcp.CallToolResult, error) {
	result, err := s.call(ctx, tool, arguments)
	if err != nil || result.Meta[fault.MetaKey] == nil {
		return result, err
	}
	var failure fault.Error
	data, _ := json.Marshal(result.Meta[fault.MetaKey])
	if json.Unmarshal(data, &failure) != nil || !validCode.Get().MatchString(string(failure.Code)) {
		return nil, s.unlike(tool)
	}
	failure.Message = "on the relay " + s.Alias + ": " + failure.Message
	switch failure.Code {
	case errcode.ApprovalRequired:
		failure.Hint += "; that command must be run on the relay's machine"
	case errcode.WorkspaceNotFound:
		// Its own hint has ids that mean other workspaces here.
		failure.Hint = fmt.Sprintf(`workspace__open with "relay":%q opens a folder there, and worktree__recover in %[1]s:default a worktree`, s.Alias)
	}
	return nil, &failure
}

func (s *Server) unlike(tool string) error {
	return fault.New(errcode.ToolFailed, "the relay %s did not answer %s as ForgeMCP does", s.Alias, tool).
		WithHint("the call may have run; ask the user to check the relay, with `forgemcp relay test`")
}
