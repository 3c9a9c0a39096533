package setup

import (
	"slices"
	"strings"
)

// A flag is its arguments: "--name", "--name=value", or "--name" and "value".
type flag []string

// name is empty for the words before the first flag, such as a subcommand.
func (f flag) name() string {
	rest, isFlag := strings.CutPrefix(f[0], "--")
	if !isFlag {
		return ""
	}
	name, _, _ := strings.Cut(rest, "=")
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
