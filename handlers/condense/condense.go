// Package condense finds the causes in the output of a build or test command that the server did not put together.
// It is no toolset: it gives the command line the parsers that the tools use.
package condense

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/handlers/internal/sanitizerout"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A Report is what an output comes down to.
type Report struct {
	// Status follows the command's exit code. For a log alone it is failed if that shows a failure, and else empty.
	Status       wire.Status            `json:"status,omitzero"`
	Diagnostics  []wire.Diagnostic      `json:"diagnostics"`
	ErrorCount   int                    `json:"error_count,omitzero"`
	WarningCount int                    `json:"warning_count,omitzero"`
	Failures     []api.TestFailure      `json:"failures"`
	Findings     []api.SanitizerFinding `json:"findings,omitempty"`
	// Summary counts CTest's tests, if it ran any.
	Summary *wire.TestSummary `json:"summary,omitzero"`
	// Output is what the causes do not account for: the telling lines of a long output, or all of a short one.
	Output string `json:"output,omitzero"`
	// FailureLines counts the lines that say that something failed, if neither the status nor a cause does.
	// Output has the first of them.
	FailureLines int `json:"failure_lines,omitzero"`
	// Whole means that Output is all that was printed.
	Whole     bool             `json:"whole,omitzero"`
	Lines     int              `json:"lines"`
	Truncated *wire.Truncation `json:"truncated,omitzero"`
}

// HasCauses reports whether any diagnostic, failure or finding was recognised.
func (r Report) HasCauses() bool { return len(r.Diagnostics)+len(r.Failures)+len(r.Findings) > 0 }

// A Log reads one command's output, in bounded memory. Write both of its streams to it, through one pipe.
type Log struct {
	io.WriteCloser
	ctx     context.Context
	files   *workfs.FS
	folders Folders
	locator locator

	build    *buildout.Parser
	findings *sanitizerout.Collector
	// loose reads the lines that are no CTest test's, and tests those that are.
	loose *program
	tests ctestLog

	lines      int
	start      strings.Builder // the output, until it is no longer short
	last       []string        // other than a build's steps
	hasSteps   bool
	makeFailed bool
	// failureLines counts the lines that say that something failed, and firstFailures has the first few.
	failureLines  int
	firstFailures []string
}

// New returns a log that has read nothing, and reports progress to ctx.
func New(ctx context.Context, files *workfs.FS, folders Folders) *Log {
	l := &Log{ctx: ctx, files: files, folders: folders, locator: locator{place.NewLocator(files)}}
	l.WriteCloser = proc.NewLineWriter(limit.TestOutputLine, l.line)
	l.build = buildout.New(buildout.Options{
		BuildDir: folders.Build, SourceDir: folders.Source, Locator: l.locator, Scrub: files.Scrub,
	})
	l.findings = sanitizerout.NewCollector(sanitizerout.Options{FS: files, Dirs: folders.all()})
	l.loose = l.newProgram("")
	l.tests = ctestLog{log: l, running: map[string]*program{}}
	return l
}

var makeFailure = lazy.Regexp(`^(?:\S*make(?:\.exe)?(?:\[\d+\])?: \*\*\* |ninja: build stopped)`)

func (l *Log) line(raw []byte) {
	const lastLines = 5
	line := printed.Plain(raw)
	if l.lines++; l.lines == 1 {
		line = strings.TrimPrefix(line, "\ufeff")
	}
	if l.start.Len() <= limit.ShortOutput {
		l.start.WriteString(line + "\n")
	}
	if l.tests.line(line) {
		return
	}
	raw = []byte(line)
	if done, total, ok := buildout.Progress(raw); ok {
		l.hasSteps = true
		progress.Report(l.ctx, "building", done, total)
	} else {
		l.loose.line(raw)
		l.noteFailure(line)
		if strings.TrimSpace(line) != "" {
			l.last = append(l.last[max(0, len(l.last)+1-lastLines):], bound.Text(line, limit.DiagnosticMessage))
		}
	}
	l.makeFailed = l.makeFailed || makeFailure.Get().MatchString(line)
	l.build.Line(raw)
}

var (
	// failureWord matches a word of failure that is no part of a path, an option or a name.
	failureWord = lazy.Regexp(`(?i)(?:^|[\s\[(*])(?:fail(?:ed|ures?)?|not ok)(?:$|[\s\]):,!]|\.(?:$|\s))`)
	// noVerdict matches a compiler's remark or quoted source, and a probe of CMake or Autoconf.
	noVerdict = lazy.Regexp(`: (?:warning|note): |^\s*\d* \| |^-- |^checking `)
)

// noteFailure remembers a line that says that something failed. Many a test program exits with 0 all the same.
func (l *Log) noteFailure(line string) {
	const mostLines = 8
	ignored := strings.HasSuffix(line, " (ignored)") && strings.Contains(line, "] Error ")
	says := framework.TellsOfFailure(line) && failureWord.Get().MatchString(line) &&
		!noVerdict.Get().MatchString(line)
	if !says && !ignored {
		return
	}
	if l.failureLines++; l.failureLines <= mostLines {
		l.firstFailures = append(l.firstFailures, bound.Text(line, limit.DiagnosticMessage))
	}
}

