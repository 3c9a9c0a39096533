package testrun

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// canStopAtReport reports whether a framework's report of a failure lacks a place that a
// debugger can find: the test's own line for an assertion in a helper, or an exception's throw.
func (q *stackFinder) canStopAtReport(f keptFailure) bool {
	test := f.result.Test
	// The debugger starts the program itself, and the fixtures are gone by then.
	if f.failure.Case == "" || len(test.Requires) > 0 || q.checkIsQuick(test) != nil {
		return false
	}
	if f.Kind != string(framework.Exception) {
		source := q.sourceOf(f)
		if f.Kind != string(framework.Assertion) || source == nil || isInCase(source, f.Line, f.failure.Case) {
			return false
		}
	}
	_, ok := q.ownCommand(f)
	return ok
}

func (q *stackFinder) sourceOf(f keptFailure) *textpos.Document {
	if f.Line == 0 || f.External {
		return nil
	}
	source := q.locator.Document(q.runner.lease.FS.Abs(f.Path))
	if source == nil || f.Line > source.LineCount() {
		return nil
	}
	return source
}

// findReport runs a test in the debugger until its framework reports the failure at an index.
func (q *stackFinder) findReport(ctx context.Context, i int) (api.DebugStop, error) {
	f := q.kept[i]
	e := Examination{
		Timeout: 2*q.took(f.result.Test) + limit.ExplainTimeout, Reported: framework.Kind(f.Kind), Path: f.Path,
	}
	e.Command, _ = q.ownCommand(f)
	// The arguments are left out, since they would keep doctest from stopping at a failure.
	env, _ := framework.DebugSettings(programOf(e.Command))
	e.Command.Env = append(e.Command.Env, env...)
	if source := q.sourceOf(f); source != nil {
		e.FirstLine, e.LastLine = statementAround(source, f.Line)
	}
	for _, other := range q.kept[:i] {
		sameLine := other.Path == f.Path && other.Line == f.Line
		if other.result.Test == f.result.Test && other.Kind == f.Kind &&
			(sameLine || e.Reported == framework.Exception) {
			e.Earlier += max(other.Count, 1)
		}
	}
	stop, err := q.settings.Debugger.Examine(ctx, e)
	if err == nil && stop.Line == 0 {
		return api.DebugStop{}, ErrNotRepeated
	}
	return stop, err
}

var (
	literal    = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|//.*|/\*.*?\*/`)
	identifier = lazy.Regexp(`\w+`)
	callOrHead = lazy.Regexp(`(\w+)\s*\(`)
	caseMacro  = lazy.Regexp(`^(?:(?:TYPED_|START_|IGNORE_)?TEST(?:_[FPG])?|\w*(?:TEST_CASE|SCENARIO)\w*)$`)
)

func codeOf(source *textpos.Document, line int) string {
	return strings.TrimSpace(literal.Get().ReplaceAllString(source.Line(line), ""))
}

// isNamedIn reports whether a function has the name of a case, or of a part of that name.
func isNamedIn(function, caseName string) bool {
	name := strings.TrimSuffix(function[strings.LastIndexByte(function, ':')+1:], "_fn") // Check adds this.
	return slices.Contains(identifier.Get().FindAllString(caseName, -1), name)
}

// isInCase reports whether a line is within the braces of a test case. A wrong "no" only costs a run in the debugger.
func isInCase(source *textpos.Document, line int, caseName string) bool {
	// depth counts the blocks that were closed before the line.
	// inHead is set between a statement's start and its brace.
	depth, inHead := 0, false
	for n := line; n > 0; n-- {
		code := codeOf(source, n)
		inHead = inHead && !strings.HasSuffix(code, ";") && !strings.HasSuffix(code, "}")
		if n == line {
			inHead = strings.Contains(code, "{")
		} else if depth += strings.Count(code, "}") - strings.Count(code, "{"); depth < 0 {
			depth, inHead = 0, true
		}
		if !inHead {
			continue
		}
		head, _, _ := strings.Cut(code, "{")
		m := callOrHead.Get().FindStringSubmatch(head)
		if m != nil && (caseMacro.Get().MatchString(m[1]) || isNamedIn(m[1], caseName)) {
			return true
		}
	}
	return false
}

// statementAround returns the lines of a macro's use. Its report may have one of them, and its code another.
func statementAround(source *textpos.Document, line int) (first, last int) {
	const most = 10
	goesOn := func(n int) bool {
		code := codeOf(source, n)
		return !strings.HasSuffix(code, ";") && !strings.HasSuffix(code, "{") && !strings.HasSuffix(code, "}")
	}
	for first = line; first > max(1, line-most) && goesOn(first-1); {
		first--
	}
	for last = line; last < min(source.LineCount(), line+most) && goesOn(last); {
		last++
	}
	return first, last
}
