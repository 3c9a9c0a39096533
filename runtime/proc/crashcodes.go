package proc

import "fmt"

// windowsCrashes explains the exit codes with which Windows ends a program.
var windowsCrashes = map[uint32]string{
	0x20474343: "an uncaught C++ exception", // GCC's
	0x40000015: "STATUS_FATAL_APP_EXIT, abort()",
	0x80000003: "STATUS_BREAKPOINT, a debugger's break or a failed check",
	0xc0000005: "STATUS_ACCESS_VIOLATION, a bad pointer",
	0xc0000017: "STATUS_NO_MEMORY, out of memory",
	0xc000001d: "STATUS_ILLEGAL_INSTRUCTION, a trap or an instruction that the processor lacks",
	0xc000007b: "STATUS_INVALID_IMAGE_FORMAT, a DLL is for another architecture",
	0xc000008e: "STATUS_FLOAT_DIVIDE_BY_ZERO, a division by zero",
	0xc0000094: "STATUS_INTEGER_DIVIDE_BY_ZERO, a division by zero",
	0xc0000095: "STATUS_INTEGER_OVERFLOW, an integer overflow",
	0xc00000fd: "STATUS_STACK_OVERFLOW, a stack overflow",
	0xc0000135: "STATUS_DLL_NOT_FOUND, a DLL is missing from PATH",
	0xc0000139: "STATUS_ENTRYPOINT_NOT_FOUND, a DLL on PATH is of another version",
	0xc000013a: "STATUS_CONTROL_C_EXIT, Ctrl+C",
	0xc0000142: "STATUS_DLL_INIT_FAILED, a DLL failed to start",
	0xc0000374: "STATUS_HEAP_CORRUPTION, the heap is corrupt",
	0xc0000409: "STATUS_STACK_BUFFER_OVERRUN, abort() or a failed security check",
	0xc0000417: "STATUS_INVALID_CRUNTIME_PARAMETER, a bad argument to the C library",
	0xe06d7363: "an uncaught C++ exception", // MSVC's
}

// WindowsCrash describes an exit code that stands for a crash, as in "0xc0000005 (STATUS_ACCESS_VIOLATION,
// a bad pointer)". It returns "" for a code that the program chose itself, such as 3 or -1.
func WindowsCrash(code uint32) string {
	const systemErrors = 0xc000
	if meaning, known := windowsCrashes[code]; known {
		return fmt.Sprintf("%#x (%s)", code, meaning)
	} else if code>>16 == systemErrors {
		return fmt.Sprintf("Exit code %#x", code) // CTest's words
	}
	return ""
}