// Finish ends the output. ending is nil if it is not known how the command ended. most bounds each list of causes.
func (l *Log) Finish(ending *proc.Result, most int) Report {
	l.Close()
	l.tests.close()
	built, loose := l.build.Finish(), l.loose.finish()
	r := Report{
		Diagnostics: built.Diagnostics, ErrorCount: built.Errors, WarningCount: built.Warnings,
		Failures: append(l.tests.failures, l.placed("", loose.Failures)...), Lines: l.lines,
	}
	omitted := map[string]int{"failures": l.tests.omitted + loose.Omitted}
	r.Findings, omitted["findings"] = l.findings.Findings()
	r.dropEchoes()
	if l.tests.summary != (wire.TestSummary{}) {
		r.Summary = &l.tests.summary
	}

	explained := r.ErrorCount > 0 || len(r.Failures) > 0
	switch {
	case ending != nil && ending.OK():
		r.Status = wire.StatusPassed
	case ending != nil || explained || l.makeFailed || loose.Cases.Failed > 0 || len(r.Findings) > 0:
		r.Status = wire.StatusFailed
	}
	if r.Status == wire.StatusFailed && (!explained || loose.Unfinished != "") {
		l.explain(&r, loose, ending)
	}
	l.chooseOutput(&r, loose)

	omitted["diagnostics"] = r.ErrorCount + r.WarningCount - min(most, len(r.Diagnostics))
	omitted["failures"] += max(0, len(r.Failures)-most)
	omitted["findings"] += max(0, len(r.Findings)-most)
	r.Diagnostics, r.Failures, r.Findings = first(r.Diagnostics, most), first(r.Failures, most), first(r.Findings, most)
	maps.DeleteFunc(omitted, func(_ string, n int) bool { return n <= 0 })
	if len(omitted) > 0 {
		r.Truncated = &wire.Truncation{Omitted: omitted, Hint: "--all prints more"}
	}
	return r
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// explain accounts for a failure that has no recognised cause, or that cut a test case short.
func (l *Log) explain(r *Report, loose framework.Report, ending *proc.Result) {
	if l.loose.endedByFinding() {
		return
	}
	kind, message := framework.Exit, "the output ends here"
	if ending != nil && ending.Signal != "" {
		kind, message = framework.Crash, "ended by "+ending.Signal
	} else if ending != nil {
		message = fmt.Sprint("exited with status ", ending.ExitCode)
	}
	if cause := loose.Explain(kind, message)[0]; cause.Case != "" || cause.Kind != framework.Exit {
		r.Failures = append(l.placed("", []framework.Failure{cause}), r.Failures...)
		r.Failures[0].Output = ""
	}
	r.Output = l.files.Scrub(loose.Tail)
}

// chooseOutput keeps the lines that a reader would miss.
func (l *Log) chooseOutput(r *Report, loose framework.Report) {
	hasCauses := r.HasCauses()
	// The steps and tests of a run that passed say nothing, unless a verdict in their place would be longer.
	const verdictSize = 150
	routine := r.Status == wire.StatusPassed && (l.hasSteps || r.Summary != nil) && l.start.Len() > verdictSize
	switch {
	case !hasCauses && !routine && l.start.Len() <= limit.ShortOutput:
		r.Output, r.Whole = l.start.String(), true
	case r.Status != wire.StatusFailed && len(r.Failures) == 0 && l.failureLines > 0:
		r.Output, r.FailureLines = l.files.Scrub(strings.Join(l.firstFailures, "\n")), l.failureLines
	case r.Status == wire.StatusFailed || r.Summary != nil:
	case hasCauses:
		r.Output = strings.Join(slices.DeleteFunc(l.last, func(line string) bool {
			return !framework.TellsOfSuccess(line)
		}), "\n")
	case r.Status == "":
		r.Output = cmp.Or(loose.Tail, strings.Join(l.last, "\n"))
	default:
		r.Output = strings.Join(l.last, "\n")
	}
}

// dropEchoes removes the diagnostics that only repeat a test's failure: some frameworks print as compilers do, and a
// build tool that ran CTest fails with it.
func (r *Report) dropEchoes() {
	r.Diagnostics = slices.DeleteFunc(r.Diagnostics, func(d wire.Diagnostic) bool {
		ranCTest := d.Kind == "build" && strings.Contains(d.Message, "CMakeFiles/test.util")
		echo := d.Severity == wire.SeverityError && slices.ContainsFunc(r.Failures, func(f api.TestFailure) bool {
			return ranCTest || d.Line > 0 && d.Line == f.Line && d.Path == f.Path
		})
		if echo {
			r.ErrorCount--
		}
		return echo
	})
}

// placed returns a test's failures with their places found.
func (l *Log) placed(test string, failures []framework.Failure) (placed []api.TestFailure) {
	for _, f := range failures {
		failure := api.TestFailure{
			Test: test, Kind: string(f.Kind), Message: l.files.Scrub(f.Message), Location: l.locate(f.File, f.Line),
			Expected: f.Expected, Actual: f.Actual, Output: l.files.Scrub(f.Output),
		}
		if f.Case != test {
			failure.Case = f.Case
		}
		if f.Count > 1 {
			failure.Count = f.Count
		}
		placed = append(placed, failure)
	}
	return placed
}

func (l *Log) locate(file string, line int) wire.Location {
	if file == "" || line == 0 {
		return wire.Location{}
	}
	for _, dir := range l.folders.all() {
		if path := hostfs.Abs(dir, file); hostfs.IsFile(path) {
			return l.locator.At(path, line, 0)
		}
	}
	return wire.Location{Path: filepath.ToSlash(file), Line: line, External: true}
}

// locator gives a file outside the workspace its whole path, as the command's own output would have.
type locator struct{ *place.Locator }

func (l locator) At(path string, line, byteColumn int) wire.Location {
	at := l.Locator.At(path, line, byteColumn)
	if at.External {
		at.Path = filepath.ToSlash(path)
	}
	return at
}
