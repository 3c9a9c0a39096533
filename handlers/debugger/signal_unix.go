//go:build unix

package debugger

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// signalName is such as "SIGSEGV", or empty for a number that is no signal.
func signalName(number int) string {
	if runtime.GOOS == "linux" && number >= 34 && number <= 64 {
		return fmt.Sprint("SIG", number) // a real-time signal, as GDB calls it
	}
	return unix.SignalName(unix.Signal(number))
}
