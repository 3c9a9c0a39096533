package workflow

import (
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
)

func TestOnlyTheProjectsErrorsAreCompileFailures(t *testing.T) {
	for message, want := range map[string]errcode.Code{
		"ld: cannot find /usr/lib/clang/19/lib/libclang_rt.asan-x86_64.a: No such file": errcode.ToolUnavailable,
		"ld: cannot find -lubsan: No such file or directory":                            errcode.ToolUnavailable,
		"cc: error: cannot specify -static with -fsanitize=address":                     errcode.Unsupported,
		"lib.c:3: error: undefined reference to `__asan_report_load4'":                  errcode.Unsupported,
		"main.c:3: error: undefined reference to `helper'":                              errcode.CompileFailed,
	} {
		failed := fault.New(errcode.CompileFailed, "%s", message)
		assert.Equal(t, fault.From(blameSanitizers(failed, []string{"address"})).Code, want, message)
		assert.Equal(t, fault.From(blameSanitizers(failed, nil)).Code, errcode.CompileFailed, message)
	}
}
