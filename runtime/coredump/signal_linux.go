package coredump

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Signal is the kernel's siginfo_t.
type Signal struct {
	Number, _, Code, _ int32
	Address            uint64
	_                  [104]byte
}

// ReadSignal returns the signal that a traced thread is about to get.
func ReadSignal(id int) (*Signal, error) {
	s := &Signal{}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE,
		unix.PTRACE_GETSIGINFO, uintptr(id), 0, uintptr(unsafe.Pointer(s)), 0, 0)
	if errno != 0 {
		return nil, errno
	}
	return s, nil
}

// WasSent tells a signal from kill, raise or abort from one that the processor caused.
func (s *Signal) WasSent() bool { return s.Code <= 0 }

func (s *Signal) describe() string {
	const fromKernel = 0x80
	switch number := unix.Signal(s.Number); {
	case s.WasSent():
		return ""
	case number == unix.SIGSEGV && s.Code == 1:
		return fmt.Sprintf("address not mapped to object (fault address: %#x)", s.Address)
	case number == unix.SIGSEGV && s.Code == 2:
		return fmt.Sprintf("invalid permissions for mapped object (fault address: %#x)", s.Address)
	case number == unix.SIGSEGV && s.Code == fromKernel:
		return "invalid address"
	case number == unix.SIGBUS:
		return fmt.Sprintf("bus error (fault address: %#x)", s.Address)
	case number == unix.SIGFPE && s.Code == 1:
		return "integer divide by zero"
	}
	return ""
}

// isOverflow reports whether a fault is at the stack pointer, or in a frame that reaches beyond the stack.
func (s *Signal) isOverflow(all []mapping, sp uint64) bool {
	const below, largestFrame = 4096, 1 << 32
	stack := stackOf(all, sp)
	return unix.Signal(s.Number) == unix.SIGSEGV && !s.WasSent() && sp > below &&
		s.Address >= sp-below && s.Address < stack.start && stack.start-s.Address < largestFrame
}
