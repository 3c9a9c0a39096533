package presets

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var macroPattern = lazy.Regexp(`\$(|env|penv|vendor)\{([^}]*)(\}|$)`)

// An expander expands macros for one preset, and keeps the first error.
type expander struct {
	host                    Host
	file, preset, generator string
	environment             object

	expanded map[string]*string // nil while the variable is being expanded
	vendor   bool               // a $vendor{} macro was met
	err      error
}

func (x *expander) fail(format string, args ...any) {
	if x.err == nil {
		x.err = fmt.Errorf(format, args...)
	}
}

func (x *expander) expand(text string) string {
	size := 0
	return macroPattern.Get().ReplaceAllStringFunc(text, func(macro string) string {
		m := macroPattern.Get().FindStringSubmatch(macro)
		if m[3] == "" {
			x.fail("the macro %s is not closed", macro)
			return ""
		}
		value := x.macro(m[1], m[2])
		if size += len(value); size > limit.PresetValue {
			x.fail("%s expands to more than %d bytes", macro, limit.PresetValue)
			return ""
		}
		return value
	})
}

func (x *expander) macro(namespace, name string) string {
	switch namespace {
	case "vendor":
		x.vendor = true
		return ""
	case "env":
		if value, set := x.variable(name); set {
			return value
		}
		return x.host.Getenv(name)
	case "penv":
		return x.host.Getenv(name)
	}
	switch name {
	case "sourceDir":
		return filepath.ToSlash(x.host.SourceDir)
	case "sourceParentDir":
		return filepath.ToSlash(filepath.Dir(x.host.SourceDir))
	case "sourceDirName":
		return filepath.Base(x.host.SourceDir)
	case "fileDir":
		return filepath.ToSlash(filepath.Dir(x.file))
	case "presetName":
		return x.preset
	case "generator":
		return x.generator
	case "hostSystemName":
		return x.host.System
	case "pathListSep":
		return string(filepath.ListSeparator)
	case "dollar":
		return "$"
	}
	x.fail("there is no macro ${%s}", name)
	return ""
}

// variable returns the expanded value that the preset gives an environment variable.
func (x *expander) variable(name string) (value string, set bool) {
	raw, set := x.environment[name].(string)
	if !set {
		return "", false
	}
	if known, seen := x.expanded[name]; known != nil {
		return *known, true
	} else if seen {
		x.fail("the variable %s refers to itself; $penv{%s} gives the outer value", name, name)
		return "", true
	}
	if x.expanded == nil {
		x.expanded = map[string]*string{}
	}
	x.expanded[name] = nil
	value = x.expand(raw)
	x.expanded[name] = &value
	return value, true
}

// withFileDir expands only ${fileDir}, so that it keeps its meaning in a preset of another file that inherits the text.
func withFileDir(text, file string) string {
	dir := strings.ReplaceAll(filepath.ToSlash(filepath.Dir(file)), "$", "${dollar}")
	return strings.ReplaceAll(text, "${fileDir}", dir)
}

// expandAll returns a copy of parsed JSON with every string expanded.
func (x *expander) expandAll(value any) any { return mapStrings(value, x.expand) }

// mapStrings returns a copy of parsed JSON with every string replaced.
func mapStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = mapStrings(item, replace)
		}
		return list
	case object:
		fields := make(object, len(value))
		for key, item := range value {
			fields[key] = mapStrings(item, replace)
		}
		return fields
	}
	return value
}

// holds evaluates a condition.
func (x *expander) holds(condition any) bool {
	if constant, ok := condition.(bool); ok {
		return constant
	}
	c, _ := condition.(object)
	text := func(key string) string {
		s, ok := c[key].(string)
		if !ok {
			x.fail("a condition lacks %q", key)
		}
		return x.expand(s)
	}
	operands, _ := c["conditions"].([]any)
	kind := text("type")
	positive := !strings.HasPrefix(kind, "not")
	switch kind {
	case "const":
		return c["value"] == true
	case "equals", "notEquals":
		return (text("lhs") == text("rhs")) == positive
	case "inList", "notInList":
		list, _ := x.expandAll(c["list"]).([]any)
		return slices.Contains(list, any(text("string"))) == positive
	case "matches", "notMatches":
		pattern, err := regexp.Compile(text("regex"))
		if err != nil {
			x.fail("condition: %v", err)
			return false
		}
		return pattern.MatchString(text("string")) == positive
	case "anyOf":
		return slices.ContainsFunc(operands, x.holds)
	case "allOf":
		return !slices.ContainsFunc(operands, func(operand any) bool { return !x.holds(operand) })
	case "not":
		return !x.holds(c["condition"])
	}
	x.fail("there is no condition type %q", kind)
	return false
}
