package presets

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

var source, _ = filepath.Abs("/work/project")

// load takes pairs of a file's name and its text.
func load(files ...string) (*Set, error) {
	return Load(Host{
		SourceDir: source,
		System:    "Linux",
		Getenv:    func(name string) string { return map[string]string{"OUTER": "outer"}[name] },
		ReadFile: func(path string) ([]byte, error) {
			for i := 0; i < len(files); i += 2 {
				if filepath.Join(source, files[i]) == path {
					return []byte(files[i+1]), nil
				}
			}
			return nil, fs.ErrNotExist
		},
	})
}

func configurePresets(list string) (*Set, error) {
	return load("CMakePresets.json", `{"version": 6, "configurePresets": [`+list+`]}`)
}

func TestMacrosBelongToTheInheritingPreset(t *testing.T) {
	set, err := load(
		"CMakePresets.json", "\xEF\xBB\xBF"+`{"version": 6, "include": ["cmake/base.json"], // shared
			"configurePresets": [{"name": "dbg", "inherits": "base", /* own */ "generator": "Ninja"}]}`,
		"cmake/base.json", `{"version": 6, "configurePresets": [{"name": "base", "hidden": true, "description": "mine",
			"binaryDir": "out/${presetName}",
			"cacheVariables": {"A": "${fileDir}//${generator}${dollar}{x}", "B": {"type": "BOOL", "value": true}}}]}`,
		"CMakeUserPresets.json", `{"version": 6, "include": ["CMakePresets.json"], "configurePresets": [{"name": "me", "inherits": "dbg"}]}`)
	assert.NilError(t, err)
	assert.Equal(t, len(set.Files), 3)
	assert.DeepEqual(t, set.Names(), []string{"dbg", "me"})
	dbg := find(set.Configure, "dbg")
	assert.Equal(t, dbg.BinaryDir, filepath.Join(source, "out", "dbg"))
	assert.Equal(t, dbg.Description, "")
	assert.DeepEqual(t, dbg.CacheVariables, map[string]Value{"A": Value(filepath.ToSlash(source) + "//Ninja${x}"), "B": "TRUE"})
	assert.Equal(t, find(set.Configure, "me").BinaryDir, filepath.Join(source, "out", "me"))
}

func TestFirstParentWinsAndNullUnsets(t *testing.T) {
	set, err := configurePresets(`
		{"name": "a", "generator": "A", "cacheVariables": {"X": "a", "GONE": "a"}, "environment": {"E": "$env{F}-$penv{OUTER}", "OUTER": "a"}},
		{"name": "b", "generator": "B", "cacheVariables": {"X": "b", "Y": "b", "EMPTY": "b"}, "environment": {"F": "$env{OUTER}"}},
		{"name": "c", "inherits": ["a", "b"], "cacheVariables": {"GONE": null, "EMPTY": ""}, "environment": {"OUTER": null}}`)
	assert.NilError(t, err)
	c := find(set.Configure, "c")
	assert.Equal(t, c.Generator, "A")
	assert.DeepEqual(t, c.CacheVariables, map[string]Value{"X": "a", "Y": "b", "EMPTY": ""})
	assert.DeepEqual(t, c.Environment, []string{"E=outer-outer", "F=outer"})
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]bool{
		`null`:                             true,
		`false`:                            false,
		`{"type": "const", "value": true}`: true,
		`{"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}`:    false,
		`{"type": "notEquals", "lhs": "${hostSystemName}", "rhs": "Windows"}`: true,
		`{"type": "inList", "string": "outer", "list": ["$env{OUTER}"]}`:      true,
		`{"type": "notInList", "string": "a", "list": ["a"]}`:                 false,
		`{"type": "matches", "string": "${presetName}", "regex": "^p$"}`:      true,
		`{"type": "notMatches", "string": "a", "regex": "a"}`:                 false,
		`{"type": "anyOf", "conditions": [false, true]}`:                      true,
		`{"type": "allOf", "conditions": [true, false]}`:                      false,
		`{"type": "not", "condition": false}`:                                 true,
		`{"type": "equals", "lhs": "$vendor{x}", "rhs": ""}`:                  false,
	} {
		set, err := configurePresets(`{"name": "base", "hidden": true, "condition": ` + condition + `}, {"name": "p", "inherits": "base"}`)
		assert.NilError(t, err, condition)
		assert.Equal(t, find(set.Configure, "p").Usable(), want, condition)
	}
}

func TestNullConditionBlocksInheritance(t *testing.T) {
	set, err := configurePresets(`{"name": "off", "condition": false}, {"name": "on", "inherits": "off", "condition": null},
		{"name": "again", "inherits": ["on", "off"]}`)
	assert.NilError(t, err)
	assert.DeepEqual(t, set.Names(), []string{"on"})
}

