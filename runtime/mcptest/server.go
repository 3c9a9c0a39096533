// Package mcptest tests the real binary through MCP. It holds every answer to
// the contract, and notes each tool that succeeds for the conformance tests.
//
// Go tests use Start. A scenario is a testscript txtar file in
// testdata/scenarios/<toolset>/, run by RunScenarios, whose files are the
// workspace. Beside testscript's own commands (cmp, cp, exec, exists, env, grep,
// mkdir, rm, stdout, symlink and so on) it has:
//
//	serve [FLAG...]       (re)start the server, with the script's environment; the first call does too
//	call TOOL ['JSON']    call a tool, which must give a result; a job is waited for to its end
//	fail CODE TOOL ['JSON']  call a tool, which must give this error
//	[!] want 'JSON'       the last result must (not) contain this; see Answer.Want
//	within BYTES          the last result or error must be no larger
//	keep NAME PATH        set $NAME to a value of the last result, such as changes.0.sha256
//	example NAME          copy examples/NAME into the workspace
//	write PATH TEXT       write a file, in place; TEXT has Go's escapes, such as \r\n and \x00
//	seq COUNT PATH        write a file with the numbers from 1, one to a line
//	backdate PATH...      set the modification time to the year 2000
//
// The last result or error is also stdout. In JSON, ${NAME} is a variable,
// ${sha:PATH} is a file's hash and ${file:PATH} is its content.
package mcptest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// ModuleRoot returns the folder that holds go.mod.
var ModuleRoot = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// binary is FORGEMCP_TEST_BINARY, or a build in the module's .cache folder, which
// go build leaves alone while it is current.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("FORGEMCP_TEST_BINARY"); path != "" {
		return path, nil
	}
	path := filepath.Join(ModuleRoot(), ".cache", "forgemcp")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-o", path, "./cmd/forgemcp")
	build.Dir = ModuleRoot()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the server: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of the server under test.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Options say how to start a server.
type Options struct {
	// ClientName is what the client calls itself, if not "mcptest".
	ClientName string
	Workspace  string
	Flags      []string
	// Command, if given, starts the server in place of the binary under test. Flags are added to it.
	Command []string
	// Env is added to the test's environment.
	Env []string
	// ReplaceEnv makes Env the whole environment. It must then name a home of the test's own.
	ReplaceEnv bool
	// Client configures the SDK's client: progress, elicitation, logging.
	Client *mcp.ClientOptions
	// Protocol is the protocol version to ask for; the newest when empty.
	Protocol string
}

// Server is a running server and its client.
type Server struct {
	Workspace string
	Session   *mcp.ClientSession
	// Process is the server's.
	Process *os.Process

	t       testing.TB
	stderr  string // a file
	schemas schemas
}

// Start serves a workspace until the test ends.
func Start(t testing.TB, workspace string, flags ...string) *Server {
	t.Helper()
	return StartWith(t, Options{Workspace: workspace, Flags: flags})
}

// StartWith is Start with more choices.
func StartWith(t testing.TB, options Options) *Server {
	t.Helper()
	private := t.TempDir()
	env := options.Env
	if !options.ReplaceEnv {
		env = slices.Concat(os.Environ(), Isolation(private), env)
	}
	s, err := start(options, env, private)
	if err != nil {
		t.Fatal(err)
	}
	s.t = t
	t.Cleanup(func() {
		if err := s.stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Isolation returns the variables that keep a server's settings and stored data
// in a folder.
func Isolation(folder string) []string {
	env := []string{
		"FORGEMCP_CONFIG_DIR=" + filepath.Join(folder, "config"),
		"FORGEMCP_STATE_DIR=" + filepath.Join(folder, "state"),
		// By default a -race build sleeps for a second at exit, and so would each keeper.
		"GORACE=atexit_sleep_ms=0",
	}
	if keeper := os.Getenv("FORGEMCP_TEST_PLAIN_BINARY"); keeper != "" {
		env = append(env, "FORGEMCP_TEST_KEEPER="+keeper)
	}
	return env
}

func start(options Options, env []string, private string) (*Server, error) {
	command := options.Command
	if command == nil {
		path, err := binary()
		if err != nil {
			return nil, err
		}
		command = []string{path}
	}
	stderr, err := os.CreateTemp(private, "stderr")
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	cmd := exec.Command(command[0], slices.Concat(command[1:], options.Flags)...)
	cmd.Dir, cmd.Env, cmd.Stderr = options.Workspace, env, stderr
	s := &Server{Workspace: options.Workspace, stderr: stderr.Name()}
	identity := &mcp.Implementation{Name: cmp.Or(options.ClientName, "mcptest"), Version: "1"}
	client := mcp.NewClient(identity, options.Client)
	s.Session, err = client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: options.Protocol})
	if err != nil {
		return nil, fmt.Errorf("starting the server: %w\n%s", err, s.Stderr())
	}
	s.Process = cmd.Process
	return s, nil
}

// Stderr returns the server's log so far.
func (s *Server) Stderr() string {
	log, _ := os.ReadFile(s.stderr)
	return string(log)
}

// faultInLog does not take the bare word for a panic: a list of goroutines names
// runtime/panic.go whenever one is running a deferred call.
var faultInLog = lazy.Regexp(`(?m)DATA RACE|"panic"|panicked|^panic: |^fatal error: |: panic serving`)

func (s *Server) stop() error {
	s.Session.Close()
	if log := s.Stderr(); faultInLog.Get().MatchString(log) {
		return fmt.Errorf("the server's log shows a fault:\n%s", log)
	}
	return nil
}

// NoteSuccess records a tool's successful real call in FORGEMCP_TEST_LEDGER.
// Calls through a Server are recorded already.
func NoteSuccess(tool string) {
	if ledger := os.Getenv("FORGEMCP_TEST_LEDGER"); ledger != "" {
		os.WriteFile(filepath.Join(ledger, tool), nil, 0o644)
	}
}

// Example copies a project under examples/ to a new folder, and returns it.
func Example(t testing.TB, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := copyExample(name, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func copyExample(name, dir string) error {
	return os.CopyFS(dir, os.DirFS(filepath.Join(ModuleRoot(), "examples", name)))
}

// WriteFiles writes files, given by their paths with /, under dir and returns dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
