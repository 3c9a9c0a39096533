package setup

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/limit"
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
	// AllowTools lets the client run the tools without asking, and NoSkill leaves the skill out.
	AllowTools, NoSkill bool
}

// settings lists what the file should hold, given its present values.
// The advice is what the user must do besides.
func (c Client) settings(file map[string]any, server Server) (settings []setting, advice []string, err error) {
	entry, _ := get(file, c.servers, entryName).(map[string]any)
	own, advice, err := c.entrySettings(entry, server)
	settings = missing(c.fileDefaults, file)
	for _, s := range own {
		settings = append(settings, setting{slices.Concat([]string{c.servers, entryName}, s.path), s.value})
	}
	return settings, advice, err
}

// missing returns the defaults for which a table has no value.
func missing(defaults []setting, table map[string]any) []setting {
	return slices.DeleteFunc(slices.Clone(defaults), func(s setting) bool { return table[s.path[0]] != nil })
}

// commandOf returns how an entry starts its server. ok is false if that has another form than the client's.
func (c Client) commandOf(entry map[string]any) (command string, args []string, ok bool) {
	if !c.oneList {
		command, _ = entry["command"].(string)
		args, ok = texts(entry["args"])
	} else if args, ok = texts(entry["command"]); len(args) > 0 {
		command, args = args[0], args[1:]
	}
	return command, args, ok && entry["url"] == nil && entry["httpUrl"] == nil
}

// entrySettings is settings for the entry alone, with paths that start there.
func (c Client) entrySettings(entry map[string]any, server Server) (settings []setting, advice []string, err error) {
	command, old, ok := c.commandOf(entry)
	isOurs := command == server.Command || strings.Contains(strings.ToLower(command), entryName)
	if len(old) > 0 && !isOurs || !ok {
		return nil, nil, fmt.Errorf("its %q entry starts the server in a way of its own", entryName)
	}
	if !isOurs || filepath.IsAbs(command) {
		command = server.Command
	}
	given := groupFlags(server.Flags)
	flags := withCompact(mergeFlags(c.withWorkspace(groupFlags(old)), given), entry, server.Env)
	timeLimit, timeFlags := c.timeLimitOf(entry, given)
	flags = mergeFlags(flags, timeFlags)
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
	settings = append(missing(c.defaults, entry), timeLimit...)
	if args := []string(slices.Concat(flags...)); c.oneList {
		settings = append(settings, setting{[]string{"command"}, append([]string{command}, args...)})
	} else {
		settings = append(settings, setting{[]string{"command"}, command}, setting{[]string{"args"}, args})
	}
	variables, kept := c.variables(entry, server.Env, named)
	for _, name := range kept {
		advice = append(advice, fmt.Sprintf("The entry still has a value for %s. Remove it if it is only yours.", name))
	}
	allowing, howToAllow := c.permission.inEntry(entry, server.AllowTools)
	return slices.Concat(settings, variables, allowing), append(advice, howToAllow...), nil
}

// withCompact adds the compact group, unless the user chooses toolsets in a
// flag or may do so in a settings file or a variable, over which a flag would win.
func withCompact(flags []flag, entry map[string]any, env []string) []flag {
	isSet := func(name string) bool {
		return proc.Getenv(env, name) != "" || get(entry, "env", name) != nil || get(entry, "environment", name) != nil
	}
	if slices.ContainsFunc(flags, func(f flag) bool { return f.name() == "toolsets" || f.name() == "config" }) ||
		slices.ContainsFunc([]string{"FORGEMCP_TOOLSETS", "FORGEMCP_CONFIG", "LOCALFORGE_CONFIG"}, isSet) {
		return flags
	}
	return append(flags, flag{"--toolsets", "compact"})
}

// timeLimitOf returns the setting of the client's time limit, and the flag that tells it to the
// server. The limit is the one that was given as a flag, else the entry's own, else one that a
// configure, a build and a test run rarely reach together.
func (c Client) timeLimitOf(entry map[string]any, given []flag) (settings []setting, flags []flag) {
	if c.timeLimit == "" {
		return nil, nil
	}
	seconds, isNew := limit.HostTimeLimit.Seconds(), entry[c.timeLimit] == nil
	if i := slices.IndexFunc(given, func(f flag) bool { return f.name() == config.HostTimeoutFlag }); i >= 0 {
		if seconds, _ = strconv.ParseFloat(given[i].value(), 64); seconds == 0 {
			return nil, nil
		}
		isNew = true
	} else if !isNew {
		units, _ := strconv.ParseFloat(fmt.Sprint(entry[c.timeLimit]), 64)
		seconds = units * c.timeUnit.Seconds()
	}
	if isNew {
		settings = []setting{{[]string{c.timeLimit}, int64(math.Ceil(seconds * float64(time.Second/c.timeUnit)))}}
	}
	told := int(max(0, min(seconds, limit.MaxWait.Seconds())))
	return settings, []flag{{fmt.Sprintf("--%s=%d", config.HostTimeoutFlag, told)}}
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
	first := 0
	if len(flags) > 0 && flags[0].name() == "" {
		first = 1 // A subcommand stays in front.
	}
	if !slices.ContainsFunc(flags, func(f flag) bool { return f.name() == config.FindFlag }) {
		flags = slices.Insert(flags, max(first, at+1), flag{"--" + config.FindFlag})
	}
	if at < 0 && c.isEditor {
		flags = slices.Insert(flags, first, flag{"--workspace", config.WorkspaceFolder})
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
	if names, isList := texts(entry[c.passList]); c.passList != "" && isList {
		// Without the XDG variables, the server would not find what `trust` and `approve` store, nor ccache its files.
		folders := []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}
		names = appendMissing(names, slices.Concat(config.BuildVariables, folders, named)...)
		settings = append(settings, setting{[]string{c.passList}, names})
	}
	return settings, kept
}

func appendMissing(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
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
