// Package agenthost runs a real agent host, such as Codex, against a scripted
// model. The host gets a new home, an environment of its own and no network.
//
// `dev matrix host` installs each host and sets two variables:
// FORGEMCP_TEST_HOST is its name, and FORGEMCP_TEST_HOST_PREFIX a folder with
// bin/node and hosts/node_modules/.bin/NAME.
package agenthost

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/mcptest/scripted"
)

const isolated = "FORGEMCP_TEST_HOST_ISOLATED"

// Main is the TestMain of a package that runs hosts. It starts the tests again in
// Linux namespaces that have only loopback, and whose processes all end with them.
func Main(m *testing.M) {
	if os.Getenv(isolated) != "" {
		os.Exit(m.Run())
	}
	// The shell stays as the first process, to reap orphans.
	flags := []string{"--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc",
		"sh", "-c", `ip link set lo up && "$@"; exit $?`, "sh"}
	tests := exec.Command("unshare", append(flags, os.Args...)...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), isolated+"=1"), os.Stdout, os.Stderr
	if err := tests.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "the tests in their namespaces:", err)
		os.Exit(1)
	}
}

// Host is an installed host, with a home and a model of its own.
type Host struct {
	// Name is "claude", "codex", "gemini" or "opencode", as `forgemcp setup` takes it.
	Name string
	Home string
	// Program is the path of the installed copy.
	Program string
	// Env is the whole environment of what Run and Exec start. forgemcp is on its PATH.
	Env []string
	// Flags go before the prompt. At first they choose a model whose tools are plain functions.
	Flags []string

	t     *testing.T
	kind  kind
	url   string
	model atomic.Pointer[scripted.Model]
}

// New returns the host that the environment names. It trusts the folders.
func New(t *testing.T, trusted ...string) *Host {
	interfaces, err := net.Interfaces()
	assert.NilError(t, err)
	isOutward := func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }
	assert.Assert(t, !slices.ContainsFunc(interfaces, isOutward), "TestMain must call agenthost.Main")
	name, prefix := os.Getenv("FORGEMCP_TEST_HOST"), os.Getenv("FORGEMCP_TEST_HOST_PREFIX")
	k, known := kinds[name]
	assert.Assert(t, known && filepath.IsAbs(prefix), "run these tests with `go run ./cmd/dev matrix host`")

	h := &Host{Name: name, Home: t.TempDir(), Flags: slices.Clone(k.flags), t: t, kind: k}
	h.Program = filepath.Join(prefix, "hosts", "node_modules", ".bin", name)
	h.model.Store(scripted.New())
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.model.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(service.Close)
	h.url = service.URL

	bin := t.TempDir()
	assert.NilError(t, os.Symlink(mcptest.Binary(t), filepath.Join(bin, "forgemcp")))
	assert.NilError(t, os.Symlink(filepath.Join(prefix, "bin", "node"), filepath.Join(bin, "node")))
	assert.NilError(t, os.Symlink(h.Program, filepath.Join(bin, name)))
	files, env := k.configure(h.url, trusted)
	mcptest.WriteFiles(t, h.Home, files)
	h.Env = append(env, "HOME="+h.Home, "TMPDIR="+t.TempDir(), "LANG=C.UTF-8", "PATH="+bin+":"+os.Getenv("PATH"))
	return h
}

// Tool returns the model's call of one of ForgeMCP's tools, under the name that the host gives it.
func (h *Host) Tool(name string, arguments map[string]any) scripted.Call {
	return scripted.Call{Namespace: h.kind.namespace, Name: h.kind.prefix + name, Arguments: arguments}
}

// Script has the model make the calls in the conversation that starts next.
func (h *Host) Script(calls ...scripted.Call) *scripted.Model {
	model := scripted.New(calls...)
	h.model.Store(model)
	return model
}

// Run gives the host a task in a folder, without a terminal, and has the model make the calls.
// It returns what the model was sent: a request before each call, and one with all the results.
// With FORGEMCP_TEST_HOST_RECORD, those are also saved in that folder.
func (h *Host) Run(dir string, calls ...scripted.Call) []scripted.Request {
	h.t.Helper()
	model := h.Script(calls...)
	output := h.Exec(dir, h.Name, slices.Concat(h.kind.command, h.Flags, h.kind.prompt)...)
	requests := model.Requests()
	if folder := os.Getenv("FORGEMCP_TEST_HOST_RECORD"); folder != "" {
		for i, request := range requests {
			name := fmt.Sprintf("%s-%d.json", strings.ReplaceAll(h.t.Name(), "/", "-"), i)
			mcptest.WriteFiles(h.t, folder, map[string]string{name: request.Body})
		}
	}
	assert.Equal(h.t, len(requests), len(calls)+1, output)
	assert.Equal(h.t, len(requests[len(calls)].Results), len(calls), output)
	return requests
}

// Exec runs a program on Env's PATH, such as forgemcp, git or the host. It must succeed.
func (h *Host) Exec(dir, program string, arguments ...string) (output string) {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", slices.Concat([]string{program}, arguments)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(slices.Clip(h.Env), "PWD="+dir), 15*time.Second
	printed, err := cmd.CombinedOutput()
	assert.NilError(h.t, err, "%s %q:\n%s", program, arguments, printed)
	return string(printed)
}
