package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/cmd/specgen/emit"
)

// specWith returns a module root that holds only the real spec and one more file.
func specWith(t *testing.T, extra string) string {
	root := t.TempDir()
	assert.NilError(t, os.CopyFS(filepath.Join(root, "spec"), os.DirFS("../../spec")))
	assert.NilError(t, os.WriteFile(filepath.Join(root, "spec", "extra.cue"), []byte("package spec\n"+extra), 0o644))
	return root
}

func generated(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	for _, folder := range emit.Folders {
		assert.NilError(t, fs.WalkDir(os.DirFS(root), folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(filepath.Join(root, name))
			files[name] = string(data)
			return err
		}))
	}
	return files
}

func TestGeneratingAfreshGivesTheCommittedBytes(t *testing.T) {
	root := specWith(t, "")
	assert.NilError(t, os.MkdirAll(filepath.Join(root, "gen", "api"), 0o755))
	assert.NilError(t, os.WriteFile(filepath.Join(root, "gen", "api", "stale.go"), nil, 0o644))
	assert.NilError(t, generate(root))
	assert.DeepEqual(t, generated(t, root), generated(t, "../.."))
}

func TestRejectsWhatTheModelCannotExpress(t *testing.T) {
	const tool = `toolsets: extra: {doc: "", enabled: "off", model_bytes: 900}
toolsets: extra: tools: extra__try: {title: "", description: "", effect: "read"`
	const plain = `, #Out: {}, examples: [{arguments: {}}]}`
	for want, extra := range map[string]string{
		"outside its own bounds":   tool + `, #In: {n: *900 | int & <=500}` + plain,
		"must be written":          tool + `, #In: {n?: *7 | int}` + plain,
		"must have one type":       tool + `, #In: {n?: int | string}` + plain,
		"cannot express":           tool + `, #In: {n?: int & !=3}` + plain,
		"the constraint !=4":       "let other = int & !=4\n" + tool + `, #In: {n?: other}` + plain,
		"plain reference":          tool + `, #In: {at?: #Location & {line: 1}}` + plain,
		"unknown attribute":        tool + `, #In: {n?: int @zeros()}` + plain,
		"contains itself":          tool + `, #In: {n?: #Tree}` + plain + "\n#Tree: {left?: #Tree}",
		"not in the result":        tool + `, #In: {}, shed: [{field: "gone", hint: ""}]` + plain,
		"required but not present": tool + `, #In: {n!: int}` + plain,
		"only arguments can have":  tool + `, #In: {}, #Out: {n: *1 | int}, examples: [{arguments: {}}]}`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			err := generate(specWith(t, extra))
			assert.ErrorContains(t, err, want)
			assert.Check(t, cmp.Regexp(`extra\.cue:\d+:\d+`, err.Error()))
		})
	}
}

func TestHoldsAToolsetToItsSize(t *testing.T) {
	err := generate(specWith(t, `toolsets: extra: {doc: "", enabled: "off", model_bytes: 10
tools: extra__try: {title: "", description: "", effect: "read", #In: {}, #Out: {}, examples: [{arguments: {}}]}}`))
	assert.ErrorContains(t, err, "model_bytes is 10")
}

func TestTheSkillTeachesOnlyCallsThatWork(t *testing.T) {
	err := generate(specWith(t, `skill: uses: [{arguments: no_such_argument: 1}, ...]`))
	assert.ErrorContains(t, err, "no_such_argument: field not allowed")
}
