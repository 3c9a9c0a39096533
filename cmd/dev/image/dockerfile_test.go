package image

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func repositoryFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(mcptest.ModuleRoot(), name))
	assert.NilError(t, err)
	return string(text)
}

func TestReadsOurDockerfile(t *testing.T) {
	stages, err := parse(repositoryFile(t, "examples/container/Dockerfile"))
	assert.NilError(t, err)
	assert.Equal(t, stages[len(stages)-1].base, "cpp")
}

func TestJoinsLinesAroundComments(t *testing.T) {
	stages, err := parse("FROM a AS b\nRUN x \\\n# note\n\n && y\nCOPY --from=c d e\n")
	assert.NilError(t, err)
	assert.Equal(t, stages[0].instructions[0].String(), "RUN x  && y")
	assert.Equal(t, stages[0].instructions[1].String(), "COPY d e")
	assert.Equal(t, stages[0].instructions[1].from, "c")
}

func TestRefusesWhatItDoesNotKnow(t *testing.T) {
	for _, line := range []string{
		"USER 1", "ARG A=1", "ADD a b", "run true", "RUN", "RUN --mount=type=cache,target=/a true", `RUN ["true"]`, "RUN cat <<END",
		"COPY --chmod=755 a b", "COPY *.go b/", "COPY a b c", "COPY a", "ENV A 1", "ENV A=$B", `ENV A="b c=d"`,
		"WORKDIR a", "ENTRYPOINT a", "FROM --platform=linux/arm64 a", "FROM a b", "# escape=`",
	} {
		_, err := parse("FROM a\n" + line + "\n")
		assert.ErrorContains(t, err, "line 2", line)
	}
	_, err := parse("FROM a\nRUN true \\\n")
	assert.ErrorContains(t, err, "incomplete")
}

func TestContextHasOnlySources(t *testing.T) {
	kept := []string{"cmd/forgemcp/main.go", "examples/container/entrypoint.sh", "go.mod", "handlers/a/page.html"}
	files := map[string]string{".dockerignore": repositoryFile(t, ".dockerignore")}
	for _, name := range append([]string{
		".git/config", ".env", ".cache/forgemcp", "dist/a.zip", "notes.txt", "testdata/foundry/tools/node_modules/a.js",
		"handlers/a/.env.local", "handlers/a/a_test.go", "handlers/a/node_modules/a.js", "runtime/server.key", "gen/id_rsa",
	}, kept...) {
		files[name] = ""
	}
	context := t.TempDir()
	assert.NilError(t, copyContext(mcptest.WriteFiles(t, t.TempDir(), files), context))
	var copied []string
	assert.NilError(t, fs.WalkDir(os.DirFS(context), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			copied = append(copied, name)
		}
		return err
	}))
	assert.DeepEqual(t, copied, kept)
}

func TestDigestChangesOnlyWithWhatIsCopied(t *testing.T) {
	dir := t.TempDir()
	after := func(name, content string) string {
		sum, err := digest(mcptest.WriteFiles(t, dir, map[string]string{name: content}), []string{"src"})
		assert.NilError(t, err)
		return sum
	}
	first := after("src/a", "1")
	assert.Equal(t, after("other", "1"), first)
	assert.Assert(t, after("src/a", "2") != first)
	assert.Equal(t, after("src/a", "1"), first)
	assert.Assert(t, after("src/b", "") != first)
}

func FuzzParse(f *testing.F) {
	f.Add("FROM a AS b\nRUN x \\\n# note\n && y\nCOPY --from=c d e\nENV A=1\nWORKDIR /w\nENTRYPOINT [\"a\"]\n")
	f.Fuzz(func(t *testing.T, text string) {
		stages, err := parse(text)
		if err != nil {
			return
		}
		for _, s := range stages {
			for _, i := range s.instructions {
				assert.Assert(t, slices.Contains([]string{"RUN", "COPY", "ENV", "WORKDIR", "ENTRYPOINT"}, i.keyword), i)
				assert.Assert(t, len(i.args) > 0, i)
			}
		}
	})
}
