package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Server says how the server is started.
type Server struct {
	// Command is the server's name on PATH, or else its absolute path.
	Command string
	// Flags are its arguments, without the workspace.
	Flags []string
	// Env is the user's environment. Only names are taken from it.
	Env []string
	// Portable is config.Config.Portable.
	Portable func(flag, value string) (portable string, variables []string, err error)
}

// settings lists what the entry should hold, given the file's present values.
// The advice is what the user must do besides.
func (c Client) settings(file map[string]any, server Server) (settings []setting, advice []string, err error) {
	entry, _ := get(file, c.servers, entryName).(map[string]any)
	old, isList := texts(entry["args"])
	command, _ := entry["command"].(string)
	isOurs := command == server.Command || strings.Contains(strings.ToLower(command), entryName)
	if len(old) > 0 && !isOurs || !isList || entry["url"] != nil || entry["httpUrl"] != nil {
		return nil, nil, fmt.Errorf("its %q entry starts the server in a way of its own", entryName)
	}
	if !isOurs || filepath.IsAbs(command) {
		command = server.Command
	}
	flags := mergeFlags(c.withWorkspace(groupFlags(old)), groupFlags(server.Flags))
	var named []string
	for _, f := range flags {
		portable, variables, err := server.Portable(f.name(), f.value())
		if err != nil {
			return nil, nil, err
		}
		named = append(named, variables...)
		for _, variable := range variables {
			if portable != f.value() {
				advice = append(advice,
					fmt.Sprintf("The entry has only the name %s. Set it where the client starts.", variable))
			}
		}
		f.setValue(portable)
	}
	settings = slices.DeleteFunc(slices.Clone(c.defaults), func(s setting) bool { return entry[s.path[0]] != nil })
	settings = append(settings,
		setting{[]string{"command"}, command}, setting{[]string{"args"}, []string(slices.Concat(flags...))})
	variables, kept := c.variables(entry, server.Env, named)
	for _, name := range kept {
		advice = append(advice, fmt.Sprintf("The entry still has a value for %s. Remove it if it is only yours.", name))
	}
	return append(settings, variables...), advice, nil
}

// withWorkspace puts the flags that find the workspace in place of one that
// names it by an absolute path. Another portable choice is the user's, and stays.
func (c Client) withWorkspace(flags []flag) []flag {
	isWorkspace := func(f flag) bool { return f.name() == "workspace" || f.name() == "root" }
	flags = slices.DeleteFunc(flags, func(f flag) bool { return isWorkspace(f) && filepath.IsAbs(f.value()) })
	at := slices.IndexFunc(flags, isWorkspace)
	if at >= 0 && flags[at].value() != "." && flags[at].value() != config.WorkspaceFolder {
		return flags
	}
	if !slices.ContainsFunc(flags, func(f flag) bool { return f.name() == config.FindFlag }) {
		flags = slices.Insert(flags, at+1, flag{"--" + config.FindFlag})
	}
	if at < 0 && c.isEditor {
		flags = slices.Insert(flags, 0, flag{"--workspace", config.WorkspaceFolder})
	}
	return flags
}

// variables has the client pass on the named variables and those of builds.
// kept names those for which the entry goes on holding a value.
func (c Client) variables(entry map[string]any, env, named []string) (settings []setting, kept []string) {
	for _, name := range slices.Concat(config.BuildVariables, named) {
		value := proc.Getenv(env, name)
		old, has := get(entry, "env", name).(string)
		switch {
		case strings.Contains(old, "$"):
		case has && (c.reference == "" || old != value):
			kept = append(kept, name)
		case c.reference != "" && (strings.TrimSpace(value) != "" || slices.Contains(named, name)):
			settings = append(settings, setting{[]string{"env", name}, fmt.Sprintf(c.reference, name)})
		}
	}
	if names, isList := texts(entry["env_vars"]); c.reference == "" && isList {
		// Without the XDG variables, the server would not find what `trust` and `approve` store.
		for _, name := range slices.Concat(config.BuildVariables, []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"}, named) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		settings = append(settings, setting{[]string{"env_vars"}, names})
	}
	return settings, kept
}

// texts returns a decoded list of strings. A missing list is an empty one.
func texts(value any) (all []string, ok bool) {
	list, ok := value.([]any)
	for _, item := range list {
		text, isText := item.(string)
		all, ok = append(all, text), ok && isText
	}
	return all, ok || value == nil
}

// A flag is its arguments: "--name", "--name=value", or "--name" and "value".
type flag []string

func (f flag) name() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(f[0], "--"), "=")
	return name
}

func (f flag) value() string {
	_, value, joined := strings.Cut(f[0], "=")
	if !joined && len(f) > 1 {
		return f[1]
	}
	return value
}

func (f flag) setValue(value string) {
	if name, _, joined := strings.Cut(f[0], "="); joined {
		f[0] = name + "=" + value
	} else if len(f) > 1 {
		f[1] = value
	}
}

// groupFlags puts each flag together with the value that follows it.
func groupFlags(args []string) (flags []flag) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") || flags == nil {
			flags = append(flags, nil)
		}
		flags[len(flags)-1] = append(flags[len(flags)-1], arg)
	}
	return flags
}

// mergeFlags returns the old flags, with new ones replacing or following them.
// A flag that is given several times keeps all its new values.
func mergeFlags(old, new []flag) (merged []flag) {
	placed := map[string]bool{}
	for _, f := range slices.Concat(old, new) {
		replacements := slices.DeleteFunc(slices.Clone(new), func(other flag) bool { return other.name() != f.name() })
		if len(replacements) == 0 {
			merged = append(merged, f)
		} else if !placed[f.name()] {
			merged, placed[f.name()] = append(merged, replacements...), true
		}
	}
	return merged
}
