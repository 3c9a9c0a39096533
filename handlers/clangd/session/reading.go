package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A reading finds the problems of one file in one compilation.
//
// clangd skips the function bodies in a preamble, which is the directives that open a file
// and the includes that its command forces. So the file is parsed without one. That finds every
// problem, but clangd publishes few of those in headers, and logs only the words of the others.
// If any of them matters, a second parse with the headers inlined finds their places.
type reading struct {
	*Query
	doc  *Document
	unit *compdb.Unit

	// These are set by begin.
	command compdb.Command
	// lead counts the lines that clangd sees before the file's first.
	lead  int
	first *parse
	// scope holds the files whose problems count, or is nil for all that the compilation reads.
	scope []string
}

// noPreamble is a null directive, at which Clang ends a preamble. Unlike a token, it may precede "module;".
const noPreamble = "#\n#\n"

// begin starts the first parse, once.
func (r *reading) begin() {
	if r.first != nil {
		return
	}
	s, project := r.session, r.session.catalog.Project
	project.Inputs(r.unit) // from now on the project follows them
	r.command = s.commandOf(r.doc.abs, r.unit)
	if !slices.Contains(project.Own(r.doc.abs), r.unit) && r.unit.File != r.doc.abs {
		r.scope = project.Below(r.doc.abs, r.unit)
	}
	arguments, forced := withoutForcedIncludes(r.command.Arguments)
	lead := noPreamble
	for _, header := range forced {
		lead += `#include "` + filepath.ToSlash(header) + "\"\n"
	}
	whole := *r.doc
	whole.command = compdb.Command{Lead: lead + r.command.Lead, Tail: r.command.Tail}
	r.lead = whole.leadLines()
	source := server.Source{Path: r.doc.abs, Text: whole.sent(), Directory: r.command.Directory, Arguments: arguments}
	r.first = s.beginParse(source, r.command.Doubt)
}

func withoutForcedIncludes(all []string) (arguments, forced []string) {
	for len(all) > 0 {
		if len(all) > 3 && slices.Equal(all[:3], []string{"-Xclang", "-include", "-Xclang"}) {
			forced, all = append(forced, all[3]), all[4:]
		} else {
			arguments, all = append(arguments, all[0]), all[1:]
		}
	}
	return arguments, forced
}

// origin undoes what begin put around the file.
func (r *reading) origin(line int) (path string, original int) {
	if line -= r.lead; line < 0 || r.command.Tail != "" && line > strings.Count(r.doc.Text, "\n") {
		return "", 0
	}
	return r.doc.abs, line
}

func (r *reading) report(ctx context.Context) (Report, error) {
	found, err := r.session.awaitParse(ctx, r.first)
	if err != nil {
		return Report{}, err
	}
	report := Report{Doubt: r.command.Doubt}
	for _, flag := range r.unit.IgnoredFlags() {
		report.Flags = append(report.Flags, fmt.Sprintf("Ignored argument: '%s'", flag))
	}
	var problems []problem
	for _, d := range found.Published {
		code := codeOf(d)
		if strings.HasPrefix(code, "drv_") || code == "-Wunknown-warning-option" && d.Range == (lsp.Range{}) {
			report.Flags = append(report.Flags, r.session.opts.FS.Scrub(d.Message))
		} else {
			problems = append(problems, r.place(d, r.doc.abs, r.origin))
		}
	}
	if !found.Parsed {
		report.Doubt = cmp.Or(report.Doubt, "clangd could not parse the file")
		report.Code = []wire.Diagnostic{{
			Severity: wire.SeverityError, Kind: "flags", Location: wire.Location{Path: r.doc.Path},
			Message: "not checked: clangd could not parse the file with its compiler flags; " +
				"CompileFlags: {Remove: [...]} in a .clangd file drops one",
		}}
		return report, nil
	}
	problems, doubt, err := r.addUnpublished(ctx, problems, found.Dropped)
	if err != nil {
		return Report{}, err
	}
	for _, p := range problems {
		if r.counts(p) && !HasDiagnostic(report.Code, p.Diagnostic) {
			report.Code = append(report.Code, p.Diagnostic)
		}
	}
	switch {
	case slices.ContainsFunc(report.Code, isUnreadableModule):
		doubt = "clangd cannot read a module that another version of Clang built; use the compiler's own clangd"
	case slices.ContainsFunc(report.Code, isFatal):
		doubt = "the compiler stops at a header or module that is not found, so what follows it was not checked"
	case !slices.ContainsFunc(report.Code, isError):
	case !r.unit.ByClang() && r.accepted():
		excuse(report.Code)
	default:
		doubt = cmp.Or(doubt, r.session.catalog.Project.ErrorDoubt(r.unit))
	}
	report.Doubt = cmp.Or(report.Doubt, doubt)
	return report, nil
}

func isError(d wire.Diagnostic) bool { return d.Severity == wire.SeverityError }

func isFatal(d wire.Diagnostic) bool {
	return d.Code == "pp_file_not_found" || d.Code == "module_not_found" || isUnreadableModule(d)
}

