package agentcli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A session's id becomes an argument of a later run.
var validSession = lazy.Regexp(`^[A-Za-z0-9][\w-]{0,127}$`)

// A Turn is what an agent did with one prompt, as far as its output has been read.
type Turn struct {
	// Session is the agent's own id of the conversation.
	Session string
	// Ended says that the agent itself reported a good end of its turn. An exit code of 0
	// does not: opencode also gives that when it stops at a permission that it lacks.
	Ended bool
	// Failure is the error that the agent reported last, unless it went on after that.
	Failure string
	// Refused names the tools that the agent's own settings did not let it use.
	Refused []string
	// ToolCalls counts the tools that it has tried.
	ToolCalls int

	provider Provider
	log      io.Writer
	// message is what the agent has said since its last tool call. unlogged is set until it is known to be whole.
	message  strings.Builder
	unlogged bool
	// toolNames has the calls that await a result, by id, for an agent whose results do not name their tool.
	toolNames map[string]string
}

// NewTurn returns a turn that writes a transcript to log. That has the agent's
// messages, tool calls and errors, but neither the prompt nor the tools' results.
func (p Provider) NewTurn(log io.Writer) *Turn {
	return &Turn{provider: p, log: log, toolNames: map[string]string{}}
}

// Read takes one line of the agent's stdout.
func (t *Turn) Read(line []byte) {
	switch {
	case json.Valid(line):
		t.provider.read(t, line)
	case len(line) >= limit.SubagentEvent:
		t.fail(fmt.Sprintf("it printed a line of more than %d MiB", limit.SubagentEvent>>20))
		t.message.Reset() // The line may have been its last message.
	case len(line) > 0:
		fmt.Fprintln(t.log, printed.Plain(line))
	}
}

// Answer returns the agent's last message, once all its output has been read.
func (t *Turn) Answer() string {
	t.flush()
	return strings.TrimSpace(t.message.String())
}

func (t *Turn) setSession(id string) {
	if t.Session == "" && validSession.Get().MatchString(id) {
		t.Session = id
	}
}

// say starts a message. Any earlier one was not the answer.
func (t *Turn) say(text string) {
	t.flush()
	t.message.Reset()
	t.sayMore(text)
}

// sayMore adds to the message, for an agent that sends it in pieces.
func (t *Turn) sayMore(text string) {
	if t.message.Len() < limit.SubagentEvent {
		t.message.WriteString(text)
	}
	t.unlogged, t.Failure = t.message.Len() > 0, ""
}

func (t *Turn) flush() {
	if t.unlogged {
		fmt.Fprintln(t.log, t.message.String())
	}
	t.unlogged = false
}

// use notes a tool call, with its arguments in any form.
func (t *Turn) use(tool, arguments string) {
	t.say("")
	t.ToolCalls++
	fmt.Fprintf(t.log, "> %s %s\n", tool, arguments)
}

func (t *Turn) refuse(tool string) {
	const most, longest = 20, 200
	if tool = bound.Text(tool, longest); !slices.Contains(t.Refused, tool) && len(t.Refused) < most {
		t.Refused = append(t.Refused, tool)
	}
	fmt.Fprintf(t.log, "! %s was not allowed\n", tool)
}

func (t *Turn) fail(reason string) {
	t.flush()
	t.Ended, t.Failure = false, reason
	fmt.Fprintln(t.log, "!", reason)
}

// decode fills in what it can: a member of another type, in an event of another kind, is skipped.
func decode(line []byte, event any) { _ = json.Unmarshal(line, event) }
