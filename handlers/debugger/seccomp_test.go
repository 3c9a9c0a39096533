//go:build linux

package debugger_test

import (
	"path/filepath"
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// keepRandomAddresses runs a command that cannot turn address randomization off, as under Docker's seccomp profile.
const keepRandomAddresses = `#include <cerrno>
#include <cstddef>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int, char **argv) {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_personality, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, ADDR_NO_RANDOMIZE, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 1;
  return execv(argv[1], argv + 1);
}
`

func TestLaunchWhereAddressesStayRandom(t *testing.T) {
	t.Parallel()
	wrapper := filepath.Join(project(t, t.TempDir(), toolchain.GXX, keepRandomAddresses), "app")
	server := mcptest.StartWith(t, mcptest.Options{
		Workspace: project(t, t.TempDir(), toolchain.GXX, "int main() {\n  return *(volatile int *)0;\n}\n"),
		Command:   []string{wrapper, mcptest.Binary(t)}, Flags: []string{"--gdb", gdb(t)},
	})
	for _, adapter := range []string{"lldb-dap", "gdb"} {
		server.Call("debugger__launch", map[string]any{"program": "app", "adapter": adapter}).
			Want(`{"stop":{"signal":"SIGSEGV","line":2}}`)
		server.Call("debugger__stop", nil)
	}
}
