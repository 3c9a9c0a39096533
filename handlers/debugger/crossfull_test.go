//go:build linux && cross

package debugger_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

// These tests are slow, or need qemu-system-arm. `go run ./cmd/dev matrix cross` runs them.

// GDB is preferred here, and so must give way to lldb-dap for a processor that it does not know.
func TestCrossFullScenarios(t *testing.T) {
	mcptest.RunScenarios(t, "cross/full", "FORGEMCP_GDB="+gdb(t))
}

var firmware = map[string]string{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(fw C)
add_executable(fw main.c)
target_compile_options(fw PRIVATE -mcpu=cortex-m3 -mthumb)
target_link_options(fw PRIVATE -mcpu=cortex-m3 -mthumb -nostdlib -T${CMAKE_SOURCE_DIR}/link.ld)
`,
	"link.ld": `ENTRY(reset)
SECTIONS {
  .text 0 : { KEEP(*(.vectors)) *(.text*) }
  .bss 0x20000000 : { *(.bss*) }
}
`,
	"main.c": `unsigned ticks;
void tick(unsigned by) {
  ticks += by;
}
void reset(void) {
  for (;;) tick(3);
}
__attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20001000, reset};
`,
}

// QEMU's stub for a whole board stands in for OpenOCD.
func TestCrossFirmware(t *testing.T) {
	dir, listener := mcptest.WriteFiles(t, t.TempDir(), firmware), listen(t)
	server := mcptest.Start(t, dir, "--debug-server", listener.Addr().String())
	version, err := exec.Command("arm-none-eabi-gcc", "-dumpversion").Output()
	assert.NilError(t, err)
	major, _, _ := strings.Cut(string(version), ".")
	kit := "kit-gcc-" + major + "-arm-none-eabi"
	server.Call("cmake__select_kit", map[string]any{"kit": kit})
	server.Call("project__build", nil).Want(`{"status":"passed"}`)
	server.Fail(errcode.Unsupported, "project__run", `{"target":"fw"}`)
	server.Fail(errcode.Unsupported, "debugger__launch", `{"target":"fw","remote":false}`)

	socket, err := listener.File()
	assert.NilError(t, err)
	defer socket.Close()
	board := exec.Command("qemu-system-arm", "-M", "mps2-an385", "-nodefaults", "-display", "none", "-S",
		"-qmp", "stdio", "-kernel", "build/forgemcp/"+kit+"/fw",
		"-chardev", "socket,id=stub,fd=3,server=on,wait=off,nodelay=on", "-gdb", "chardev:stub")
	board.Dir, board.ExtraFiles, board.Stderr = dir, []*os.File{socket}, t.Output()
	_, err = board.StdinPipe()
	assert.NilError(t, err)
	greeting, err := board.StdoutPipe()
	assert.NilError(t, err)
	assert.NilError(t, board.Start())
	defer board.Wait()
	defer board.Process.Kill()
	_, err = greeting.Read(make([]byte, 1))
	assert.NilError(t, err)

	server.Call("debugger__launch", `{"target":"fw","functions":["tick"]}`).
		Want(`{"stop":{"line":3,"frames":[{"function":"tick"},{"function":"reset"}],"locals":[{"value":"3"}]},"warnings":null}`)
	server.Call("debugger__continue", nil).Want(`{"stop":{"line":3}}`)
	server.Call("debugger__evaluate", `{"expression":"0x20000000","memory":4}`).
		Want(`{"memory":["0x20000000 03 00 00 00  ...."]}`)
	server.Call("debugger__variables", `{"registers":true,"disassemble":1}`).
		Want(`{"registers":"~^r0=0x3 .* sp=0x20000f","instructions":["~^=> 0x\\w+ ldr r3"]}`)

	// The board runs on after a session, and is not flashed by the next.
	mcptest.WriteFiles(t, dir, map[string]string{"main.c": strings.Replace(firmware["main.c"], "tick(3)", "tick(4)", 1)})
	server.Call("debugger__stop", nil)
	server.Call("debugger__launch", `{"target":"fw"}`).Want(`{"state":"running","warnings":["~does not hold the code"]}`)
	server.Call("debugger__pause", nil).Want(`{"stop":{"reason":"pause","path":"main.c"}}`)
}
