package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The demo's mistake.
const (
	demoFile     = "src/math.cpp"
	correctLine  = "return left + right;"
	misspeltLine = "return left + rihgt;"
)

// The demo's change, which no test covers.
const (
	unguardedLine = "  return n < 2 ?"
	guardedLine   = "  if (n < 0)\n    return 0;\n" + unguardedLine
)

// demo plays an agent that meets a broken project which was never configured.
// Each step must end as the story says, so the demo is also a check.
func (c checkout) demo() error {
	if err := c.install(c.demoNeeds()); err != nil {
		return err
	}
	fmt.Println("Building the server...")
	binary, err := c.build("./cmd/forgemcp")
	if err != nil {
		return err
	}
	project, err := c.example()
	if err != nil {
		return err
	}
	if err := c.in(project).commitAll(); err != nil {
		return err
	}
	if err := misspell(filepath.Join(project, demoFile)); err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: "1"}, nil)
	session, err := client.Connect(c.ctx, &mcp.CommandTransport{Command: c.server(binary, project)}, nil)
	if err != nil {
		return err
	}
	defer session.Close()

	fmt.Printf("It is running over stdio on a copy of examples/cpp-acceptance-project, with a typo in %s.\n", demoFile)
	for i, step := range []struct {
		story, tool, arguments string
		// shows is what the result must hold.
		shows string
	}{
		{"One call configures the project, builds it and gives the cause.", "cmake__build", "{}", misspeltLine},
		{"The line in the error is enough to make the fix.", "workspace__replace_text",
			fmt.Sprintf(`{"path": %q, "old_text": %q, "new_text": %q}`, demoFile, misspeltLine, correctLine), demoFile},
		{"One call rebuilds and runs the tests.", "cmake__ctest_run", "{}", `"status":"passed"`},
		{"A preset adds a test that crashes. One call finds the line, the stack and the null pointer.", "cmake__explain_failure",
			`{"test": "fixture_crash", "preset": "ninja-debug-negative-tests"}`, `"name":"pointer"`},
		{"Now a change: a guard against negative numbers.", "workspace__replace_text",
			fmt.Sprintf(`{"path": %q, "old_text": %q, "new_text": %q}`, demoFile, unguardedLine, guardedLine), demoFile},
		{"Back in the ordinary tree, the tests pass.", "project__test", `{"binary_dir": "build"}`, `"status":"passed"`},
		{"One call checks format, build, tests, lint and sanitizers, and finds that no test ran the new line.",
			"project__verify", "{}", `"uncovered":[{"path":"` + demoFile},
	} {
		fmt.Printf("\n%d. %s\n\n> %s %s\n", i+1, step.story, step.tool, step.arguments)
		result, err := c.callToEnd(session, step.tool, step.arguments)
		if err != nil {
			return err
		}
		var indented bytes.Buffer
		json.Indent(&indented, result, "", "  ")
		fmt.Printf("%s\n(%d bytes as sent)\n", &indented, len(result))
		if !bytes.Contains(result, []byte(step.shows)) {
			return fmt.Errorf("the result of %s should have shown %s", step.tool, step.shows)
		}
	}
	fmt.Println("\nTo use it on your own project: go install ./cmd/forgemcp, then run `forgemcp setup CLIENT` there.")
	return nil
}

func misspell(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.Replace(source, []byte(correctLine), []byte(misspeltLine), 1), 0o644)
}

// callToEnd returns a tool's JSON result, waiting again while its job runs.
func (c checkout) callToEnd(session *mcp.ClientSession, tool, arguments string) ([]byte, error) {
	for {
		result, err := session.CallTool(c.ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", tool, err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return nil, fmt.Errorf("%s: %s", tool, text)
		}
		fields, _ := result.StructuredContent.(map[string]any)
		if fields["status"] != "running" {
			return []byte(text), nil
		}
		arguments = fmt.Sprintf(`{"job_id": %q}`, fields["job_id"])
	}
}