// unreadableModule matches the codes, which differ between versions, for a compiled module of another format.
var unreadableModule = lazy.Regexp(`^(?:fe_)?(?:pch|ast_file)_(?:malformed|version_too_|different_branch)`)

func isUnreadableModule(d wire.Diagnostic) bool { return unreadableModule.Get().MatchString(d.Code) }

// counts leaves out the problems of what the compilation reads before a header, unless they end the parse.
func (r *reading) counts(p problem) bool {
	switch {
	case isFatal(p.Diagnostic), p.inTail:
		return true
	case r.scope == nil:
		return len(p.files) > 0 || isError(p.Diagnostic)
	}
	return slices.ContainsFunc(p.files, func(path string) bool { return slices.Contains(r.scope, path) })
}

// addUnpublished adds the problems in headers that clangd dropped, or published at another line than their own.
// Mere warnings are not worth a second parse.
func (r *reading) addUnpublished(
	ctx context.Context, problems []problem, dropped []server.Dropped,
) (_ []problem, doubt string, _ error) {
	// sought holds the messages to find. It is true for those that follow a fragment, which may have caused them.
	sought, needed := map[string]bool{}, false
	var warnings []string
	for _, d := range dropped {
		message, isError := cutContext(d.Message)
		file := r.original(hostfs.Abs(r.command.Directory, d.File))
		if !isError && d.File != "" && r.scope != nil && !slices.Contains(r.scope, file) {
			continue
		}
		sought[gist(message)], needed = false, needed || isError
		if !isError && d.File != "" && r.isOwn(file) {
			warnings = append(warnings, message)
		}
	}
	for _, p := range problems {
		if p.lacksPlace() && isError(p.Diagnostic) && !isFatal(p.Diagnostic) {
			sought[gist(p.Message)], needed = len(p.files) == 0, true
		}
	}
	strict := len(sought) > 0 && r.warningsAreErrors() && !r.accepted()
	if !needed && !strict {
		return problems, "", nil
	}
	inlined, err := r.parseInlined(ctx)
	if err != nil {
		return nil, "", err
	}
	// The second parse has the compiler's order, so the first adds only what it lacks.
	var all []problem
	for _, p := range inlined {
		inTail, wanted := sought[gist(p.Message)]
		known := slices.ContainsFunc(problems, func(k problem) bool { return same(k.Diagnostic, p.Diagnostic) })
		if p.inTail = inTail; len(p.files) > 0 && (wanted || known) {
			all = append(all, p)
		}
	}
	placed := func(message string) bool {
		return slices.ContainsFunc(all, func(p problem) bool { return gist(p.Message) == gist(message) })
	}
	problems = slices.DeleteFunc(problems, func(p problem) bool { return p.lacksPlace() && placed(p.Message) })
	if lost := slices.DeleteFunc(warnings, placed); strict && len(lost) > 0 {
		doubt = "a header has a warning that may be an error; build to see it: " + r.session.opts.FS.Scrub(lost[0])
	}
	return append(all, problems...), doubt, nil
}

// parseInlined returns the problems of the whole compilation.
func (r *reading) parseInlined(ctx context.Context) (problems []problem, err error) {
	s, main := r.session, r.unit.File
	inlined, command := s.catalog.Project.Inline(r.unit), s.commandOf(main, r.unit)
	arguments, _ := withoutForcedIncludes(command.Arguments)
	source := server.Source{
		Path: main, Text: noPreamble + inlined.Text, Directory: command.Directory, Arguments: arguments,
	}
	found, err := s.awaitParse(ctx, s.beginParse(source, command.Doubt))
	origin := func(line int) (string, int) { return inlined.Origin(line - strings.Count(noPreamble, "\n")) }
	for _, d := range found.Published {
		problems = append(problems, r.place(d, main, origin))
	}
	return problems, err
}

func (r *reading) warningsAreErrors() bool {
	return strings.Contains(r.session.settings.all, "-Werror") ||
		slices.ContainsFunc(r.command.Arguments, func(word string) bool { return strings.HasPrefix(word, "-Werror") })
}

// accepted reports whether the build's compiler has compiled this very code, with these flags.
func (r *reading) accepted() bool {
	c := r.session.catalog
	if r.command.Doubt != "" || r.session.database.stale != "" ||
		!c.Project.Built(r.unit) || !c.Project.BuiltWithItsFlags(r.unit) {
		return false
	}
	// A file that was moved or unpacked into place has an old date, but a new change time.
	built := catalog.ChangeTime(r.unit.Object())
	return !slices.ContainsFunc(c.Inputs(r.unit), func(path string) bool {
		return !catalog.ChangeTime(path).Before(built)
	})
}

// excuse makes warnings of the errors in code that another compiler has accepted.
func excuse(list []wire.Diagnostic) {
	for i, d := range list {
		if isError(d) {
			list[i].Severity = wire.SeverityWarning
			list[i].Message += " (an error only to Clang: the build's compiler has accepted this code)"
		}
	}
}
