package clangd

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Diagnostics serves clangd__diagnostics.
func (h *Handler) Diagnostics(ctx context.Context, in api.ClangdDiagnosticsInput) (out api.ClangdDiagnosticsOutput, err error) {
	if in.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(in.TimeoutSeconds*float64(time.Second)))
		defer cancel()
	}
	err = h.in(ctx, in.Path, session.Need{}, func(q *session.Query, doc *session.Document) error {
		report, err := q.Diagnose(ctx, doc)
		from, _ := page{offset: in.Offset}.bounds(len(report.Code))
		out = api.ClangdDiagnosticsOutput{Diagnostics: report.Code[from:], ClangdCoverage: q.Coverage()}
		out.Complete = report.Parsed
		for _, d := range report.Flags {
			out.FlagProblems = append(out.FlagProblems, d.Message)
		}
		return err
	})
	return out, err
}

// Hover serves clangd__hover.
func (h *Handler) Hover(ctx context.Context, in api.ClangdHoverInput) (out api.ClangdHoverOutput, err error) {
	// Only a header's doc comments come from the index, which is not worth a long wait.
	if in.Path != "" && in.WaitSeconds == nil {
		in.WaitSeconds = new(min(limit.ClangdHoverWait, h.opts.Wait).Seconds())
	}
	err = h.at(ctx, in.ClangdTarget, session.Index, func(q *session.Query, place session.Place) error {
		var hover struct{ Contents lsp.Markup }
		if err := q.Call(ctx, "textDocument/hover", place.Params(), &hover); err != nil {
			return err
		}
		if hover.Contents.Value == "" {
			return noSymbolAt(q, place)
		}
		contents := strings.ReplaceAll(h.opts.FS.Scrub(hover.Contents.Value), "\n\n", "\n")
		out = api.ClangdHoverOutput{
			Contents: shortenPaths(contents), Location: q.Locate(place.Doc.URI, place.Position), ClangdCoverage: q.Coverage(),
		}
		return nil
	})
	return out, err
}

// WorkspaceSymbols serves clangd__workspace_symbols.
func (h *Handler) WorkspaceSymbols(ctx context.Context, in api.ClangdWorkspaceSymbolsInput) (out api.ClangdWorkspaceSymbolsOutput, err error) {
	err = h.session.Run(ctx, session.Need{Depth: session.Index, WaitSeconds: in.WaitSeconds}, func(q *session.Query) error {
		found, err := q.Search(ctx, in.Query)
		if err != nil {
			return err
		}
		found = rank(q, found, in.Query)
		p := page{in.Offset, in.Limit}
		out = api.ClangdWorkspaceSymbolsOutput{Total: len(found), ClangdCoverage: q.Coverage(), Truncated: p.truncation("symbols", len(found))}
		from, to := p.bounds(len(found))
		for _, s := range found[from:to] {
			out.Symbols = append(out.Symbols, api.ClangdFoundSymbol{
				Name: s.Name, Kind: s.Kind.String(), ContainerName: s.Container, Location: q.Locate(s.Location.URI, s.Location.Range.Start),
			})
		}
		return nil
	})
	return out, err
}

// rank puts symbols in an order that pages can rely on, which clangd's is not:
// exact names, then names that hold the query, then the rest. A library's
// symbol is kept only for its exact name, since thousands match loosely.
func rank(q *session.Query, found []lsp.IndexSymbol, query string) []lsp.IndexSymbol {
	base := strings.ToLower(query[strings.LastIndexByte(query, ':')+1:])
	var exact, holding, loose, external []lsp.IndexSymbol
	slices.SortFunc(found, func(a, b lsp.IndexSymbol) int { return session.Compare(a.Location, b.Location) })
	for _, s := range slices.Compact(found) {
		switch name := strings.ToLower(s.Name); {
		case q.Hidden(s.Location.URI):
		case !q.Inside(s.Location.URI):
			if name == base {
				external = append(external, s)
			}
		case name == base:
			exact = append(exact, s)
		case strings.Contains(name, base):
			holding = append(holding, s)
		default:
			loose = append(loose, s)
		}
	}
	return slices.Concat(exact, holding, loose, external)
}

// SwitchSourceHeader serves clangd__switch_source_header.
func (h *Handler) SwitchSourceHeader(ctx context.Context, in api.ClangdSwitchSourceHeaderInput) (out api.ClangdSwitchSourceHeaderOutput, err error) {
	// A file beside this one is found without the index.
	for _, depth := range []session.Depth{session.File, session.Index} {
		err = h.in(ctx, in.Path, session.Need{Depth: depth}, func(q *session.Query, doc *session.Document) error {
			var other lsp.URI
			if err := q.Call(ctx, "textDocument/switchSourceHeader", doc.ID(), &other); err != nil {
				return err
			}
			var at wire.Location
			if other != "" && q.Read(other) != nil && (depth == session.Index || stem(other) == stem(doc.URI)) {
				at = q.Locate(other, lsp.Position{})
			}
			out = api.ClangdSwitchSourceHeaderOutput{Path: at.Path, External: at.External}
			if at.Path == "" && depth == session.Index {
				if err := q.RequireComplete(); err != nil {
					return err
				}
				return fault.New(errcode.FileNotFound, "%s has no matching source or header", doc.Path).
					WithHint("clangd__definition finds where one of its symbols is defined")
			}
			return nil
		})
		if err != nil || out.Path != "" {
			break
		}
	}
	return out, err
}

func stem(uri lsp.URI) string { return strings.TrimSuffix(uri.Path(), filepath.Ext(uri.Path())) }

// shortenPaths shortens the absolute path that the hover of an #include has on a line of its own.
func shortenPaths(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if filepath.IsAbs(line) && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") {
			lines[i] = workfs.ShortPath(filepath.Clean(line))
		}
	}
	return strings.Join(lines, "\n")
}
