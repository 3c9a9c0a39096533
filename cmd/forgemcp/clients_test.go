package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// node is the command that runs a script under testdata/node, with the Node.js
// that set-up installed if it had to, and clear of the user's home folder.
func node(t *testing.T, script string, arguments ...string) *exec.Cmd {
	folder := filepath.Join(mcptest.ModuleRoot(), "testdata", "node")
	_, err := os.Stat(filepath.Join(folder, "node_modules", "playwright-core"))
	assert.NilError(t, err, "run `go run ./cmd/dev setup` first")
	program, err := exec.LookPath(filepath.Join(mcptest.ModuleRoot(), ".cache", "node", "bin", "node"))
	if err != nil {
		program = "node"
	}
	cmd := exec.CommandContext(t.Context(), program, append([]string{filepath.Join(folder, script)}, arguments...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "MCP_INSPECTOR_SECRET_STORE=memory")
	return cmd
}

func TestGitStatusApp(t *testing.T) { testApp(t, "gitstatusapp.js") }
func TestActivityApp(t *testing.T)  { testApp(t, "activityapp.js") }

// testApp runs an App's test in Chromium. Set FORGEMCP_TEST_SCREENSHOTS to a folder to see each state.
func testApp(t *testing.T, script string) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	assert.NilError(t, err)
	output, err := node(t, script, mcptest.Binary(t), chromium, t.TempDir(), os.Getenv("FORGEMCP_TEST_SCREENSHOTS")).CombinedOutput()
	assert.NilError(t, err, "%s", output)
}

func TestOnlyHostsWithAppsHearOfThem(t *testing.T) {
	t.Parallel()
	for tool, err := range mcptest.Start(t, t.TempDir()).Session.Tools(t.Context(), nil) {
		assert.NilError(t, err)
		assert.Check(t, tool.Meta["ui"] == nil, tool.Name)
	}
	for resource, err := range mcptest.Start(t, t.TempDir(), "--toolsets", "workspace").Session.Resources(t.Context(), nil) {
		assert.NilError(t, err)
		assert.Check(t, !strings.HasPrefix(resource.URI, "ui:"), resource.URI)
	}
}

func TestInspector(t *testing.T) {
	t.Parallel()
	workspace := mcptest.WriteFiles(t, t.TempDir(), map[string]string{"a.txt": "hello\n"})
	server := mcptest.StartHTTP(t, workspace)
	stdio := []string{mcptest.Binary(t), "--workspace", workspace, "--"}
	for _, variable := range mcptest.Isolation(t.TempDir()) {
		stdio = append(stdio, "-e", variable)
	}
	http := []string{server.URL, "--stored-auth-only", "--header", "Authorization: Bearer " + server.Output("token")}
	const (
		// --strict fails on a schema that some hosts cannot use.
		list = "--method tools/list --strict"
		call = "--method tools/call --tool-name workspace__search --tool-arg query=hello"
		app  = "--method tools/call --tool-name git__status --advertise-apps --app-info"
	)
	for _, c := range []struct {
		target           []string
		era, flags, want string
	}{
		{stdio, "legacy", list, `"cmake__build"`},
		{stdio, "legacy", call, `"total":1`},
		{stdio, "modern", call, `"total":1`},
		{stdio, "modern", app, `"ui://forgemcp/git/status"`},
		{http, "legacy", call, `"total":1`},
		{http, "legacy", app, `"ui://forgemcp/git/status"`},
		{http, "modern", list, `"cmake__build"`},
		{http, "modern", call, `"total":1`},
	} {
		arguments := slices.Concat([]string{"--cli"}, c.target, []string{"--protocol-era", c.era, "--format", "json"}, strings.Fields(c.flags))
		output, err := node(t, "node_modules/.bin/mcp-inspector", arguments...).CombinedOutput()
		assert.Check(t, err == nil && strings.Contains(string(output), c.want), "%s %s %s: %v\n%.2000s", c.target[0], c.era, c.flags, err, output)
	}
}

// The scenarios that need no tool, resource or prompt of the suite's own.
var fixtureFree = map[string][]string{
	"2025-11-25": {
		"server-initialize", "server-session-lifecycle", "logging-set-level", "ping", "completion-complete",
		"tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection",
	},
	"2026-07-28": {
		"server-stateless", "completion-complete", "tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams",
		"dns-rebinding-protection", "sep-2164-resource-not-found", "caching", "http-header-validation",
	},
}

// The checks within those scenarios that do need one.
var needFixtures = []string{"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}

func TestConformance(t *testing.T) {
	t.Parallel()
	server := mcptest.StartHTTP(t, t.TempDir())
	target, err := url.Parse(strings.TrimSuffix(server.URL, "/mcp"))
	assert.NilError(t, err)
	// The suite cannot send a token. The proxy adds it, and keeps Host and Origin.
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.ErrorLog = bearer(server.Output("token")), log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A quick answer closes the request's body while the proxy still reads it,
		// and the proxy then cuts the answer short. So read the body first.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	for version, scenarios := range fixtureFree {
		// One run of all is much faster than one for each. The others fail, and so does the run.
		suite := node(t, "node_modules/.bin/conformance", "server", "--url", proxy.URL+"/mcp", "--spec-version", version, "--suite", "all", "--output-dir", ".")
		output, _ := suite.CombinedOutput()
		for _, scenario := range scenarios {
			t.Run(version+"/"+scenario, func(t *testing.T) {
				reports, _ := filepath.Glob(filepath.Join(suite.Dir, "server-"+scenario+"-2*", "checks.json"))
				assert.Equal(t, len(reports), 1, "%.2000s", output)
				checkReport(t, reports[0])
			})
		}
	}
}

func checkReport(t *testing.T, path string) {
	report, err := os.ReadFile(path)
	assert.NilError(t, err)
	var checks []struct{ ID, Status, ErrorMessage string }
	assert.NilError(t, json.Unmarshal(report, &checks))
	passed := 0
	for _, check := range checks {
		if check.Status == "SUCCESS" {
			passed++
		} else if check.Status != "INFO" && check.Status != "SKIPPED" && !slices.Contains(needFixtures, check.ID) {
			t.Errorf("%+v", check)
		}
	}
	assert.Check(t, passed > 0, "no check passed")
}
