package meson

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// An option is an entry of intro-buildoptions.json.
type option struct {
	Name, Section, Type, Description string
	Value                            json.RawMessage
	Choices                          []string
}

// option returns the zero value for one that the tree does not have.
func (t *Tree) option(name string) option {
	if t.model != nil {
		for _, o := range t.model.options {
			if o.Name == name {
				return o
			}
		}
	}
	return option{}
}

// text returns the value as -D takes it.
func (o option) text() (text string) {
	if json.Unmarshal(o.Value, &text) != nil {
		return string(o.Value)
	}
	return text
}

// list returns the items of an array.
func (o option) list() (items []string) {
	_ = json.Unmarshal(o.Value, &items) // Any other type has none.
	return items
}

// listText writes an array as -D takes it, so that commas and spaces stay in their items.
func listText(items []string) string {
	text, _ := json.Marshal(append([]string{}, items...))
	return string(text)
}

// Options implements [build.Tree].
func (t *Tree) Options() (options []build.Option, err error) {
	if err := t.requireModel(); err != nil {
		return nil, err
	}
	for _, o := range t.model.options {
		if o.Section != "user" {
			continue
		}
		listed := build.Option{Name: o.Name, Value: o.text(), Description: o.Description, Choices: o.Choices}
		isFeature := slices.Equal(o.Choices, []string{"enabled", "disabled", "auto"})
		if o.Type == "boolean" && listed.Value == "false" {
			listed.EnableWith = "true"
		} else if isFeature && listed.Value != "enabled" {
			listed.EnableWith = "enabled"
		}
		options = append(options, listed)
	}
	slices.SortFunc(options, func(a, b build.Option) int { return strings.Compare(a.Name, b.Name) })
	return options, nil
}

// isMachineFile recognises the settings that Meson takes only for a new tree, and not with -D.
func isMachineFile(name string) bool { return name == "cross_file" || name == "native_file" }

var optionName = lazy.Regexp(`^:?\w[\w.:+-]*$`)

// changes returns those of the options that the tree does not have yet.
func (t *Tree) changes(options map[string]string) (map[string]string, error) {
	changed := map[string]string{}
	for name, value := range options {
		have := t.option(name)
		switch {
		case !optionName.Get().MatchString(name) || strings.ContainsAny(value, "\x00\r\n"):
			return nil, fault.New(errcode.InvalidArguments, "the option %.100q has a wrong name, or a line break", name).
				WithHint("give the name without -D, such as buildtype or subproject:name")
		case name == "backend" && value != "ninja":
			return nil, fault.New(errcode.Unsupported, "only Meson's ninja backend is supported")
		case isMachineFile(name) && t.model != nil:
			same := func(file string) bool { return sameFile(file, t.fromSource(value)) }
			if !slices.ContainsFunc(t.given().machineFiles[name], same) {
				return nil, t.conflict("was set up with another %s, or none, and Meson cannot change that", name)
			}
		case have.Type == "array":
			// An array has many spellings.
			if given, set := t.given().options[name]; !set || given != value {
				changed[name] = value
			}
		case have.Name == "" || have.text() != value:
			changed[name] = value
		}
	}
	return changed, nil
}

// settings are what a tree is set up with.
type settings struct {
	options      map[string]string
	machineFiles map[string][]string
	// env chooses the compilers of a new tree.
	env []string
}

// given returns what was given to Meson for this tree, on any command line.
func (t *Tree) given() settings {
	text, _ := treefile.Read(filepath.Join(t.Dir, "meson-private", "cmd_line.txt"))
	return parseSettings(string(text))
}

var quotedPath = lazy.Regexp(`'[^']*'|"[^"]*"`)

// parseSettings reads cmd_line.txt, an INI file whose machine files are Python lists.
func parseSettings(text string) settings {
	s := settings{options: map[string]string{}, machineFiles: map[string][]string{}}
	section := ""
	for line := range strings.Lines(text) {
		name, value, isSetting := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case !isSetting && strings.HasPrefix(line, "["):
			section = name
		case isSetting && section == "[options]" && optionName.Get().MatchString(name):
			s.options[name] = value
		case isMachineFile(name):
			for _, quoted := range quotedPath.Get().FindAllString(value, -1) {
				s.machineFiles[name] = append(s.machineFiles[name], strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`))
			}
		}
	}
	return s
}
