package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
)

const (
	externalCapability = "mcp.external"
	forwardingTool     = "mcp__call"
	// writePhase marks the BeforeTool event that names the files which an edit is about to write.
	writePhase = "write"
)

// payload is what a hook is told, and what matchers look at. It never holds
// the content of a file, a prompt, or an external tool's arguments.
type payload struct {
	Event Event  `json:"event"`
	Tool  string `json:"tool,omitzero"`
	// Path is the path argument, and Paths every path of the call.
	Path    string   `json:"path,omitzero"`
	Paths   []string `json:"paths,omitzero"`
	Command string   `json:"command,omitzero"`

	Capability     string `json:"capability,omitzero"`
	ExternalServer string `json:"externalServer,omitzero"`
	ExternalTool   string `json:"externalTool,omitzero"`
	Phase          string `json:"phase,omitzero"`

	Mode         string `json:"mode,omitzero"`
	SourceRoot   string `json:"sourceRoot,omitzero"`
	Branch       string `json:"branch,omitzero"`
	TargetBranch string `json:"targetBranch,omitzero"`

	CommitMessage  string `json:"commitMessage,omitzero"`
	CommitSHA      string `json:"commitSha,omitzero"`
	MergedSHA      string `json:"mergedSha,omitzero"`
	Committed      *bool  `json:"committed,omitzero"`
	CleanupWarning string `json:"cleanupWarning,omitzero"`

	Subagent

	// ErrorType is an error's code, or "failed" for a result with that status.
	ErrorType string `json:"errorType,omitzero"`
	Truncated bool   `json:"truncated,omitzero"`

	// folders are those of Paths that a pattern such as ^vendor/ is to match with a slash added.
	folders []string
}

func (p payload) at(event Event) payload {
	p.Event = event
	return p
}

func (p payload) encode() []byte {
	data, _ := bound.Marshal(p)
	return data
}

// variable returns the payload within what a system allows a variable.
func (p payload) variable() string {
	if data := p.encode(); len(data) <= limit.HookPayload {
		return string(data)
	}
	return string(payload{Event: p.Event, Tool: p.Tool, ErrorType: p.ErrorType, Truncated: true}.encode())
}

// describe takes a call's checked arguments.
func (h *Hooks) describe(called string, values args.Values) payload {
	text := func(name string) string { return strings.Join(args.Texts(values[name]), " ") }
	p := payload{Tool: called, Command: cmp.Or(text("shell_command"), text("command"))}
	switch server, name, _ := strings.Cut(called, "__"); {
	case called == "git__run":
		p.Command = "git " + text("args")
	case server == "mcp":
		p.Capability, p.ExternalServer, p.ExternalTool = externalCapability, text("server"), text("tool")
	case h.opts.Catalog.Spec(called) == nil:
		// A plugin's arguments are its own, whatever their names.
		return payload{Tool: called, Capability: externalCapability, ExternalServer: server, ExternalTool: name}
	}
	if spec := h.opts.Catalog.Spec(called); spec != nil {
		for _, name := range spec.Paths(values) {
			spellings := h.spellings(name)
			p.Paths = append(p.Paths, spellings...)
			if h.isFolder(name) {
				p.folders = append(p.folders, spellings...)
			}
		}
	}
	slices.Sort(p.Paths)
	p.Paths = slices.Compact(p.Paths)
	if name := text("path"); name != "" {
		p.Path = h.spellings(name)[0]
	}
	return p
}

// spellings returns a path as the workspace names it, and then what its links
// lead to, so that a matcher holds however the caller wrote it.
func (h *Hooks) spellings(name string) []string {
	rel, err := h.opts.Folder.Resolve(name)
	if err != nil {
		return []string{name}
	}
	rel = h.named(rel)
	if resolved, err := filepath.EvalSymlinks(h.opts.FS.Abs(rel)); err == nil {
		if target, inside := h.opts.FS.Rel(resolved); inside {
			return []string{h.fromTop(rel), h.fromTop(target)}
		}
	}
	return []string{h.fromTop(rel)}
}

func (h *Hooks) isFolder(name string) bool {
	rel, err := h.opts.Folder.Resolve(name)
	if err != nil {
		return false
	}
	info, err := os.Stat(h.opts.Folder.Abs(rel))
	return err == nil && info.IsDir()
}

// named turns a rel of Folder into one of FS.
func (h *Hooks) named(rel string) string {
	if name, inside := h.opts.FS.Rel(h.opts.Folder.Abs(rel)); inside {
		return name
	}
	return rel
}
