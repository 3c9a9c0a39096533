package session

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/progress"
)

// Report is what clangd finds in one file.
type Report struct {
	// Code holds the problems in the code, errors first.
	Code []wire.Diagnostic
	// Flags names the compiler options that were ignored, such as those that only GCC knows.
	Flags []string
	// Doubt says why the report cannot be trusted, and what to do. It is usually empty.
	Doubt string
}

// A Subject is a file to diagnose, and the compilations to read it in.
type Subject struct {
	Doc   *Document
	units []*compdb.Unit
}

// Subject returns a file with each way in which the build reads it.
func (q *Query) Subject(ctx context.Context, doc *Document) (Subject, error) {
	c := q.session.catalog
	units := c.Project.Variants(doc.abs)
	if units[0].Guessed() && !cxxfile.IsSource(doc.abs) {
		// A source that the build leaves out may include it.
		if err := c.Load(ctx); err != nil {
			return Subject{}, err
		}
		if readers := c.Readers(doc.abs); len(readers) > 0 {
			units = readers[:1]
		}
	}
	return Subject{doc, units}, nil
}

// Diagnose reports on files as they and their headers are now. It parses several at once.
// With an error it returns the reports of the first files, which were done by then.
func (q *Query) Diagnose(ctx context.Context, subjects ...Subject) (reports []Report, err error) {
	s := q.session
	if err := s.refuseAfterCrashes(); err != nil {
		return nil, err
	}
	var queue []*reading
	wanted := map[string]bool{}
	for _, subject := range subjects {
		for _, u := range subject.read() {
			queue = append(queue, &reading{Query: q, doc: subject.Doc, unit: u})
			wanted[subject.Doc.abs], wanted[u.File] = true, true
		}
	}
	s.checker.keepOnly(wanted)
	for _, subject := range subjects {
		progress.Report(ctx, "checking", len(reports), len(subjects))
		var parts []Report
		for range subject.read() {
			for _, next := range queue[:min(len(queue), runtime.GOMAXPROCS(0), limit.ClangdChecks)] {
				next.begin()
			}
			part, err := queue[0].report(ctx)
			if err != nil {
				return reports, err
			}
			q.withhold(part.Code, queue[0].unit)
			parts, queue = append(parts, part), queue[1:]
		}
		reports = append(reports, q.merge(subject, parts))
	}
	return reports, nil
}

// read returns the compilations that are parsed.
func (s Subject) read() []*compdb.Unit { return s.units[:min(len(s.units), limit.ClangdCheckVariants)] }

// merge joins the reports of a file's compilations. A problem that some of them lack names one that has it.
func (q *Query) merge(subject Subject, parts []Report) (whole Report) {
	for i, part := range parts {
		for _, d := range part.Code {
			if HasDiagnostic(whole.Code, d) {
				continue
			}
			if slices.ContainsFunc(parts, func(other Report) bool { return !HasDiagnostic(other.Code, d) }) {
				u := subject.units[i]
				d.Notes = append(d.Notes, wire.Note{Message: q.tidy(q.describeUnit(u), limit.DiagnosticNote)})
			}
			whole.Code = append(whole.Code, d)
		}
		whole.Flags, whole.Doubt = append(whole.Flags, part.Flags...), cmp.Or(whole.Doubt, part.Doubt)
	}
	slices.Sort(whole.Flags)
	whole.Flags = slices.Compact(whole.Flags)
	if len(parts) < len(subject.units) {
		whole.Doubt = cmp.Or(whole.Doubt, fmt.Sprintf(
			"the build reads it in %d ways, and %d were checked; build to check all", len(subject.units), len(parts)))
	}
	if database := q.session.database; database.dir == "" {
		whole.Doubt = cmp.Or(database.stale, whole.Doubt) // both say that the flags are guessed
	} else {
		whole.Doubt = strings.Trim(whole.Doubt+"; "+database.stale, "; ")
	}
	SortDiagnostics(whole.Code)
	return whole
}

func (q *Query) describeUnit(u *compdb.Unit) string {
	text := "when compiled as " + q.name(cmp.Or(u.Object(), u.File))
	if macros := u.Macros(); len(macros) > 0 {
		text += ", which sets " + strings.Join(macros, ", ")
	}
	return text
}

// HasDiagnostic reports whether a list has the same problem at the same place.
func HasDiagnostic(list []wire.Diagnostic, d wire.Diagnostic) bool {
	return slices.ContainsFunc(list, func(known wire.Diagnostic) bool { return same(known, d) })
}

func same(a, b wire.Diagnostic) bool {
	return a.Location == b.Location && a.Severity == b.Severity && gist(a.Message) == gist(b.Message)
}

var severities = [...]wire.Severity{
	wire.SeverityError, wire.SeverityWarning, wire.SeverityInformation, wire.SeverityHint,
}

// SortDiagnostics puts errors first, and keeps the order otherwise.
func SortDiagnostics(list []wire.Diagnostic) {
	slices.SortStableFunc(list, func(a, b wire.Diagnostic) int {
		return slices.Index(severities[:], a.Severity) - slices.Index(severities[:], b.Severity)
	})
}
