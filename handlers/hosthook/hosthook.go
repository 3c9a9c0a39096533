// Package hosthook answers the hooks that an agent host runs around its own tools. After an edit
// it gives the errors that the edit brought, and after a build the causes in place of the log.
//
// It never gives a host a decision, and never rewrites a command: the host would then match the
// user's rules of what is allowed and denied against other words than the model's.
package hosthook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
)

// Hook is what the hooks of one workspace work with.
type Hook struct {
	// Dir holds the logs, and the errors that files had before an edit.
	Dir string
	// LogCommand is the command line behind which "new" calls NewLog, and "show" calls ShowLog.
	LogCommand []string
	// ShellFile is the script that Claude Code runs before each command of the session, if it names one.
	ShellFile string
	// Diagnose returns the diagnostics of a file as it is on disk.
	Diagnose func(ctx context.Context, path string) (api.ClangdDiagnosticsOutput, error)
	// Condense returns the short form of a build's log, and whether that names a cause of failure.
	// It copies the log to kept. Neither the copy nor the short form holds a secret.
	// The short form is empty for a build of another project.
	Condense func(ctx context.Context, b Build, log io.Reader, kept io.Writer) (text string, explained bool, err error)
}

// A Build is a command of the host's that has ended.
type Build struct {
	// Command is the program and its arguments, or those of several programs one after another.
	Command  []string
	Dir      string
	ExitCode int
	// Log is the file in which its output is kept.
	Log string
}

// event has the members that the hosts' events share.
type event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	Tool       string `json:"tool_name"`
	CallID     string `json:"tool_use_id"`
	Input      struct {
		File string `json:"file_path"`
		// Command is a shell command, or for apply_patch the patch.
		Command string `json:"command"`
		Dir     string `json:"dir_path"`
	} `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
}

type object = map[string]any

// hosts has, by name, the function that answers a host's event. A nil answer is silence.
var hosts = map[string]func(Hook, context.Context, event) (object, error){
	"claude-code": Hook.claudeCode,
	"codex":       Hook.codex,
	"gemini":      Hook.gemini,
	"opencode":    Hook.opencode,
}

// Hosts returns the names that Answer takes.
func Hosts() []string { return slices.Sorted(maps.Keys(hosts)) }

// Answer reads one event of a host, and writes the answer if there is anything to say.
func (h Hook) Answer(ctx context.Context, host string, in io.Reader, out io.Writer) error {
	answerEvent := hosts[host]
	if answerEvent == nil {
		return fmt.Errorf("%q is none of the hosts %v", host, Hosts())
	}
	var e event
	if err := json.NewDecoder(io.LimitReader(in, limit.HostHookEvent)).Decode(&e); err != nil {
		return fmt.Errorf("reading the host's event: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, limit.HostHookTime)
	defer cancel()
	answer, err := answerEvent(h, ctx, e)
	if answer == nil {
		return err
	}
	return json.NewEncoder(out).Encode(answer)
}
