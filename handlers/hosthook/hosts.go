package hosthook

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// claudeCode condenses through the session's shell, because that host lets a hook replace the
// output only of a command that succeeded.
func (h Hook) claudeCode(ctx context.Context, e event) (object, error) {
	if e.Name == "SessionStart" {
		return nil, h.addShellFunctions()
	}
	return h.aroundEdit(ctx, e, "PreToolUse", "PostToolUse")
}

// aroundEdit answers in the form that Claude Code, Codex and Gemini CLI share.
func (h Hook) aroundEdit(ctx context.Context, e event, before, after string) (object, error) {
	switch e.Name {
	case before:
		return nil, h.beforeEdit(ctx, e)
	case after:
		text, err := h.afterEdit(ctx, e)
		if text == "" {
			return nil, err
		}
		return object{"hookSpecificOutput": object{"hookEventName": e.Name, "additionalContext": text}}, nil
	}
	return nil, nil
}

// geminiResult matches the result of a command that ended by itself. Its groups are what precedes
// the output, the output, what follows it, and within that the exit code, which is left out if 0.
var geminiResult = lazy.Regexp(`(?s)\A((?:<untrusted_context>\n)?Output: )(.*?)` +
	`((?:\nExit Code: (\d+))?(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+(?:\n</untrusted_context>)?)\z`)

// gemini replaces a result by having the host read a file in its place. The only other way is to
// deny the result, which shows a good build as an error.
func (h Hook) gemini(ctx context.Context, e event) (object, error) {
	if e.Tool != "run_shell_command" {
		return h.aroundEdit(ctx, e, "BeforeTool", "AfterTool")
	}
	var response struct {
		LLMContent string
		Error      any
	}
	if err := json.Unmarshal(e.Response, &response); err != nil {
		return nil, err
	}
	parts := geminiResult.Get().FindStringSubmatch(response.LLMContent)
	chats := filepath.Dir(e.Transcript)
	if parts == nil || response.Error != nil || filepath.Base(chats) != "chats" {
		return nil, nil
	}
	output := parts[2]
	if strings.HasPrefix(output[strings.LastIndex(output, "\n")+1:], "Signal: ") {
		return nil, nil
	}
	exitCode, _ := strconv.Atoi(parts[4])
	// Outside the project, Gemini reads only its own folder for the project, which has the chats.
	h.Dir = filepath.Join(filepath.Dir(chats), "forgemcp")
	text, err := h.afterCommand(ctx, e, output, exitCode)
	if text == "" {
		return nil, err
	}
	result, err := h.store("result-*.txt", parts[1]+text+parts[3])
	if err != nil {
		return nil, err
	}
	read := object{"name": "read_file", "args": object{"file_path": result}}
	return object{"hookSpecificOutput": object{"hookEventName": e.Name, "tailToolCallRequest": read}}, nil
}

// opencode answers our own plugin for that host, cmd/dev/plugin/opencode.mjs.
func (h Hook) opencode(ctx context.Context, e event) (object, error) {
	if e.Name == "before" {
		return nil, h.beforeEdit(ctx, e)
	}
	if e.Tool != "bash" {
		text, err := h.afterEdit(ctx, e)
		if text == "" {
			return nil, err
		}
		return object{"context": text}, nil
	}
	var response struct {
		Output string
		Exit   *int   // nil if the command was ended
		Path   string // of the whole output, if opencode cut it
	}
	if err := json.Unmarshal(e.Response, &response); err != nil || response.Exit == nil {
		return nil, err
	}
	if response.Path != "" && parseBuild(e.Input.Command).Command != nil {
		whole, err := os.ReadFile(response.Path)
		if err != nil {
			return nil, err
		}
		response.Output = string(whole)
	}
	text, err := h.afterCommand(ctx, e, response.Output, *response.Exit)
	if text == "" {
		return nil, err
	}
	return object{"output": text}, nil
}
