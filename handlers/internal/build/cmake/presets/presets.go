// Package presets reads CMakePresets.json and CMakeUserPresets.json, and
// resolves includes, inheritance, macros and conditions as CMake does. CMake
// has no command that prints a resolved preset's build folder.
package presets

import (
	"encoding/json"
	"runtime"
	"strconv"
)

// Kind tells configure, build and test presets apart; they may share a name.
type Kind int

const (
	KindConfigure Kind = iota
	KindBuild
	KindTest
)

// A Set is every preset of one source folder, in the order of the files.
type Set struct {
	// Files are the absolute paths that were read; none if there are no presets.
	Files     []string
	Configure []*Configure
	Build     []*Build
	Test      []*Test
}

// Preset is what the three kinds share. Inherited fields are filled in and,
// unless the preset is hidden, macros are expanded.
type Preset struct {
	Name        string
	DisplayName string
	Description string
	Hidden      bool
	// File is the absolute path of the file that defines the preset.
	File string `json:"-"`
	// Disabled says why the preset cannot be used on this host, or is empty.
	Disabled string `json:"-"`
	// Environment holds sorted NAME=value pairs to add to the server's. That of a
	// build or test preset includes its configure preset's, unless it opts out.
	Environment []string `json:"-"`
}

// Usable reports whether CMake would accept the preset's name.
func (p *Preset) Usable() bool { return !p.Hidden && p.Disabled == "" }

// Configure is a configure preset.
type Configure struct {
	Preset
	Generator    string
	Architecture Architecture
	// BinaryDir is absolute, or empty if the preset names none.
	BinaryDir     string
	ToolchainFile string
	// CacheVariables leaves out those set to null.
	CacheVariables map[string]Value
}

// Architecture is the target of a Visual Studio generator or, with the strategy
// "external", of the Developer environment that CMake expects to run in.
type Architecture string

// UnmarshalJSON takes a string, or an object with a value.
func (a *Architecture) UnmarshalJSON(data []byte) error {
	var object struct{ Value string }
	if json.Unmarshal(data, &object) != nil {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = Architecture(object.Value)
	return nil
}

// Build is a build preset.
type Build struct {
	Preset
	ConfigurePreset   string
	Configuration     string
	Targets           Names
	Jobs              int
	CleanFirst        bool
	Verbose           bool
	NativeToolOptions []string
}

// Test is a test preset. Its output settings are left out.
type Test struct {
	Preset
	ConfigurePreset            string
	Configuration              string
	OverwriteConfigurationFile []string
	Filter                     struct {
		Include struct {
			Name, Label string
			UseUnion    bool
			// Index is a file's name, or {start, end, stride, specificTests}.
			Index json.RawMessage
		}
		Exclude struct {
			Name, Label string
			Fixtures    struct{ Any, Setup, Cleanup string }
		}
	}
	Execution struct {
		StopOnFailure    bool
		ScheduleRandom   bool
		Jobs             Count
		TestLoad         int
		Timeout          int
		ResourceSpecFile string
		Repeat           struct {
			Mode  string
			Count int
		}
		// TestPassthroughArguments are added to the command of every test.
		TestPassthroughArguments []string
	}
}

// A Value is a cache variable's value, without its type.
type Value string

// UnmarshalJSON accepts a string, a boolean or {"type", "value"}.
func (v *Value) UnmarshalJSON(data []byte) error {
	var typed struct{ Value *Value }
	switch {
	case string(data) == "true":
		*v = "TRUE"
	case string(data) == "false":
		*v = "FALSE"
	case json.Unmarshal(data, &typed) == nil && typed.Value != nil:
		*v = *typed.Value
	default:
		return json.Unmarshal(data, (*string)(v))
	}
	return nil
}

// Names is a list that may be written as one string.
type Names []string

// UnmarshalJSON accepts a string or a list of them.
func (n *Names) UnmarshalJSON(data []byte) error {
	var one string
	if data[0] == '"' && json.Unmarshal(data, &one) == nil {
		*n = Names{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// Count is a number of jobs. Zero means that the preset gives none.
type Count int

// UnmarshalJSON accepts a number, or the empty string of newer schemas. That and 0 ask for parallel jobs.
func (c *Count) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "null":
		return nil
	case `""`, "0":
		*c = Count(max(runtime.NumCPU(), 2))
		return nil
	}
	n, err := strconv.Atoi(string(data))
	*c = Count(n)
	return err
}

// Choice is what one name stands for: a configure preset, and the build and
// test presets of that name, if they use it.
type Choice struct {
	Configure *Configure
	Build     *Build
	Test      *Test
}

// Choose looks a name up, as the preferred kind first. It returns the preset
// that decided the choice, which may not be usable, or nil if there is none.
func (s *Set) Choose(name string, prefer Kind) (Choice, *Preset) {
	c := Choice{find(s.Configure, name), find(s.Build, name), find(s.Test, name)}
	var chosen *Preset
	var base string
	for _, kind := range []Kind{prefer, KindConfigure, KindBuild, KindTest} {
		switch {
		case chosen != nil && chosen.Usable():
		case kind == KindConfigure && c.Configure != nil:
			chosen, base = &c.Configure.Preset, name
		case kind == KindBuild && c.Build != nil:
			chosen, base = &c.Build.Preset, c.Build.ConfigurePreset
		case kind == KindTest && c.Test != nil:
			chosen, base = &c.Test.Preset, c.Test.ConfigurePreset
		}
	}
	c.Configure = find(s.Configure, base)
	if c.Build != nil && (!c.Build.Usable() || c.Build.ConfigurePreset != base) {
		c.Build = nil
	}
	if c.Test != nil && (!c.Test.Usable() || c.Test.ConfigurePreset != base) {
		c.Test = nil
	}
	return c, chosen
}

// Names returns the usable presets' names, each once.
func (s *Set) Names() []string {
	var names []string
	seen := map[string]bool{}
	add := func(p *Preset) {
		if p.Usable() && !seen[p.Name] {
			seen[p.Name] = true
			names = append(names, p.Name)
		}
	}
	for _, p := range s.Configure {
		add(&p.Preset)
	}
	for _, p := range s.Build {
		add(&p.Preset)
	}
	for _, p := range s.Test {
		add(&p.Preset)
	}
	return names
}

func (p *Preset) common() *Preset { return p }

func find[P anyPreset](list []P, name string) (none P) {
	for _, p := range list {
		if p.common().Name == name {
			return p
		}
	}
	return none
}