func TestBuildAndTestPresets(t *testing.T) {
	set, err := load("CMakePresets.json", `{"version": 6,
		"configurePresets": [{"name": "x", "generator": "Ninja", "environment": {"WHO": "${presetName}"}}, {"name": "y"}],
		"buildPresets": [{"name": "x", "configurePreset": "y"}, {"name": "b", "configurePreset": "x", "targets": "${generator}"}],
		"testPresets": [
			{"name": "base", "hidden": true, "configurePreset": "x", "filter": {"include": {"name": "a", "label": "l"}}, "execution": {"jobs": 2}},
			{"name": "x", "inherits": "base", "inheritConfigureEnvironment": false, "filter": {"include": {"name": "b"}}}]}`)
	assert.NilError(t, err)

	c, _ := set.Choose("b", KindConfigure)
	assert.Equal(t, c.Configure.Name, "x")
	assert.DeepEqual(t, c.Build.Targets, Names{"Ninja"})
	assert.DeepEqual(t, c.Build.Environment, []string{"WHO=b"})

	c, _ = set.Choose("x", KindBuild)
	assert.Assert(t, c.Configure.Name == "y" && c.Build != nil && c.Test == nil)

	c, _ = set.Choose("x", KindTest)
	assert.Assert(t, c.Configure.Name == "x" && c.Build == nil && c.Test.Environment == nil)
	assert.Equal(t, c.Test.Filter.Include.Name+c.Test.Filter.Include.Label, "bl")
	assert.Equal(t, c.Test.Execution.Jobs, Count(2))

	_, decisive := set.Choose("none", KindTest)
	assert.Assert(t, decisive == nil)
}

func TestFaultsAreNamed(t *testing.T) {
	doubling := `"V0": "0123456789"`
	for i := range 40 {
		doubling += fmt.Sprintf(`, "V%d": "$env{V%d}$env{V%d}"`, i+1, i, i)
	}
	for list, want := range map[string]string{
		"\n\n{,}":                                          "CMakePresets.json:3: invalid character",
		`{}`:                                               "has no name",
		`{"name": "a"}, {"name": "a"}`:                     "used twice",
		`{"name": "a", "inherits": "b"}`:                   `"b", which does not exist`,
		`{"name": "a", "inherits": ["a"]}`:                 "inherits from itself",
		`{"name": "a", "binaryDir": 1}`:                    "unexpected number",
		`{"name": "a", "binaryDir": "${no}"}`:              "no macro ${no}",
		`{"name": "a", "binaryDir": "${no"}`:               "not closed",
		`{"name": "a", "environment": {"P": "$env{P}"}}`:   "refers to itself",
		`{"name": "a", "environment": {` + doubling + `}}`: "expands to more than",
		`{"name": "a", "condition": {"type": "maybe"}}`:    `no condition type "maybe"`,
	} {
		_, err := configurePresets(list)
		assert.ErrorContains(t, err, want)
	}
	_, err := load("CMakePresets.json", `{"version": 6, "include": ["CMakePresets.json"]}`)
	assert.ErrorContains(t, err, "makes a cycle")
	_, err = load("CMakePresets.json", `{"version": 6, "include": ["gone.json"]}`)
	assert.ErrorContains(t, err, "gone.json does not exist")
}

func TestTextWithoutMacrosSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"//", "/*", "*/", `"`, `\`, "$", "}", "é", "\n", "a"})).Draw(t, "text"), "")
		quoted, _ := json.Marshal(want)
		set, err := configurePresets(`{"name": "p", /* " */ "cacheVariables": {"V": ` + string(quoted) + `}}`)
		assert.NilError(t, err)
		assert.Equal(t, string(set.Configure[0].CacheVariables["V"]), want)
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"version": 9, "include": ["$penv{A}"], "configurePresets": [{"name": "a", "environment": {"A": "$env{B}"}}]}`)
	f.Add(`{"version": 6, "configurePresets": [{"name": "a", "condition": {"type": "inList", "string": "", "list": [{}]}}], "testPresets": [{"name": "t", "configurePreset": "a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := load("CMakePresets.json", text)
		if err != nil {
			return
		}
		for _, name := range set.Names() {
			choice, decisive := set.Choose(name, KindBuild)
			assert.Assert(t, decisive.Usable() && choice.Configure.Usable())
		}
	})
}

func TestFileDirIsTheMacrosOwnFromVersion12(t *testing.T) {
	for version, want := range map[string]string{"11": "out", "12": "cmake/out"} {
		set, err := load(
			"CMakePresets.json", `{"version": `+version+`, "include": ["cmake/base.json"],
				"configurePresets": [{"name": "dev", "inherits": "base"}]}`,
			"cmake/base.json", `{"version": `+version+`,
				"configurePresets": [{"name": "base", "hidden": true, "binaryDir": "${fileDir}/out"}]}`)
		assert.NilError(t, err)
		c, _ := set.Choose("dev", KindConfigure)
		assert.Equal(t, filepath.Clean(c.Configure.BinaryDir), filepath.Join(source, want))
	}
}

func TestExecutionOfVersion12(t *testing.T) {
	set, err := load("CMakePresets.json", `{"version": 12, "configurePresets": [{"name": "c"}], "testPresets": [
		{"name": "t", "configurePreset": "c", "execution": {"jobs": "", "testPassthroughArguments": ["${presetName}"]}}]}`)
	assert.NilError(t, err)
	assert.DeepEqual(t, set.Test[0].Execution.TestPassthroughArguments, []string{"t"})
	assert.Assert(t, set.Test[0].Execution.Jobs > 1)
}
