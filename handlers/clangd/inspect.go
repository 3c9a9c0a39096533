package clangd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Diagnostics serves clangd__diagnostics.
func (h *Handler) Diagnostics(ctx context.Context, in api.ClangdDiagnosticsInput) (out api.ClangdDiagnosticsOutput, err error) {
	if in.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(in.TimeoutSeconds*float64(time.Second)))
		defer cancel()
	}
	err = h.about(ctx, api.ClangdTarget{Path: in.Path, Line: 1}, func(q *session.Query) error {
		doc, err := q.File(in.Path)
		if err != nil {
			return err
		}
		subject, err := q.Subject(ctx, doc)
		if err != nil {
			return err
		}
		reports, err := q.Diagnose(ctx, subject)
		if err != nil {
			return err
		}
		report := reports[0]
		from, _ := page{offset: in.Offset}.bounds(len(report.Code))
		out = api.ClangdDiagnosticsOutput{Diagnostics: report.Code[from:], FlagProblems: report.Flags}
		out.Complete, out.Note = report.Doubt == "", report.Doubt
		return nil
	})
	return out, err
}

// Hover serves clangd__hover.
func (h *Handler) Hover(ctx context.Context, in api.ClangdHoverInput) (out api.ClangdHoverOutput, err error) {
	err = h.atPlaces(ctx, in.ClangdTarget, func(q *session.Query, places []nav.Place) error {
		var all []string
		for _, at := range places {
			contents, err := hover(ctx, q, at)
			if err != nil {
				return err
			}
			if contents == "" {
				return nav.NoSymbolAt(q.Location(at))
			}
			all = append(all, shortenPaths(strings.ReplaceAll(h.opts.FS.Scrub(contents), "\n\n", "\n")))
		}
		out = api.ClangdHoverOutput{Contents: strings.Join(all, "\n\n"), Location: q.Location(places[0]), ClangdCoverage: q.Coverage()}
		return nil
	})
	return out, err
}

func hover(ctx context.Context, q *session.Query, at nav.Place) (string, error) {
	if q.Hidden(at.Path) {
		return "", declaredOutOfReach(q, at)
	}
	doc, err := q.OpenAt(ctx, at)
	if err != nil {
		return "", err
	}
	var answer struct{ Contents lsp.Markup }
	if err := q.Call(ctx, "textDocument/hover", doc.At(at.Offset), &answer); err != nil {
		return "", err
	}
	return concealHover(ctx, q, doc, at, answer.Contents.Value)
}

// WorkspaceSymbols serves clangd__workspace_symbols.
func (h *Handler) WorkspaceSymbols(ctx context.Context, in api.ClangdWorkspaceSymbolsInput) (out api.ClangdWorkspaceSymbolsOutput, err error) {
	err = h.session.Run(ctx, session.Need{WaitSeconds: in.WaitSeconds}, func(q *session.Query) error {
		n, err := q.Navigator(ctx)
		if err != nil {
			return err
		}
		found, err := n.Search(in.Query)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(s *nav.Symbol) bool { return q.Hidden(s.Home().Path) })
		p := page{in.Offset, in.Limit}
		out = api.ClangdWorkspaceSymbolsOutput{Total: len(found), ClangdCoverage: q.Coverage(), Truncated: p.truncation("symbols", len(found))}
		from, to := p.bounds(len(found))
		for _, s := range found[from:to] {
			out.Symbols = append(out.Symbols, api.ClangdFoundSymbol{
				Name: s.Name + s.Arguments, Kind: s.Kind.String(), ContainerName: strings.TrimSuffix(s.Scope, "::"), Location: q.Location(s.Home()),
			})
		}
		return nil
	})
	return out, err
}

// SwitchSourceHeader serves clangd__switch_source_header.
func (h *Handler) SwitchSourceHeader(ctx context.Context, in api.ClangdSwitchSourceHeaderInput) (out api.ClangdSwitchSourceHeaderOutput, err error) {
	err = h.about(ctx, api.ClangdTarget{Path: in.Path, Line: 1}, func(q *session.Query) error {
		doc, err := q.File(in.Path)
		if err != nil {
			return err
		}
		n, err := q.Navigator(ctx)
		if err != nil {
			return err
		}
		other, err := n.Counterpart(doc.Place(0).Path)
		if err != nil {
			return err
		}
		if other == "" || q.Read(other) == nil {
			return cmp.Or(q.RequireComplete(), error(fault.New(errcode.FileNotFound, "%s has no matching source or header", doc.Path).
				WithHint("clangd__definition finds where one of its symbols is defined")))
		}
		out = api.ClangdSwitchSourceHeaderOutput{Path: q.Read(other).Path, External: q.Read(other).External}
		return nil
	})
	return out, err
}

// shortenPaths shortens the absolute path that the hover of an #include has on a line of its own.
func shortenPaths(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if filepath.IsAbs(line) && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") {
			lines[i] = place.ShortPath(filepath.Clean(line))
		}
	}
	return strings.Join(lines, "\n")
}
