package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// Event is when a hook runs.
type Event string

// The events.
const (
	WorkspaceOpen    Event = "WorkspaceOpen"
	BeforeTool       Event = "BeforeTool"
	AfterTool        Event = "AfterTool"
	AfterToolFailure Event = "AfterToolFailure"
	AfterFileChange  Event = "AfterFileChange"
	BeforeForward    Event = "ExternalMcpBeforeForward"
	AfterForward     Event = "ExternalMcpAfterForward"

	BeforeWorktreeClose Event = "BeforeWorktreeClose"
	AfterWorktreeClose  Event = "AfterWorktreeClose"

	SubagentStart Event = "SubagentStart"
	SubagentStop  Event = "SubagentStop"
)

var (
	blockingEvents = []Event{BeforeTool, BeforeForward, AfterForward, BeforeWorktreeClose}
	otherEvents    = []Event{
		WorkspaceOpen, AfterTool, AfterToolFailure, AfterFileChange, AfterWorktreeClose, SubagentStart, SubagentStop,
	}
)

// Blocks reports whether a hook that does not pass makes the call fail.
func (e Event) Blocks() bool { return slices.Contains(blockingEvents, e) }

// Rule is one hook file.
type Rule struct {
	Name, Scope string
	// Event is empty if the file is too broken to tell.
	Event   Event
	Command string
	Timeout time.Duration
	Report  bool
	Matcher Matcher

	// Problem says why the rule cannot be run, if it cannot.
	Problem string
	// Untrusted is set when the problem is a lack of trust.
	Untrusted bool
	// binding is false for a file that no person ever accepted, which cannot block.
	binding bool
}

// Matcher narrows a rule. All the conditions that it has must hold.
type Matcher struct {
	// Tool may have the wildcards of path.Match.
	Tool string

	command, path                            *regexp.Regexp
	workspaceMode, provider                  string
	capability, externalServer, externalTool string
}

// parseRule keeps what it can understand of a broken file, so that a blocking
// rule still blocks. A condition that it cannot understand is left out, and
// the rule then covers more calls, never fewer.
func parseRule(content []byte) Rule {
	r := Rule{Timeout: limit.HookTimeout, Report: true}
	document, err := textpos.Decode(content)
	if err != nil {
		r.Problem = "it is not text"
		return r
	}
	if err := r.read([]byte(document.Text)); err != nil {
		r.Problem = err.Error()
	}
	if r.Event == "" {
		r.Event = blockingEventIn(document.Text)
	}
	return r
}

func blockingEventIn(text string) Event {
	text = strings.ToLower(text)
	for _, e := range blockingEvents {
		if strings.Contains(text, strings.ToLower(string(e))) {
			return e
		}
	}
	return ""
}

func (r *Rule) read(text []byte) error {
	var event Event
	var matcher jsontext.Value
	seconds := r.Timeout.Seconds()
	problem := readObject(text, "the file", map[string]any{
		"event": &event, "command": &r.Command, "matcher": &matcher, "timeoutSeconds": &seconds, "report": &r.Report,
	})
	if matcher != nil {
		problem = cmp.Or(problem, r.Matcher.read(matcher))
	}
	events := slices.Concat(blockingEvents, otherEvents)
	if !slices.Contains(events, event) {
		return cmp.Or(problem, fmt.Errorf("the event %.60q is none of %v", event, events))
	}
	r.Event = event
	switch longest := limit.LongestHookTimeout.Seconds(); {
	case problem != nil:
		return problem
	case strings.TrimSpace(r.Command) == "":
		return errors.New("it has no command")
	case seconds < 1 || seconds > longest:
		return fmt.Errorf("timeoutSeconds must be from 1 to %v", longest)
	}
	r.Timeout = time.Duration(seconds * float64(time.Second))
	return nil
}

func (m *Matcher) read(text []byte) error {
	var command, file string
	problem := readObject(text, "matcher", map[string]any{
		"tool": &m.Tool, "commandRegex": &command, "pathRegex": &file, "workspaceMode": &m.workspaceMode,
		"capability": &m.capability, "externalServer": &m.externalServer, "externalTool": &m.externalTool,
		"provider": &m.provider,
	})
	compile := func(key, pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			problem = cmp.Or(problem, fmt.Errorf("%s: %.200s", key, err))
		}
		return compiled
	}
	m.command, m.path = compile("commandRegex", command), compile("pathRegex", file)
	if _, err := path.Match(m.Tool, ""); err != nil {
		m.Tool, problem = "", cmp.Or(problem, errors.New("tool is neither a name nor a pattern with *"))
	}
	if m.Tool == "capability" { // ForgeRelay's tool for external servers
		m.Tool, m.capability = "", cmp.Or(m.capability, externalCapability)
	}
	return problem
}

// readObject fills in every target that it can, and returns the first fault.
func readObject(text []byte, what string, targets map[string]any) (problem error) {
	var members map[string]jsontext.Value
	err := json.Unmarshal(text, &members)
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := strings.Count(string(text[:min(int(e.ByteOffset), len(text))]), "\n") + 1
		return fmt.Errorf("it is not JSON: line %d: %w", line, e.Err)
	} else if err != nil {
		return fmt.Errorf("%s must be a JSON object", what)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch target, known := targets[key]; {
		case !known:
			keys := strings.Join(slices.Sorted(maps.Keys(targets)), ", ")
			problem = cmp.Or(problem, fmt.Errorf("%s has the unknown key %.60q; it takes %s", what, key, keys))
		case members[key].Kind() == 'n':
		case json.Unmarshal(members[key], target) != nil:
			problem = cmp.Or(problem, fmt.Errorf("%s has a value of the wrong type", key))
		}
	}
	return problem
}

// MatchesTool reports whether the matcher's tool, if it has one, fits the name.
func (m Matcher) MatchesTool(name string) bool {
	matched, _ := path.Match(m.Tool, name)
	return m.Tool == "" || matched
}

func (m Matcher) matches(p payload, workspaceMode string) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return m.MatchesTool(p.Tool) && is(m.workspaceMode, workspaceMode) && is(m.provider, p.Provider) &&
		is(m.capability, p.Capability) && is(m.externalServer, p.ExternalServer) && is(m.externalTool, p.ExternalTool) &&
		(m.command == nil || p.Command != "" && m.command.MatchString(p.Command)) &&
		(m.path == nil || slices.ContainsFunc(p.Paths, m.path.MatchString) ||
			slices.ContainsFunc(p.folders, func(folder string) bool { return m.path.MatchString(folder + "/") }))
}

// writesIn returns the files about to be written that the matcher covers.
func (m Matcher) writesIn(p payload) []string {
	if p.Phase != writePhase {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Paths), func(name string) bool {
		return m.path != nil && !m.path.MatchString(name)
	})
}
