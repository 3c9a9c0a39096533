package coredump

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const isARM = runtime.GOARCH == "arm64"

// Supported reports whether dumps can be written on this system.
const Supported = isARM || runtime.GOARCH == "amd64"

// The processor, its number of general registers, and the places of some among them.
var machine, registerCount, pcIndex, spIndex, fpIndex = func() (elf.Machine, int, int, int, int) {
	if isARM {
		return elf.EM_AARCH64, 34, 32, 31, 29
	}
	return elf.EM_X86_64, 27, 16, 19, 4
}()

// A Thread is one that is stopped, with its registers as the kernel lays them out.
type Thread struct {
	ID                  int
	Registers, floating []byte
}

// ReadThread must be called on the system thread that traces id.
func ReadThread(id int) (t Thread, err error) {
	t = Thread{ID: id}
	t.floating, _ = registerSet(unix.PTRACE_GETREGSET, id, elf.NT_FPREGSET, make([]byte, 1024))
	t.Registers, err = registerSet(unix.PTRACE_GETREGSET, id, elf.NT_PRSTATUS, make([]byte, 1024))
	if err == nil && len(t.Registers) != 8*registerCount {
		err = unix.ENOEXEC // a 32-bit program
	}
	return t, err
}

func registerSet(request, id int, set elf.NType, data []byte) ([]byte, error) {
	vector := unix.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE,
		uintptr(request), uintptr(id), uintptr(set), uintptr(unsafe.Pointer(&vector)), 0, 0)
	if errno != 0 {
		return nil, errno
	}
	return data[:vector.Len], nil
}

func (t Thread) get(index int) uint64 { return binary.NativeEndian.Uint64(t.Registers[8*index:]) }
func (t Thread) set(index int, value uint64) {
	binary.NativeEndian.PutUint64(t.Registers[8*index:], value)
}

// HideInterruption makes a system call such as epoll_wait start again, which would otherwise
// fail with EINTR only because the thread was stopped. A signal's handler still interrupts it.
func (t Thread) HideInterruption() {
	const result, call = 10, 15 // rax and orig_rax
	const restartUnlessHandled = 514
	if !isARM && int64(t.get(call)) >= 0 && int64(t.get(result)) == -int64(unix.EINTR) {
		t.set(result, ^uint64(restartUnlessHandled-1))
		_, _ = registerSet(unix.PTRACE_SETREGSET, t.ID, elf.NT_PRSTATUS, t.Registers) // It may have been killed.
	}
}

// returnTo puts the thread at the call whose return address is stored at slot.
func (t Thread) returnTo(address, slot, framePointer uint64) {
	t.set(fpIndex, framePointer)
	if isARM {
		t.set(pcIndex, address-4)
		t.set(spIndex, framePointer)
	} else {
		t.set(pcIndex, address)
		t.set(spIndex, slot+8)
	}
}

// followsCall reports whether the instruction before an address looks like a call.
func followsCall(memory *os.File, address uint64) bool {
	var b [8]byte
	if _, err := memory.ReadAt(b[:], int64(address-8)); err != nil {
		return false
	}
	if isARM {
		return b[7]&0xfc == 0x94 || b[7] == 0xd6 && b[6] == 0x3f // bl and blr
	}
	indirect := func(length int) bool { return b[8-length] == 0xff && b[9-length]&0x38 == 0x10 }
	return b[3] == 0xe8 || indirect(2) || indirect(3) || indirect(4) || indirect(6) || indirect(7)
}
