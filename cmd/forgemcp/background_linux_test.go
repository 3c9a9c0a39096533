package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

// A shell runs commands in one workspace, with one state folder. Its path is too long for a socket's address.
type shell struct {
	t                       *testing.T
	program, dir, stateHome string
	env                     []string
}

func newShell(t *testing.T, dir string) *shell {
	t.Parallel()
	s := &shell{t: t, program: mcptest.Binary(t), dir: dir}
	s.stateHome = filepath.Join(t.TempDir(), strings.Repeat("long é ", 20))
	s.env = append(os.Environ(), mcptest.Isolation(s.stateHome)...)
	t.Cleanup(func() {
		s.command("stop").Run()
		s.waitFor(0)
		logs, _ := filepath.Glob(filepath.Join(s.stateHome, "state/workspaces/*/background/*.log"))
		for _, log := range logs {
			said, _ := os.ReadFile(log)
			assert.Check(t, !bytes.Contains(said, []byte("goroutine ")), "a crash or a data race:\n%s", said)
		}
	})
	return s
}

func (s *shell) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(s.program, arguments...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// start makes a call that starts a server, and that the server refuses without any work. It returns what was printed.
func (s *shell) start(flags ...string) string {
	out, _ := s.command(append(flags, "call", "clangd__hover", `{"line":"x"}`)...).CombinedOutput()
	assert.Check(s.t, cmp.Contains(string(out), "invalid_arguments"))
	return string(out)
}

// servers returns the ids of the background servers that run with the state folder.
func (s *shell) servers() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte("background-server")) &&
			bytes.Contains(line, []byte(s.stateHome)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s *shell) server() int {
	s.t.Helper()
	pids := s.servers()
	assert.Assert(s.t, cmp.Len(pids, 1))
	return pids[0]
}

func (s *shell) waitFor(servers int) {
	s.t.Helper()
	until(s.t, func() string {
		if pids := s.servers(); len(pids) != servers {
			return fmt.Sprint("the servers are ", pids)
		}
		return ""
	})
}

func TestFirstCallsShareOnePrivateServer(t *testing.T) {
	s := newShell(t, t.TempDir())
	var calls sync.WaitGroup
	for range 6 {
		calls.Go(func() { assert.Check(t, !strings.Contains(s.start(), "background")) })
	}
	calls.Wait()
	s.server()

	sockets, _ := filepath.Glob(filepath.Join(s.stateHome, "state/workspaces/*/background/call.sock"))
	assert.Assert(t, cmp.Len(sockets, 1))
	for _, path := range []string{sockets[0], filepath.Dir(sockets[0])} {
		info, err := os.Stat(path)
		assert.NilError(t, err)
		assert.Equal(t, info.Mode().Perm()&0o077, os.FileMode(0), path)
	}
	assert.NilError(t, s.command("stop").Run())
	assert.Check(t, cmp.Len(s.servers(), 0))
}

func TestServerIsReplacedWhenAnythingDiffers(t *testing.T) {
	s := newShell(t, t.TempDir())
	s.start()
	last := s.server()
	s.env = append(s.env, "OLDPWD=/elsewhere", "SHLVL=9")
	s.start()
	assert.Equal(t, s.server(), last)

	replaced := func(reason string, flags ...string) {
		t.Helper()
		assert.Check(t, cmp.Regexp("replacing the background server, which differs in .*"+reason, s.start(flags...)))
		assert.Assert(t, s.server() != last)
		last = s.server()
	}
	replaced("--mode", "--mode", "read-only")
	replaced("--mode")
	s.env = append(s.env, "CXXFLAGS=-O2")
	replaced(`\$CXXFLAGS`)

	settings := map[string]string{"settings.json": `{"denied_paths": ["a"]}`}
	mcptest.WriteFiles(t, s.dir, settings)
	s.env = append(s.env, "FORGEMCP_CONFIG=settings.json")
	replaced("--config")
	mcptest.WriteFiles(t, s.dir, map[string]string{"settings.json": `{"denied_paths": ["b"]}`})
	replaced("--denied-path")

	s.start("--allow-elevated")
	const hook = `{"event":"AfterTool","command":"true"}`
	mcptest.WriteFiles(t, s.stateHome, map[string]string{"config/hooks/a.json": hook})
	replaced("the hooks", "--allow-elevated")

	// cp writes the copy, since a program cannot start while a child of this process has it open for writing.
	other := filepath.Join(t.TempDir(), "forgemcp")
	assert.NilError(t, exec.Command("cp", s.program, other).Run())
	s.program = other
	replaced("the program", "--allow-elevated")
}

func TestServerEndsByItself(t *testing.T) {
	s := newShell(t, filepath.Join(t.TempDir(), "project"))
	assert.NilError(t, os.Mkdir(s.dir, 0o700))
	s.start("--background-idle-sec", "0.5")
	s.waitFor(0)

	s.start()
	first := s.server()
	assert.NilError(t, os.Remove(s.dir))
	assert.NilError(t, os.Mkdir(s.dir, 0o700))
	s.start()
	s.waitFor(1)
	assert.Assert(t, s.server() != first, "it served a folder that has been deleted")

	assert.NilError(t, os.RemoveAll(s.stateHome))
	s.waitFor(0)
}

func TestServerHoldsNoFileOfItsCaller(t *testing.T) {
	s := newShell(t, t.TempDir())
	r, w, err := os.Pipe()
	assert.NilError(t, err)
	defer r.Close()
	call := s.command("call", "clangd__hover", `{"line":"x"}`)
	call.ExtraFiles = []*os.File{w}
	call.Run()
	w.Close()
	name, err := os.Readlink(fmt.Sprint("/proc/self/fd/", r.Fd()))
	assert.NilError(t, err)
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.server()))
	assert.Check(t, len(links) > 0 && !slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return target == name
	}))
}

func TestCallThatIsCutShortLeavesNoWork(t *testing.T) {
	s := newShell(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"build.sh": "echo $$ > pid.tmp && mv pid.tmp pid\nexec sleep 300\n", "main.c": "",
	}))
	s.env = append(s.env, "FORGEMCP_BUILD_COMMAND=sh build.sh")
	for _, end := range []struct {
		do   func(call *exec.Cmd) error
		says string
	}{
		{func(call *exec.Cmd) error { return call.Process.Signal(os.Interrupt) }, "cancelled"},
		{func(call *exec.Cmd) error { return call.Process.Kill() }, ""},
		{func(*exec.Cmd) error { return syscall.Kill(s.server(), syscall.SIGKILL) }, "ended during the call"},
		{func(*exec.Cmd) error { return s.command("stop").Run() }, "cancelled"},
	} {
		var said bytes.Buffer
		call := s.command("call", "batch__run", `{"calls":[{"tool":"clangd__hover"},{"tool":"project__build"}]}`)
		call.Stdout, call.Stderr = &said, &said
		assert.NilError(t, call.Start())
		build := hangingPID(t, s.dir)
		assert.NilError(t, os.Remove(filepath.Join(s.dir, "pid")))
		assert.NilError(t, end.do(call))
		call.Wait()
		assert.Check(t, cmp.Contains(said.String(), end.says))
		waitGone(t, build)
	}
}
