package setup

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/golden"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/skill"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const repository = "../../../.."

func server(env ...string) Server {
	cfg := config.New(pflag.NewFlagSet("", pflag.ContinueOnError), []string{"HOME=/home/me"})
	cfg.Workspace = "/home/me/project"
	return Server{Command: "forgemcp", Env: env, Portable: cfg.Portable}
}

func clientOf(file string) Client {
	c, _ := Find(map[string]string{".json": "gemini", ".toml": "codex", ".jsonc": "opencode"}[filepath.Ext(file)])
	return c
}

func TestExamplesAreWhatIsPrinted(t *testing.T) {
	for _, c := range clients() {
		var out bytes.Buffer
		assert.NilError(t, c.Print(&out, io.Discard, server("TOKEN=secret", "CC= ")))
		example, _ := filepath.Abs(filepath.Join(repository, "examples/clients", c.name+filepath.Ext(c.File)))
		golden.Assert(t, out.String(), example)
	}
}

// merges returns files in pairs: before, and after or the error.
func merges(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile(filepath.Join(repository, "testdata/setup/merges.txtar"))
	assert.NilError(t, err)
	for i, file := range archive.Files {
		names := slices.Concat(config.BuildVariables, []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"})
		archive.Files[i].Data = bytes.ReplaceAll(file.Data, []byte("NAMES"), []byte(literal(names)))
	}
	return archive.Files
}

func TestMerge(t *testing.T) {
	for files := merges(t); len(files) > 0; files = files[2:] {
		t.Run(files[0].Name, func(t *testing.T) {
			for _, dress := range []func([]byte) string{
				func(b []byte) string { return string(b) },
				func(b []byte) string { return textpos.BOM + strings.ReplaceAll(string(b), "\n", "\r\n") },
			} {
				doc, err := textpos.Decode([]byte(dress(files[0].Data)))
				assert.NilError(t, err)
				got, _, err := clientOf(files[0].Name).merge(doc, server("CXX=clang++"))
				if files[1].Name == "error" {
					assert.ErrorContains(t, err, strings.TrimSpace(string(files[1].Data)))
					continue
				}
				assert.NilError(t, err)
				assert.Equal(t, string(got), dress(files[1].Data))
			}
		})
	}
}

func TestAnyTextSurvivesAsAValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, value := rapid.SampledFrom(clients()).Draw(t, "client"), "x"+rapid.String().Draw(t, "value")
		s := server()
		s.Command = value
		raw, _, err := c.merge(textpos.FromString(""), s)
		assert.NilError(t, err)
		values, err := c.syntax.decode(string(raw))
		assert.NilError(t, err)
		command, _, _ := c.commandOf(get(values, c.servers, entryName).(map[string]any))
		assert.Equal(t, command, value)
	})
}

func FuzzMergeTwiceIsMergeOnce(f *testing.F) {
	for _, file := range merges(f) {
		f.Add(file.Data)
	}
	f.Add([]byte("// no newline"))
	f.Add([]byte("[mcp_servers.forgemcp] # no newline"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, c := range clients() {
			doc, err := textpos.Decode(raw)
			if err != nil {
				return
			}
			if once, _, err := c.merge(doc, server("CC=gcc")); err == nil {
				doc, _ = textpos.Decode(once)
				twice, _, err := c.merge(doc, server("CC=gcc"))
				assert.NilError(t, err)
				assert.Equal(t, string(twice), string(once))
			}
		}
	})
}

// project returns a workspace with the files, and a function that sets a client up there and returns its notes.
func project(t *testing.T, content map[string]string) (*workfs.FS, func(string, Server) string) {
	files, err := workfs.Open(mcptest.WriteFiles(t, t.TempDir(), content), workfs.Options{})
	assert.NilError(t, err)
	return files, func(name string, s Server) string {
		c, err := Find(name)
		assert.NilError(t, err)
		var notes strings.Builder
		if err := c.Write(t.Context(), files, &notes, s); err != nil {
			return err.Error()
		}
		return notes.String()
	}
}

