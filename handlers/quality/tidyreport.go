package quality

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/quality/tidyout"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A tidyReport merges the analyses of one run. It is safe for concurrent use.
type tidyReport struct {
	*Handler
	chosen  choice
	project *compdb.Project
	started time.Time
	locator *place.Locator

	mu       sync.Mutex
	out      api.ClangTidyRunOutput
	findings []*finding
	seen     map[findingKey]*finding // nil for one that is only counted
	files    map[string]*analysedFile
	// doubts holds, for each reason to doubt a command, the files that it applies to.
	doubts map[string][]string
}

type findingKey struct {
	file, check, text string
	offset            int
}

type finding struct {
	wire.Diagnostic
	// edits gathers from every source, since each sees only its own uses of a name.
	edits   []tidyout.Replacement
	unsound bool // some source's view of it cannot be trusted, so no fix is offered
	seenIn  string
}

// An analysedFile is a file that findings point into.
type analysedFile struct {
	*workfs.File      // nil if it is outside the workspace or unreadable
	own          bool // the user's to edit
	// moved is set if it was written during the run, so offsets may be wrong.
	moved bool
}

func (h *Handler) newTidyReport(chosen choice) *tidyReport {
	return &tidyReport{
		Handler: h, chosen: chosen, locator: place.NewLocator(h.opts.FS),
		seen: map[findingKey]*finding{}, files: map[string]*analysedFile{}, doubts: map[string][]string{},
	}
}

func (r *tidyReport) warn(warning string) {
	if !slices.Contains(r.out.Warnings, warning) {
		r.out.Warnings = append(r.out.Warnings, warning)
	}
}

func (r *tidyReport) addConfigFaults(faults []wire.Diagnostic) {
	for _, d := range faults {
		if key := (findingKey{file: d.Path, text: d.Message}); r.seen[key] == nil {
			r.seen[key] = &finding{Diagnostic: d}
			r.findings = append(r.findings, r.seen[key])
			r.out.Total++
		}
	}
}

// addUnchecked notes a file for which the project turns every check off.
func (r *tidyReport) addUnchecked(s source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.named {
		r.out.NotAnalysed = append(r.out.NotAnalysed, api.PassedOver{Path: s.path, Reason: "its .clang-tidy enables no check"})
	} else {
		r.warn("files whose .clang-tidy enables no check were left out")
	}
}

// add merges the analyses of one file, of which there is one for each way that the build reads it.
func (r *tidyReport) add(s source, analyses []analysis) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var failure, doubt string
	for _, a := range analyses {
		failure, doubt = cmp.Or(failure, r.addFindings(a)), cmp.Or(doubt, a.doubt)
	}
	if doubt != "" {
		r.out.GuessedFlags = append(r.out.GuessedFlags, s.path)
	}
	if failure != "" {
		r.out.NotAnalysed = append(r.out.NotAnalysed, api.PassedOver{Path: s.path, Reason: failure})
		return
	}
	if r.out.Analysed++; doubt != "" {
		r.doubts[doubt] = append(r.doubts[doubt], s.path)
	}
}

// addFindings returns why the analysis may have missed some, or "".
func (r *tidyReport) addFindings(a analysis) (failure string) {
	isCompileError := func(f tidyout.Finding) bool { return a.sawErrors && f.Level == "Error" && f.FromCompiler() }
	var inCode []tidyout.Finding
	for _, f := range a.findings {
		switch flag, unknown := strings.CutPrefix(f.Message.Text, "unknown argument"); {
		case f.Message.File != "":
			inCode = append(inCode, f)
		case unknown: // analysis goes on without it
			r.warn(r.readable("Clang ignored a flag that it does not know" + flag))
		case isCompileError(f):
			a.failure = cmp.Or(a.failure, r.readable(f.Message.Text))
		default:
			r.warn(r.readable(f.Message.Text))
		}
	}
	if slices.ContainsFunc(inCode, isCompileError) {
		a.failure = cmp.Or(a.failure, whyNotCompiled(a.doubt, inCode))
	}
	tidyout.ShareIncludes(inCode)
	for _, f := range inCode {
		r.addFinding(f, a, isCompileError(f))
	}
	return a.failure
}

func whyNotCompiled(doubt string, findings []tidyout.Finding) string {
	switch {
	case doubt != "":
		return "it does not compile here: " + doubt
	case slices.ContainsFunc(findings, func(f tidyout.Finding) bool { return strings.HasSuffix(f.Message.Text, "file not found") }):
		return "it does not compile; if the missing header is generated, build first"
	}
	return "it does not compile, so some checks did not run"
}

// addFinding keeps a compile error wherever it lies, since it explains what was not analysed.
func (r *tidyReport) addFinding(f tidyout.Finding, a analysis, compileError bool) {
	site, notes := f.Message, f.Notes
	if !r.file(site.File).own {
		// The line to change is then the user's line that led there.
		if i := slices.IndexFunc(notes, func(n tidyout.Message) bool { return r.file(n.File).own }); i >= 0 && (compileError || strings.HasPrefix(f.Check, "clang-analyzer-")) {
			site, notes = notes[i], append(slices.Delete(slices.Clone(notes), i, i+1), f.Message)
		}
	}
	at := r.locate(site)
	key := findingKey{cmp.Or(r.file(site.File).rel(), site.File), f.Check, f.Message.Text, site.Offset}
	merged, seen := r.seen[key]
	switch wanted := compileError || r.file(site.File).own || at.Path == a.path; {
	case merged != nil:
	case !wanted:
		if !seen {
			r.seen[key] = nil
			r.out.OmittedExternalCount++
		}
		return
	case !compileError && !r.chosen.lines(at.Path).Has(at.Line):
		return
	case len(r.findings) >= limit.TidyFindings:
		if !seen {
			r.seen[key] = nil
			r.out.Total++
		}
		return
	default:
		merged = &finding{Diagnostic: r.describe(f, at, notes)}
		r.seen[key], r.findings = merged, append(r.findings, merged)
		r.out.Total++
	}
	if merged.seenIn != a.path {
		merged.seenIn = a.path
		merged.Count++
	}
	merged.unsound = merged.unsound || a.failure != ""
	known := merged.edits
	for _, edit := range f.Fix() {
		if edit.File = r.file(edit.File).rel(); !slices.Contains(known, edit) {
			merged.edits = append(merged.edits, edit)
		}
	}
}

