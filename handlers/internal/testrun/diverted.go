package testrun

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/proc"
)

// DivertReports has the sanitizers of a command, which has its whole environment, write to files, where
// neither the program nor a script can discard their reports. take returns those, and must be called once.
func DivertReports(c *proc.Command) (take func() []byte, err error) {
	nothing := func() []byte { return nil }
	hasLogPath := func(entry string) bool {
		last := strings.LastIndex(entry, "log_path=")
		return strings.Contains(entry, "SAN_OPTIONS=") && last >= 0 && !strings.HasPrefix(entry[last:], "log_path=stderr")
	}
	if runtime.GOOS != "linux" || slices.ContainsFunc(c.Env, hasLogPath) {
		return nothing, nil
	}
	if b := readBinary(c.Path); b.native && !b.sanitized || b.hasDeathTests {
		return nothing, nil
	}
	var h hiddenReports
	if h.dir, err = os.MkdirTemp("", "forgemcp-reports-"); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(h.dir, "reports"), 0o700); err != nil {
		os.Remove(h.dir)
		return nil, err
	}
	c.Env = slices.Concat(c.Env, h.options(c.Env))
	return func() []byte {
		defer os.RemoveAll(h.dir)
		return bytes.Join(h.takeReports(), []byte("\n"))
	}, nil
}