func textOf(files *workfs.FS, name string) string {
	text, _ := os.ReadFile(files.Abs(name))
	return string(text)
}

func TestWrite(t *testing.T) {
	for _, c := range clients() {
		files, write := project(t, nil)
		var printed bytes.Buffer
		assert.NilError(t, c.Print(&printed, io.Discard, server()))
		assert.Check(t, is.Contains(write(c.name, server()), "Wrote "+c.File+". "+c.next+"\nWrote "+c.skills))
		assert.Equal(t, write(c.name, server()), c.File+" is up to date.\n"+c.permission.advice()+"\n")
		assert.Equal(t, textOf(files, c.File), printed.String())
		assert.Equal(t, textOf(files, c.skills+"/forgemcp/SKILL.md"), skill.Text)
	}
	_, err := Find("emacs")
	assert.ErrorContains(t, err, `no client is called "emacs"`)

	files, write := project(t, map[string]string{"opencode.jsonc": "// mine\n"})
	write("opencode", server())
	assert.Check(t, strings.Contains(textOf(files, "opencode.jsonc"), "--find-workspace"))
	assert.Equal(t, textOf(files, "opencode.json"), "")
}

func TestASkillIsNeverReplaced(t *testing.T) {
	const name = ".agents/skills/forgemcp/SKILL.md"
	savedOnWindows := textpos.BOM + strings.ReplaceAll(skill.Text, "\n", "\r\n")
	for text, isOurs := range map[string]bool{"mine": false, savedOnWindows: true} {
		files, write := project(t, map[string]string{name: text})
		assert.Equal(t, strings.Contains(write("codex", server()), "was kept"), !isOurs)
		assert.Equal(t, textOf(files, name), text)
	}
	files, write := project(t, map[string]string{".claude": "a file in the folder's place"})
	assert.Check(t, is.Regexp("(?s)^Wrote .mcp.json.*The skill was not installed", write("claude", server())))
	s := server()
	s.NoSkill = true
	write("codex", s)
	assert.Equal(t, textOf(files, name), "")
}

func TestToolsAreAllowedOnlyOnRequest(t *testing.T) {
	const local = ".claude/settings.local.json"
	allowing := server()
	allowing.AllowTools = true
	for client, want := range map[string][2]string{
		"codex":  {".codex/config.toml", `default_tools_approval_mode = "approve"`},
		"gemini": {".gemini/settings.json", `"trust": true`},
		"claude": {local, `"allow": ["Bash(ls)", "mcp__forgemcp"]`},
	} {
		files, write := project(t, map[string]string{local: `{"permissions": {"allow": ["Bash(ls)"]}}`})
		assert.Check(t, is.Contains(write(client, server()), "--allow-tools"))
		assert.Check(t, !strings.Contains(textOf(files, want[0]), want[1]))
		for _, s := range []Server{allowing, allowing, server()} {
			assert.Check(t, !strings.Contains(write(client, s), "--allow-tools"))
			assert.Check(t, is.Contains(textOf(files, want[0]), want[1]))
		}
	}
	files, write := project(t, map[string]string{local: `{"permissions": {"allow": "all"}}`})
	assert.Check(t, is.Contains(write("claude", allowing), `its "permissions.allow" is not a list`))
	assert.Equal(t, textOf(files, ".mcp.json"), "")
}

func TestTheUsersChoicesOfToolsetsAndTimeWin(t *testing.T) {
	files, write := project(t, nil)
	s := server()
	s.Flags = []string{"--config=settings.json", "--host-timeout-sec=90"}
	write("gemini", s)
	write("gemini", server())
	assert.NilError(t, mcptest.Contains(textOf(files, ".gemini/settings.json"), `{"mcpServers": {"forgemcp":
		{"timeout": 90000, "args": ["--find-workspace", "--config=settings.json", "--host-timeout-sec=90"]}}}`))
	write("codex", server("FORGEMCP_TOOLSETS=all"))
	assert.Check(t, !strings.Contains(textOf(files, ".codex/config.toml"), "compact"))
}