func (r *tidyReport) describe(f tidyout.Finding, at wire.Location, notes []tidyout.Message) wire.Diagnostic {
	d := wire.Diagnostic{Severity: wire.SeverityWarning, Kind: "lint", Code: f.Check, Message: r.said(f.Message), Location: at}
	if f.Level == "Error" {
		d.Severity = wire.SeverityError
	}
	if f.FromCompiler() {
		d.Kind = "compile"
	}
	notes = slices.DeleteFunc(slices.Clone(notes), func(n tidyout.Message) bool {
		return n.Text == f.Message.Text && r.locate(n) == at
	})
	// The end of the analyser's path is nearest to the fault.
	for _, n := range notes[max(0, len(notes)-limit.DiagnosticNotes):] {
		note := wire.Note{Message: r.said(n)}
		if place := r.locate(n); place.Path != at.Path || place.Line != at.Line {
			note.Location = place
		}
		d.Notes = append(d.Notes, note)
	}
	return d
}

// said returns a message, unless it is about a file that may not be read, which it might quote.
func (r *tidyReport) said(m tidyout.Message) string {
	if m.File != "" && r.opts.FS.Conceals(m.File) {
		return redact.Withheld
	}
	return r.readable(m.Text)
}

// locate turns a byte offset into a line and a column. A file outside the workspace gets neither.
func (r *tidyReport) locate(m tidyout.Message) wire.Location {
	file := r.file(m.File)
	if file.File == nil {
		return r.locator.At(m.File, 0, 0)
	}
	line, column := file.Position(file.FromRaw(m.Offset), textpos.CodePoints)
	return wire.Location{Path: file.Path, Line: line, Column: column, Text: place.Excerpt(file.Line(line))}
}

// file reads a file once in a run, by any of its names.
func (r *tidyReport) file(name string) *analysedFile {
	if known := r.files[name]; known != nil {
		return known
	}
	file := &analysedFile{}
	if r.locator.Inside(name) {
		rel := r.locator.At(name, 0, 0).Path
		if r.files[rel] != nil {
			file = r.files[rel]
		} else if read, err := r.opts.FS.Read(rel); err == nil {
			file = &analysedFile{File: read, own: r.opts.FS.IsOwn(rel), moved: r.writtenSince(rel, r.started)}
			r.files[rel] = file
		}
	}
	r.files[name] = file
	return file
}

func (f *analysedFile) rel() string {
	if f.File == nil {
		return ""
	}
	return f.Path
}

func (r *tidyReport) finish() api.ClangTidyRunOutput {
	r.noteMoved()
	slices.SortFunc(r.findings, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	out := r.out
	for _, f := range r.findings {
		entry := api.TidyFinding{Diagnostic: f.Diagnostic}
		if entry.Count == 1 {
			entry.Count = 0
		}
		if fix := r.fixOf(f); fix != nil {
			entry.FixID, entry.Fix = r.fixes.keep(storedFix{fix, r.renameOf(f, fix)}), fix.preview(f.Location, r.files)
		}
		out.Diagnostics = append(out.Diagnostics, entry)
	}
	slices.Sort(out.GuessedFlags)
	slices.SortFunc(out.NotAnalysed, func(a, b api.PassedOver) int { return cmp.Compare(a.Path, b.Path) })
	for _, doubt := range slices.Sorted(maps.Keys(r.doubts)) {
		files := slices.Min(r.doubts[doubt])
		if others := len(r.doubts[doubt]) - 1; others > 0 {
			files += fmt.Sprintf(" (and %d more)", others)
		}
		out.Warnings = append(out.Warnings, files+": "+doubt)
	}
	out.Complete = len(out.NotAnalysed)+len(out.GuessedFlags) == 0
	if out.Status = wire.StatusPassed; out.Total+len(out.NotAnalysed) > 0 {
		out.Status = wire.StatusFailed
	}
	return out
}

// noteMoved takes back the verdict on each chosen file that was written during the run.
func (r *tidyReport) noteMoved() {
	for _, s := range r.chosen.sources {
		if r.writtenSince(s.path, r.started) && !slices.ContainsFunc(r.out.NotAnalysed, func(p api.PassedOver) bool { return p.Path == s.path }) {
			r.out.Analysed = max(r.out.Analysed-1, 0)
			r.out.NotAnalysed = append(r.out.NotAnalysed, api.PassedOver{Path: s.path, Reason: "it was written during the run; run again"})
		}
	}
}

// writtenSince does not take a file that is dated in the future for a fresh one.
func (h *Handler) writtenSince(rel string, moment time.Time) bool {
	info, err := os.Stat(h.opts.FS.Abs(rel))
	return err != nil || info.ModTime().After(moment) && !info.ModTime().After(time.Now())
}
