package ctest

import (
	"cmp"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

var windowsCode = lazy.Regexp(`Exit code (0x[0-9a-f]{8})`)

// crashed turns CTest's words for a crash into a result.
func crashed(cause string) build.TestResult {
	cause = strings.NewReplacer("SegFault", segmentationFault, "Segmentation fault", segmentationFault).Replace(cause)
	if m := windowsCode.Get().FindStringSubmatch(cause); m != nil {
		code, _ := strconv.ParseUint(m[1], 0, 32)
		cause = cmp.Or(proc.WindowsCrash(uint32(code)), cause)
	}
	return build.TestResult{Verdict: build.Crashed, Reason: "crashed: " + strings.TrimSpace(cause)}
}

const segmentationFault = "segmentation fault (SIGSEGV)"
