// Package agentcli knows the command lines of coding agents: the arguments of an
// unattended run, and the events that such a run prints, one JSON object to a line.
// Each agent is one file. All of them read their prompt from stdin.
package agentcli

import "slices"

// A Provider is one agent's command line. Its name is also that of its program.
type Provider struct {
	Name string
	// Thinks says whether it has a flag for Request.Thinking.
	Thinks bool
	// Args returns the arguments of a run.
	Args func(Request) []string
	// read adds what one line of its output says to the turn.
	read func(t *Turn, line []byte)
}

// Providers are the agents that can be run.
var Providers = []Provider{claude, codex, gemini, opencode}

// Find returns the provider with the name.
func Find(name string) (_ Provider, found bool) {
	if i := slices.IndexFunc(Providers, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return Providers[i], true
	}
	return Provider{}, false
}

// A Request is what varies between runs. Whatever is empty is left to the agent's own settings.
type Request struct {
	Model, Thinking string
	// Session is the agent's own id of a conversation to resume.
	Session string
	// Flags are the operator's.
	Flags []string
}

// option returns one argument that joins the flag and the value, so that no value
// can be taken for a flag. An empty value gives none.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag + "=" + value}
}
