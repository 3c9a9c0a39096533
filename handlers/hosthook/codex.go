package hosthook

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"os"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// codex replaces a command's result by answering continue: false, after which the turn still goes on.
// A model that calls its tools from a script gets the result as it was.
func (h Hook) codex(ctx context.Context, e event) (object, error) {
	if e.Tool != "Bash" {
		return h.aroundEdit(ctx, e, "PreToolUse", "PostToolUse")
	}
	if e.Name != "PostToolUse" || parseBuild(e.Input.Command).Command == nil {
		return nil, nil
	}
	command, err := codexCommandOf(e)
	if command.ExitCode == nil {
		return nil, err
	}
	if folder, err := url.Parse(command.Folder); err == nil && hostfs.Exists(folder.Path) {
		e.Input.Dir = folder.Path
	}
	text, err := h.afterCommand(ctx, e, command.Output, *command.ExitCode)
	if text == "" {
		return nil, err
	}
	return object{"continue": false, "stopReason": "ForgeMCP condensed the output.", "reason": text}, nil
}

// A codexCommand is the transcript's record of a command that has ended.
type codexCommand struct {
	ID       string `json:"id"`
	ExitCode *int   `json:"exit_code"`
	Folder   string `json:"cwd"` // a file URL
	Output   string `json:"aggregated_output"`
}

// codexCommandOf looks in the end of the transcript, because the event has no exit code and its output is cut.
// The transcript's format is not promised. If it has no such record, the result is left alone.
func codexCommandOf(e event) (codexCommand, error) {
	file, err := os.Open(e.Transcript)
	if err != nil {
		return codexCommand{}, err
	}
	defer file.Close()
	file.Seek(-limit.HostHookEvent, io.SeekEnd) // A shorter file is read from its start.
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, limit.HostHookEvent)
	for lines.Scan() {
		var record struct{ Payload struct{ Item codexCommand } }
		if !bytes.Contains(lines.Bytes(), []byte(e.CallID)) || json.Unmarshal(lines.Bytes(), &record) != nil {
			continue
		}
		if command := record.Payload.Item; command.ID == e.CallID && command.ExitCode != nil {
			return command, nil
		}
	}
	return codexCommand{}, lines.Err()
}
