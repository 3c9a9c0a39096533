//go:build linux || darwin

package proc

import "golang.org/x/sys/unix"

// ShellStatus returns the exit status that a shell would give for a program's end.
func ShellStatus(r Result) int {
	if r.Signal != "" {
		return 128 + int(unix.SignalNum(r.Signal))
	}
	return r.ExitCode
}
