//go:build hosts

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gotest.tools/v3/assert"
	is "gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/cmd/dev/plugin"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// registryModule is the MCP registry's own code, which has the schemas of server.json.
const registryModule = "github.com/modelcontextprotocol/registry@v1.5.0"

// TestPackagesInstall needs the tools of its row in `dev matrix`.
func TestPackagesInstall(t *testing.T) {
	c := testCheckout(t, mcptest.ModuleRoot())
	dist := c.in(filepath.Join(t.TempDir(), "dist"))
	assert.NilError(t, c.distribute(dist.root, []platform{{runtime.GOOS, runtime.GOARCH}}))
	only := func(pattern string) string {
		files, _ := filepath.Glob(dist.path(pattern))
		assert.Assert(t, is.Len(files, 1), pattern)
		return files[0]
	}

	t.Run("npm", func(t *testing.T) {
		outside := c.in(t.TempDir()).with("npm_config_cache=" + t.TempDir())
		install := func(tarballs ...string) string {
			prefix := filepath.Join(t.TempDir(), "with space")
			flags := []string{"install", "--global", "--offline", "--prefix", prefix}
			must(t, outside, "npm", append(flags, tarballs...)...)
			return filepath.Join(prefix, "bin", "forgemcp")
		}
		launcher := only("forgemcp-[0-9]*.tgz")
		program := install(launcher, only("forgemcp-linux-*.tgz"))
		buildAndTestExample(t, c, program)
		servesCompact(t, c.server(program, t.TempDir(), "--toolsets", "compact"))
		assert.ErrorContains(t, exec.Command(program, "no-such-command").Run(), "exit status 2")
		said, err := exec.Command(install(launcher), "version").CombinedOutput()
		assert.ErrorContains(t, err, "exit status 1")
		assert.Check(t, is.Contains(string(said), "is not installed"))
	})

	t.Run("mcpb", func(t *testing.T) {
		bundle := c.in(t.TempDir())
		must(t, bundle, "mcpb", "unpack", only("*.mcpb"), bundle.root)
		must(t, bundle, "mcpb", "validate", "manifest.json")
		var manifest struct {
			Server struct {
				Config struct {
					Command string
					Args    []string
				} `json:"mcp_config"`
			}
		}
		readJSON(t, bundle.path("manifest.json"), &manifest)
		expand := strings.NewReplacer("${__dirname}", bundle.root, "${user_config.workspace}", t.TempDir()).Replace
		server := c.with(mcptest.Isolation(t.TempDir())...).command(expand(manifest.Server.Config.Command))
		for _, argument := range manifest.Server.Config.Args {
			server.Args = append(server.Args, expand(argument))
		}
		servesCompact(t, server)
	})

	t.Run("server.json", func(t *testing.T) {
		var module struct{ Dir string }
		downloaded := must(t, c.in(t.TempDir()), "go", "mod", "download", "-json", registryModule)
		assert.NilError(t, json.Unmarshal([]byte(downloaded), &module))
		schema, err := jsonschema.NewCompiler().Compile(
			filepath.Join(module.Dir, "internal/validators/schemas", plugin.ServerSchema+".json"))
		assert.NilError(t, err)
		var entry map[string]any
		readJSON(t, only("server.json"), &entry)
		assert.NilError(t, schema.Validate(entry))
		// The registry also requires the npm package to name the entry.
		about := must(t, dist, "tar", "-xzOf", only("forgemcp-[0-9]*.tgz"), "package/package.json")
		assert.NilError(t, mcptest.Contains(about, `{"mcpName": "`+entry["name"].(string)+`"}`))
	})
}

func readJSON(t *testing.T, path string, into any) {
	data, err := os.ReadFile(path)
	assert.NilError(t, err)
	assert.NilError(t, json.Unmarshal(data, into))
}

func servesCompact(t *testing.T, server *exec.Cmd) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	assert.NilError(t, err)
	listed, err := session.ListTools(t.Context(), nil)
	assert.NilError(t, err)
	assert.Check(t, len(listed.Tools) > 0 && len(listed.Tools) <= 16, "%d tools", len(listed.Tools))
	assert.NilError(t, session.Close())
}
