package setup

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/golden"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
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
	c, _ := Find(map[string]string{".json": "gemini", ".toml": "codex"}[filepath.Ext(file)])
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
		assert.Equal(t, get(values, c.servers, entryName, "command"), value)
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

func TestWrite(t *testing.T) {
	files, err := workfs.Open(t.TempDir(), workfs.Options{})
	assert.NilError(t, err)
	for _, c := range clients() {
		var printed, notes bytes.Buffer
		assert.NilError(t, c.Print(&printed, io.Discard, server()))
		for range 2 {
			assert.NilError(t, c.Write(t.Context(), files, &notes, server()))
		}
		written, err := os.ReadFile(files.Abs(c.File))
		assert.NilError(t, err)
		assert.Equal(t, string(written), printed.String())
		assert.Equal(t, notes.String(), "Wrote "+c.File+". "+c.next+"\n"+c.File+" is up to date.\n")
	}
	_, err = Find("emacs")
	assert.ErrorContains(t, err, `no client is called "emacs"`)
}
