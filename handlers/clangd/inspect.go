package clangd

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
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
