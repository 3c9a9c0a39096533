//go:build unix

package cmake_test

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestCCache(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "launcher", mcptest.GitEnv()...)
}

// startDistccd serves on loopback only. stop ends the daemon, and returns its log.
func startDistccd(t *testing.T) (address string, stop func() string) {
	// It cannot choose a port, and another program may take the free one first.
	for tries := 1; ; tries++ {
		address, stop, listening := tryDistccd(t)
		if listening {
			return address, stop
		}
		assert.Assert(t, tries < 3, "distccd ended: %s", stop())
	}
}

func tryDistccd(t *testing.T) (address string, stop func() string, listening bool) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	address, port := free.Addr().String(), strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	free.Close()

	daemon := exec.Command("distccd", "--daemon", "--no-detach", "--listen", "127.0.0.1", "--allow", "127.0.0.1",
		"--port", port,
		"--jobs", "2", "--log-stderr", "--log-level", "info")
	// It may change its user, and it signals its whole group when it ends.
	daemon.Env, daemon.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	stderr, err := daemon.StderrPipe()
	assert.NilError(t, err)
	assert.NilError(t, daemon.Start())
	var log strings.Builder
	lines := bufio.NewScanner(stderr)
	stop = sync.OnceValue(func() string {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		for lines.Scan() {
			log.WriteString(lines.Text() + "\n")
		}
		_ = daemon.Wait()
		return log.String()
	})
	t.Cleanup(func() { stop() })
	for !listening && lines.Scan() {
		log.WriteString(lines.Text() + "\n")
		listening = strings.Contains(lines.Text(), "listening on "+address)
	}
	return address, stop, listening
}

func TestDistccCompilesElsewhere(t *testing.T) {
	t.Parallel()
	address, stop := startDistccd(t)
	dir := mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.23)
project(p CXX)
add_executable(app main.cpp)
target_compile_options(app PRIVATE -Wall)
add_custom_target(flags ALL COMMAND sh -c "env > env.txt" VERBATIM)`,
		"main.cpp": "#include \"a.h\"\nint main() { return a(); }\n",
		"a.h":      "inline int a() {\n  int unused;\n  return 0;\n}\n",
	})
	env := []string{"DISTCC_HOSTS=" + address + "/7", "DISTCC_FALLBACK=0", "DISTCC_DIR=" + t.TempDir(),
		"CMAKE_BUILD_PARALLEL_LEVEL="}
	start := func(flags ...string) *mcptest.Server {
		flags = append(flags, "--compiler-launcher", "distcc", "--cmake-generator", "Unix Makefiles")
		return mcptest.StartWith(t, mcptest.Options{Workspace: dir, Flags: flags, Env: env})
	}
	wantJobs := func(option string) {
		t.Helper()
		seen, err := os.ReadFile(filepath.Join(dir, "build", "env.txt"))
		assert.NilError(t, err)
		assert.Assert(t, cmp.Regexp(`(?m)^MAKEFLAGS=.*`+option+`\b`, string(seen)))
	}

	s := start()
	s.Call("cmake__build", nil).Want(`{"status":"passed","diagnostics":[{"severity":"warning","path":"a.h","line":2}]}`)
	wantJobs("-j7")
	s = start("--jobs", "5")
	s.Call("cmake__build", nil).Want(`{"status":"passed","warning_count":1}`)
	wantJobs("-j5")
	s.Call("cmake__build", `{"parallel_jobs":3}`)
	wantJobs("-j3")

	mcptest.WriteFiles(t, dir, map[string]string{"main.cpp": "int main() {\n  return missing;\n}\n"})
	s.Call("cmake__build", nil).Want(`{"status":"failed","error_count":1,"diagnostics":[{"path":"main.cpp","line":2,"column":10}]}`)
	s.Call("clangd__diagnostics", `{"path":"main.cpp"}`).Want(`{"diagnostics":[{"line":2,"message":"~missing"},"..."]}`)
	log := stop()
	assert.Assert(t, cmp.Regexp(`COMPILE_OK .*main\.cpp`, log))
	assert.Assert(t, cmp.Regexp(`COMPILE_ERROR .*main\.cpp`, log))
}

func TestDoctorShowsTheLauncher(t *testing.T) {
	t.Parallel()
	doctor := func(launcher string) string {
		command := exec.CommandContext(t.Context(), mcptest.Binary(t), "doctor", "--compiler-launcher", launcher)
		command.Dir, command.Env = t.TempDir(), append(os.Environ(), mcptest.Isolation(t.TempDir())...)
		output, _ := command.Output()
		return string(output)
	}
	assert.Assert(t, cmp.Regexp(`compiler-launcher +ok +\d`, doctor("ccache")))
	assert.Assert(t, cmp.Regexp(`Not ready.*\n.*compiler-launcher .* not found`, doctor("no-such-launcher")))
}
