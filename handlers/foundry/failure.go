package foundry

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/foundry/forgeout"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// describe puts a failure into a result. traced may be nil.
func (p *project) describe(t forgeout.Test, name string, traced *forgeout.Traced, whole bool) api.FoundryFailure {
	f := api.FoundryFailure{
		Test: name, Kind: t.Kind, Message: cmp.Or(p.short(t.Reason), "failed without a reason"),
		Location: p.declaration(t.TestID), Counterexample: p.short(t.Counterexample),
	}
	if strings.Contains(t.Reason, "FFI is disabled") && !p.AllowFFI {
		f.Message = "FFI is disabled: it needs ffi = true in foundry.toml, and the operator to start the server with --allow-ffi"
	}
	for _, call := range t.Sequence {
		_, contract := forgeout.SplitContract(call.Contract)
		f.Sequence = append(f.Sequence, api.FoundryCall{Call: contract + "." + call.Signature, Args: p.short(call.Args), Sender: call.Sender})
	}
	if t.OriginalCalls > len(t.Sequence) {
		f.ShrunkFrom = t.OriginalCalls
	}
	lines := limit.ShortTrace
	if whole {
		lines = limit.WholeTrace
	}
	f.Logs, f.LogsOmitted = p.lastLines(t.Logs, lines)
	if traced == nil {
		return f
	}

	calls := traced.Calls
	if !whole {
		calls = [][]string{traced.FailedCall()}
	} else if len(calls) > 1 && strings.HasSuffix(calls[0][0], "::setUp()") {
		calls = calls[1:]
	}
	f.Trace, f.TraceLinesOmitted = p.lastLines(slices.Concat(calls...), lines)
	for i, frame := range traced.Backtrace {
		if strings.HasPrefix(frame.Function, "VM.assert") && f.Kind == "revert" {
			f.Kind = "assertion"
		}
		var at wire.Location
		if frame.File != "" {
			at = p.places.At(p.abs(frame.File), frame.Line, 0)
		}
		// The outermost frame is the test's, though its line may be in a library that it inherits.
		if i == len(traced.Backtrace)-1 && at.Line > 0 && !p.inLibrary(frame.File) {
			f.Location = at
		}
		// In short, the frames between the test's line and a cheatcode are all that is news.
		if whole || at.Line > 0 && at != f.Location {
			f.Backtrace = append(f.Backtrace, wire.Frame{Function: frame.Function, Location: at})
		}
	}
	return f
}

func (p *project) inLibrary(file string) bool {
	return slices.ContainsFunc(p.settings.Libs, func(lib string) bool { return strings.HasPrefix(p.abs(file), p.abs(lib)+string(filepath.Separator)) })
}

// short cleans a text, and only then cuts it, so that no part of a secret is left.
func (p *project) short(text string) string { return bound.Text(p.clean(text), limit.TestMessage) }

// lastLines keeps the end, which is where a test fails.
func (p *project) lastLines(lines []string, n int) (kept []string, omitted int) {
	omitted = max(len(lines)-n, 0)
	for _, line := range lines[omitted:] {
		kept = append(kept, p.short(line))
	}
	return kept, omitted
}

var declared = lazy.Regexp(`(?m)^[ \t]*(?:abstract\s+)?(?:(contract|library|interface|function)\s+([\w$]+)|constructor\b)`)

// declaration is the line of a test's function, or of its contract if it inherits the test.
func (p *project) declaration(id forgeout.TestID) wire.Location {
	path := p.abs(id.File)
	doc := p.places.Document(path)
	if doc == nil {
		return p.places.At(path, 0, 0)
	}
	line, inside := 0, false
	for _, m := range declared.Get().FindAllStringSubmatchIndex(doc.Text, -1) {
		keyword, name := "function", "constructor"
		if m[2] >= 0 {
			keyword, name = doc.Text[m[2]:m[3]], doc.Text[m[4]:m[5]]
		}
		if keyword != "function" {
			if inside = name == id.Contract; inside {
				line = doc.LineOf(m[0])
			}
		} else if inside && name == id.Function() {
			return p.places.At(path, doc.LineOf(m[0]), 0)
		}
	}
	return p.places.At(path, line, 0)
}
