//go:build linux

package debugger_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestCrossScenarios(t *testing.T) {
	t.Parallel()
	mcptest.RunScenarios(t, "cross/quick")
}

// listen opens a port on loopback for the length of a test.
func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	assert.NilError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// serveGDB gives each connection a gdbserver of its own, as its input and output.
// With a port, gdbserver would listen on every interface, whatever host it is given.
func serveGDB(t *testing.T, dir string, program ...string) (address string) {
	gdbserver, err := exec.LookPath("gdbserver")
	assert.NilError(t, err)
	listener := listen(t)
	go func() {
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := connection.File()
			server := exec.CommandContext(t.Context(), gdbserver, append([]string{"-"}, program...)...)
			server.Dir, server.Stdin, server.Stdout = dir, socket, socket
			if server.Start() == nil {
				go server.Wait()
			}
			socket.Close()
			connection.Close()
		}
	}()
	return listener.Addr().String()
}

const machineSource = `struct Pair { short low, high; };
char key[] = "<hunter2-is-not-for-you>";
int read(int *p, Pair &pair) {
  return *p + pair.low;
}
int main() {
  Pair pair{1, 0x4241};
  return read(0, pair) + %d;
}
`

func TestDebugServer(t *testing.T) {
	t.Parallel()
	dir := project(t, t.TempDir(), toolchain.GXX, fmt.Sprintf(machineSource, 1))
	assert.NilError(t, os.Rename(dir+"/app", dir+"/old"))
	project(t, dir, toolchain.GXX, fmt.Sprintf(machineSource, 2))
	run(t, dir, "cp", "app", "served")
	gdb(t)
	server := mcptest.StartWith(t, mcptest.Options{
		Workspace: dir, Flags: []string{"--debug-server", serveGDB(t, dir, "./served")},
		Env: []string{"API_TOKEN=hunter2-is-not-for-you"},
	})
	server.Fail(errcode.InvalidArguments, "debugger__launch", `{"program":"app","args":["x"]}`)
	for _, adapter := range []string{"lldb-dap", "gdb"} {
		server.Call("debugger__launch", `{"program":"app","adapter":"`+adapter+`","functions":["main"]}`).
			Want(`{"stop":{"reason":"breakpoint","line":7},"warnings":null}`)
		server.Call("debugger__step_over", nil).Want(`{"stop":{"line":8}}`)
		crash := server.Call("debugger__continue", nil)
		crash.Want(`{"stop":{"signal":"SIGSEGV","line":4}}`)

		inner := server.Call("debugger__variables", `{"registers":true,"disassemble":1}`)
		inner.Want(`{"variables":[],"registers":"~^rax=0x0 .* rip=0x","instructions":["~^=> 0x\\w+ movl? \\(%rax\\)"]}`)
		outer := server.Call("debugger__variables",
			map[string]any{"frame_id": crash.Get("stop.frames.1.frame_id"), "registers": true, "disassemble": 2})
		outer.Want(`{"instructions":["~ call.*read","~^=> "]}`)
		next := strings.Fields(outer.Get("instructions.1").(string))[1]
		outer.Want(`{"registers":"~rip=` + next + `"}`)

		server.Call("debugger__evaluate", `{"expression":"pair","memory":4}`).Want(`{"memory":["~ 01 00 41 42  \\.\\.AB$"]}`)
		server.Call("debugger__evaluate", `{"expression":"key","memory":8}`).
			Want(`{"memory":["~ 3c( \\*\\*){7}  <\\*{7}$"]}`)
		server.Call("debugger__evaluate", `{"expression":"`+next+`","memory":1}`).Want(`{"memory":["~^` + next + ` "]}`)
		server.Fail(errcode.EvaluationFailed, "debugger__evaluate", `{"expression":"p","memory":4}`)

		server.Call("debugger__launch", `{"program":"old","adapter":"`+adapter+`"}`).
			Want(`{"warnings":["~does not hold the code of old","~previous session","~main.cpp changed"]}`)
		server.Call("debugger__stop", nil)
	}
}

// Without the program's libraries, a stack that starts in one of them is lost.
func TestDebugServerKnowsLibraries(t *testing.T) {
	t.Parallel()
	dir := project(t, t.TempDir(), toolchain.GXX, "int main() {\n  __builtin_abort();\n}\n")
	server := mcptest.Start(t, dir, "--debug-server", serveGDB(t, dir, "./app"))
	server.Call("debugger__launch", `{"program":"app"}`).
		Want(`{"stop":{"signal":"SIGABRT","path":"main.cpp","line":2}}`)
}
