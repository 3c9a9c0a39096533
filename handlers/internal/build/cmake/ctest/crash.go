package ctest

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// windowsCodes explains the codes with which Windows ends a program, and for which CTest has no word.
var windowsCodes = map[string]string{
	"0x80000003": "STATUS_BREAKPOINT, a debugger's break or a failed check",
	"0xc0000005": "STATUS_ACCESS_VIOLATION, a bad pointer",
	"0xc0000017": "STATUS_NO_MEMORY, out of memory",
	"0xc000007b": "STATUS_INVALID_IMAGE_FORMAT, a DLL is for another architecture",
	"0xc00000fd": "STATUS_STACK_OVERFLOW, a stack overflow",
	"0xc0000135": "STATUS_DLL_NOT_FOUND, a DLL is missing from PATH",
	"0xc0000139": "STATUS_ENTRYPOINT_NOT_FOUND, a DLL on PATH is of another version",
	"0xc0000142": "STATUS_DLL_INIT_FAILED, a DLL failed to start",
	"0xc0000374": "STATUS_HEAP_CORRUPTION, the heap is corrupt",
	"0xc0000409": "STATUS_STACK_BUFFER_OVERRUN, abort() or a failed security check",
	"0xc0000417": "STATUS_INVALID_CRUNTIME_PARAMETER, a bad argument to the C library",
	"0xe06d7363": "an uncaught C++ exception",
}

var windowsCode = lazy.Regexp(`Exit code (0x[0-9a-f]{8})`)

// crashed turns CTest's words for a crash into a result.
func crashed(cause string) build.TestResult {
	cause = strings.NewReplacer("SegFault", segmentationFault, "Segmentation fault", segmentationFault).Replace(cause)
	if m := windowsCode().FindStringSubmatch(cause); m != nil && windowsCodes[m[1]] != "" {
		cause = m[1] + " (" + windowsCodes[m[1]] + ")"
	}
	return build.TestResult{Verdict: build.Crashed, Reason: "crashed: " + strings.TrimSpace(cause)}
}

const segmentationFault = "segmentation fault (SIGSEGV)"
