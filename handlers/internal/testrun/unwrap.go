package testrun

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Debuggable returns the program behind a command's wrappers, set up so that
// its framework leaves crashes to a debugger.
func Debuggable(c proc.Command) proc.Command {
	c = Unwrap(c)
	env, args := framework.DebugSettings(programOf(c))
	c.Env, c.Args = slices.Concat(c.Env, env), slices.Concat(c.Args, args)
	return c
}

// Unwrap returns the command that `env`, `cmake -E env`, `cmake -E chdir` or a libtool script would run in the end.
// Env is the whole environment. A wrapper with an option that is not known here is left as it is.
func Unwrap(c proc.Command) proc.Command {
	for {
		inner, words := c, []string(nil)
		inner.Env = slices.Clone(c.Env)
		switch name := strings.TrimSuffix(filepath.Base(c.Path), ".exe"); {
		case name == "env":
			words = applyEnv(&inner, c.Args)
		case name == "cmake" && len(c.Args) > 2 && c.Args[0] == "-E" && c.Args[1] == "env":
			words = applyEnv(&inner, c.Args[2:])
		case name == "cmake" && len(c.Args) > 2 && c.Args[0] == "-E" && c.Args[1] == "chdir":
			inner.Dir, words = hostfs.Abs(c.Dir, c.Args[2]), c.Args[3:]
		}
		if len(words) > 0 {
			inner.Path, inner.Args = findProgram(inner, words[0]), words[1:]
		}
		if len(words) == 0 || inner.Path == "" {
			program, libraries := libtool.Unwrap(c.Path, c.Env)
			c.Path, c.Env = program, slices.Concat(c.Env, libraries)
			return c
		}
		c = inner
	}
}

// applyEnv acts on the options and assignments of env, and returns the command after them, or nil.
func applyEnv(c *proc.Command, args []string) []string {
	unset := func(name string) {
		c.Env = slices.DeleteFunc(c.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	for ; len(args) > 0; args = args[1:] {
		name, value, assigns := strings.Cut(args[0], "=")
		switch {
		case name == "--":
		case name == "-i" || name == "-" || name == "--ignore-environment":
			c.Env = nil
		case name == "--unset" && assigns:
			unset(value)
		case name == "--chdir" && assigns:
			c.Dir = hostfs.Abs(c.Dir, value)
		case name == "-u" && len(args) > 1:
			args = args[1:]
			unset(args[0])
		case name == "-C" && len(args) > 1:
			args = args[1:]
			c.Dir = hostfs.Abs(c.Dir, args[0])
		case name == "--modify" && len(args) > 1:
			args = args[1:]
			name, change, _ := strings.Cut(args[0], "=")
			value, known := modified(proc.Getenv(c.Env, name), change)
			if unset(name); known {
				c.Env = append(c.Env, name+"="+value)
			} else if change != "unset:" {
				return nil
			}
		case strings.HasPrefix(name, "-"):
			return nil
		case assigns:
			unset(name)
			c.Env = append(c.Env, args[0])
		default:
			return args
		}
	}
	return nil
}

// modified applies one of CMake's operations, such as "path_list_prepend:/lib", to a variable's value.
func modified(old, change string) (value string, known bool) {
	operation, operand, _ := strings.Cut(change, ":")
	kind, prepends := strings.CutSuffix(operation, "_prepend")
	separators := map[string]string{"string": "", "path_list": string(filepath.ListSeparator), "cmake_list": ";"}
	separator, known := separators[strings.TrimSuffix(kind, "_append")]
	switch {
	case operation == "set" || known && old == "":
		return operand, true
	case prepends:
		return operand + separator + old, known
	}
	return old + separator + operand, known
}

// findProgram returns the file that a wrapper would start, or "".
func findProgram(c proc.Command, name string) string {
	folders := []string{c.Dir}
	if filepath.Base(name) == name {
		folders = filepath.SplitList(proc.Getenv(c.Env, "PATH"))
	}
	for _, folder := range folders {
		if file := filepath.Clean(hostfs.Abs(hostfs.Abs(c.Dir, folder), name)); hostfs.IsFile(file) {
			return file
		}
	}
	return ""
}
