package mcptest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"forgemcp.example/forgemcp/gen/errcode"
)

// Forwarded is the Code of an error that another server gave, which has none of ours.
const Forwarded errcode.Code = "forwarded"

// Answer is a tool's result or error.
type Answer struct {
	// Text is the result's JSON, or the error's prose.
	Text string
	// Code is empty for a result.
	Code errcode.Code
	Raw  *mcp.CallToolResult

	t testing.TB
	// schema is the output schema that the tool publishes, if it has one.
	schema any
}

// Call calls a tool, which must give a result, and waits for its job to end
// unless the arguments have wait_seconds. They are a string of JSON, a value to
// be marshalled, or nil.
func (s *Server) Call(tool string, arguments any) Answer {
	s.t.Helper()
	return s.Fail("", tool, arguments)
}

// Fail calls a tool, which must give an error with the code.
func (s *Server) Fail(code errcode.Code, tool string, arguments any) Answer {
	s.t.Helper()
	answer, err := s.expect(code, tool, arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer
}

func (s *Server) expect(code errcode.Code, tool string, arguments any) (Answer, error) {
	answer, err := s.Try(context.Background(), tool, arguments)
	sent, _ := json.Marshal(arguments)
	for err == nil && !strings.Contains(string(sent), "wait_seconds") && answer.Get("status") == "running" && answer.Get("job_id") != nil {
		answer, err = s.Try(context.Background(), tool, map[string]any{"job_id": answer.Get("job_id")})
	}
	if err == nil && answer.Code != code {
		err = fmt.Errorf("%s: wanted the error code %q, got: %s", tool, code, answer.Text)
	}
	return answer, err
}

// Try makes one call. Its error is a protocol failure or a breach of the
// contract; a tool's own error is an Answer. It is safe for concurrent use.
func (s *Server) Try(ctx context.Context, tool string, arguments any) (Answer, error) {
	if text, ok := arguments.(string); ok {
		arguments = json.RawMessage(text)
	}
	result, err := s.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return Answer{}, fmt.Errorf("%s: %w\n%s", tool, err, s.Stderr())
	}
	answer := Answer{Raw: result, t: s.t}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer.Text += text.Text
		}
	}
	if result.IsError && result.Meta["forgemcp/error"] == nil {
		answer.Code = Forwarded
	} else if result.IsError {
		answer.Code, err = checkError(result, answer.Text)
	} else if err = s.checkResult(ctx, tool, result, answer.Text); err == nil && answer.succeeded() {
		NoteSuccess(tool)
	}
	answer.schema = s.schemas.published(tool)
	if err != nil {
		err = fmt.Errorf("%s breaks the contract: %w\n%s", tool, err, answer.Text)
	}
	return answer, err
}

// succeeded reports whether a result is that of work which has ended, and has not failed.
func (a Answer) succeeded() bool {
	status := a.Get("status")
	return status != "running" && status != "failed"
}

func checkError(result *mcp.CallToolResult, text string) (errcode.Code, error) {
	meta, _ := result.Meta["forgemcp/error"].(map[string]any)
	code := errcode.Code(fmt.Sprint(meta["code"]))
	switch {
	case result.StructuredContent != nil:
		return code, errors.New("an error has structured content")
	case errcode.Hint(code) == "" || meta["hint"] == "":
		return code, errors.New("an error has no known code, or no hint")
	case text != fmt.Sprintf("%s: %s\nhint: %s", code, meta["message"], meta["hint"]):
		return code, errors.New("an error's text and _meta differ")
	}
	return code, nil
}

func (s *Server) checkResult(ctx context.Context, tool string, result *mcp.CallToolResult, text string) error {
	schema, err := s.schemas.of(ctx, s.Session, tool)
	if schema == nil {
		if err == nil && result.StructuredContent != nil {
			err = errors.New("a tool without an output schema has structured content")
		}
		return err
	}
	var fromText any
	if json.Unmarshal([]byte(text), &fromText) != nil || !reflect.DeepEqual(fromText, roundTrip(result.StructuredContent)) {
		return errors.New("the text and the structured content differ")
	}
	return schema.Validate(fromText)
}

func roundTrip(value any) (plain any) {
	data, _ := json.Marshal(value)
	json.Unmarshal(data, &plain)
	return plain
}

// schemas holds the output schemas that the server publishes.
type schemas struct {
	mu       sync.Mutex
	listed   map[string]any
	compiled map[string]*jsonschema.Schema
}

// published returns a tool's schema as JSON values, once of has been called.
func (c *schemas) published(tool string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listed[tool]
}

// of returns nil for a tool that publishes none.
func (c *schemas) of(ctx context.Context, session *mcp.ClientSession, tool string) (_ *jsonschema.Schema, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listed == nil {
		listed := map[string]any{}
		for t, err := range session.Tools(context.WithoutCancel(ctx), nil) {
			if err != nil {
				return nil, err
			}
			listed[t.Name] = t.OutputSchema
		}
		c.listed, c.compiled = listed, map[string]*jsonschema.Schema{}
	}
	if c.compiled[tool] == nil && c.listed[tool] != nil {
		c.compiled[tool], err = CompileSchema(c.listed[tool])
	}
	return c.compiled[tool], err
}

// CompileSchema gives a schema to a validator that shares no code with the server.
func CompileSchema(schema any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:schema", roundTrip(schema)); err != nil {
		return nil, err
	}
	return compiler.Compile("urn:schema")
}
