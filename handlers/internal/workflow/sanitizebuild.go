package workflow

import (
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	missingRuntime = lazy.Regexp(`(?i)(?:cannot (?:find|open)|unable to find|no such file)[^\n]*?` +
		`((?:lib|-l)(?:clang_rt\.)?(?:a|ub|t|m|l)san[\w.-]*)`)
	// refusedFlags are the errors that only a sanitizer's flags bring about.
	refusedFlags = lazy.Regexp(`[^\n]*(?:(?:-static|unsupported option|not allowed with|incompatible with|not supported)` +
		`[^\n]*-fsanitize=|-fsanitize=[^\n]*(?:not allowed with|incompatible with|not supported)` +
		`|undefined (?:reference to|symbol:?) .?(?:__(?:a|ub|t|m)san_|_DYNAMIC))[^\n]*`)
)

// blameSanitizers rewords the error of a failed sanitized build, so that the
// project's code is not blamed for what the flags did. Other errors stay as they are.
func blameSanitizers(err error, sanitizers []string) error {
	if err == nil || len(sanitizers) == 0 || fault.From(err).Code != errcode.CompileFailed {
		return err
	}
	failed, flag := fault.From(err), sanitizeFlag(sanitizers)
	if m := missingRuntime.Get().FindStringSubmatch(failed.Message); m != nil {
		return fault.New(errcode.ToolUnavailable, "the compiler's runtime for %s is not installed: %s is missing", flag, m[1]).
			WithHint("install it (on Debian, libclang-rt-dev or libasan and its kin), or use another compiler")
	}
	if line := refusedFlags.Get().FindString(failed.Message); line != "" {
		return fault.New(errcode.Unsupported, "the project's flags or toolchain do not go with %s: %s", flag, line).
			WithHint("the code is not at fault; sanitizers need a hosted target, dynamic linking and no --no-undefined")
	}
	return failed.WithHint("this build adds %s -O0 -UNDEBUG, so if the ordinary one passes, those are the cause; otherwise %s",
		flag, failed.Hint)
}
