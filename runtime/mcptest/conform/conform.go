// Package conform is the logic behind the generated tests in gen/conformance.
package conform

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/tool"
)

// Contract is a tool and arguments near its boundaries, sorted by CUE.
type Contract struct {
	Tool           string
	Valid, Invalid []string
}

// Toolset holds a running server's tools/list to the golden contracts, and makes
// its schemas and the runtime's checker agree with CUE.
func Toolset(t *testing.T, catalog tool.Catalog, name string, contracts []Contract) {
	flags := []string{"--toolsets", name, "--allow-elevated"}
	for _, contract := range contracts {
		if flag := catalog.Spec(contract.Tool).Flag; flag != "" {
			flags = append(flags, "--"+flag)
		}
	}
	server := mcptest.Start(t, t.TempDir(), flags...)
	live := map[string]*mcp.Tool{}
	for listed, err := range server.Session.Tools(t.Context(), nil) {
		assert.NilError(t, err)
		if catalog.Spec(listed.Name).Toolset == name {
			live[listed.Name] = listed
		}
	}
	assert.Equal(t, len(live), len(contracts))
	for _, contract := range contracts {
		t.Run(contract.Tool, func(t *testing.T) {
			listed := live[contract.Tool]
			assert.Assert(t, listed != nil, "not listed")
			matchesGolden(t, listed, catalog.Spec(contract.Tool))
			isPlain(t, listed.InputSchema)
			isPlain(t, listed.OutputSchema)
			agrees(t, catalog.Spec(contract.Tool), listed, contract)
		})
	}
}

func matchesGolden(t *testing.T, listed *mcp.Tool, spec *tool.Spec) {
	data, err := os.ReadFile(filepath.Join(mcptest.ModuleRoot(), "testdata", "contracts", listed.Name+".json"))
	assert.NilError(t, err)
	var golden struct {
		Title, Description, Effect string
		InputSchema, OutputSchema  any
	}
	assert.NilError(t, json.Unmarshal(data, &golden))
	assert.Equal(t, listed.Title, golden.Title)
	assert.Equal(t, listed.Description, golden.Description)
	assert.Equal(t, listed.Annotations.ReadOnlyHint, golden.Effect == "read" && !spec.Forwards)
	input, output := listed.InputSchema, listed.OutputSchema
	if spec.Toolset == "workspaces" {
		// While this toolset is on, every tool gains an address, and may report hooks.
		input, output = withoutAdded(input, golden.InputSchema, "workspace", "member"), withoutAdded(output, golden.OutputSchema, "hooks")
	}
	assert.DeepEqual(t, input, golden.InputSchema)
	assert.DeepEqual(t, output, golden.OutputSchema)
}

// withoutAdded returns a schema without those of the named properties that golden lacks.
func withoutAdded(schema, golden any, names ...string) any {
	copied := maps.Clone(schema.(map[string]any))
	properties := maps.Clone(copied["properties"].(map[string]any))
	own := golden.(map[string]any)["properties"].(map[string]any)
	for _, name := range names {
		if own[name] == nil {
			delete(properties, name)
		}
	}
	copied["properties"] = properties
	return copied
}

// isPlain checks for the forms that some host breaks on.
func isPlain(t *testing.T, schema any) {
	s, isSchema := schema.(map[string]any)
	if !isSchema {
		return
	}
	for _, keyword := range []string{"$ref", "oneOf", "anyOf", "allOf"} {
		assert.Assert(t, s[keyword] == nil, "%s in %v", keyword, s)
	}
	kind, single := s["type"].(string)
	assert.Assert(t, single, "not one type in %v", s)
	assert.Assert(t, kind != "array" || s["items"] != nil, "no items in %v", s)
	assert.Assert(t, kind != "object" || s["properties"] != nil && s["additionalProperties"] != nil, "not closed: %v", s)
	isPlain(t, s["items"])
	isPlain(t, s["additionalProperties"])
	properties, _ := s["properties"].(map[string]any)
	for _, property := range properties {
		isPlain(t, property)
	}
}

func agrees(t *testing.T, spec *tool.Spec, listed *mcp.Tool, contract Contract) {
	assert.Assert(t, len(contract.Valid) > 0 && len(contract.Invalid) > 0, "no probes; give the tool a shorter first example")
	published := listed.InputSchema.(map[string]any)
	if spec.Job {
		// A job's tool checks its required arguments without publishing them.
		required := []string{}
		for _, f := range spec.Input.Fields {
			if f.Required {
				required = append(required, f.Name)
			}
		}
		published["required"] = required
	}
	addDistantBounds(published, &spec.Input)
	schema, err := mcptest.CompileSchema(published)
	assert.NilError(t, err)
	for valid, probes := range map[bool][]string{true: contract.Valid, false: contract.Invalid} {
		for _, probe := range probes {
			var instance any
			assert.NilError(t, json.Unmarshal([]byte(probe), &instance))
			err := schema.Validate(instance)
			assert.Check(t, (err == nil) == valid, "CUE says valid=%v of %s; the schema says %v", valid, probe, err)
			given, err := args.Parse([]byte(probe))
			assert.NilError(t, err)
			_, err = spec.Input.Check(given)
			assert.Check(t, (err == nil) == valid, "CUE says valid=%v of %s; the runtime says %v", valid, probe, err)
		}
	}
}

// addDistantBounds gives a published schema the bounds that it leaves out to be short.
func addDistantBounds(schema any, t *args.Type) {
	s, isSchema := schema.(map[string]any)
	if !isSchema || t == nil {
		return
	}
	if t.Max != nil && t.Max.Value >= 1000 {
		keywords := map[any]string{
			"string": "maxLength", "array": "maxItems", "integer": "maximum", "number": "maximum",
		}
		s[keywords[s["type"]]] = t.Max.Value
	}
	if t.Min != nil && t.Min.Value == 0 && !t.Min.Exclusive {
		s["minimum"] = 0
	}
	addDistantBounds(s["items"], t.Elem)
	addDistantBounds(s["additionalProperties"], t.Elem)
	for _, f := range t.Fields {
		property := s["properties"].(map[string]any)[f.Name].(map[string]any)
		if addDistantBounds(property, &f.Type); f.Name == "max_bytes" {
			property["minimum"] = f.Type.Min.Value
		}
	}
}

// EveryToolSucceeded fails for each tool that no test called with success. It
// can only judge after all the other tests, which is when `dev test` runs it.
func EveryToolSucceeded(t *testing.T, catalog tool.Catalog) {
	if os.Getenv("FORGEMCP_TEST_LEDGER_COMPLETE") == "" {
		t.Skip("go run ./cmd/dev test runs this after the other tests")
	}
	for _, set := range catalog {
		for _, spec := range set.Specs {
			entry := filepath.Join(os.Getenv("FORGEMCP_TEST_LEDGER"), spec.Name)
			_, err := os.Stat(entry)
			assert.Check(t, err == nil, "no test has a successful real call of %s", spec.Name)
		}
	}
}

// Used fails for each constant of gen/<pkg> that neither the product's code nor
// the spec refers to. names maps the spec's names to Go's.
func Used(t *testing.T, pkg string, names map[string]string) {
	reference := regexp.MustCompile(`\b` + pkg + `s?\.(\w+)`)
	used := map[string]bool{}
	root := os.DirFS(mcptest.ModuleRoot())
	for _, folder := range []string{"spec", "runtime", "handlers", "cmd/forgemcp", "cmd/specgen"} {
		assert.NilError(t, fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err != nil || ext != ".go" && ext != ".cue" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(root, path)
			for _, match := range reference.FindAllSubmatch(source, -1) {
				used[string(match[1])] = true
			}
			return err
		}))
	}
	for name, goName := range names {
		assert.Check(t, used[name] || used[goName], "nothing uses %s.%s", pkg, goName)
	}
}
