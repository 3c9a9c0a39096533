package clangd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// codeAction is a fix, which has its edit, or a refactoring, which has a command.
type codeAction struct {
	Title, Kind string
	Diagnostics []lsp.Diagnostic
	Edit        lsp.WorkspaceEdit
	Command     json.RawMessage
}

// is tells apart the fixes of one title, such as two missing semicolons.
func (a codeAction) is(b codeAction) bool {
	return a.Title == b.Title && slices.EqualFunc(a.Diagnostics, b.Diagnostics, func(x, y lsp.Diagnostic) bool { return x.Range == y.Range })
}

// offer is what an action id stands for. The action is asked for again when it
// is applied, since a header may have changed what it does.
type offer struct {
	path, sha256 string
	selection    lsp.Range
	action       codeAction
}

// CodeActions serves clangd__code_actions.
func (h *Handler) CodeActions(ctx context.Context, in api.ClangdCodeActionsInput) (out api.ClangdCodeActionsOutput, err error) {
	err = h.in(ctx, in.Path, session.Need{}, func(q *session.Query, doc *session.Document) error {
		selection, err := rangeOf(doc, in.LineSpan)
		if err != nil {
			return err
		}
		actions, err := actionsAt(ctx, q, doc, selection)
		actions = slices.DeleteFunc(actions, func(a codeAction) bool {
			return len(in.Kinds) > 0 && !slices.ContainsFunc(in.Kinds, func(kind string) bool { return strings.HasPrefix(kind, a.Kind) })
		})
		out = api.ClangdCodeActionsOutput{Total: len(actions), ClangdCoverage: q.Coverage(), Truncated: overLimit("actions", len(actions), in.Limit)}
		mask := q.Mask(doc)
		for _, a := range actions[:min(len(actions), in.Limit)] {
			listed := api.CodeAction{ActionID: h.offers.add(offer{doc.Path, doc.SHA256, selection, a}), Title: h.opts.FS.Scrub(a.Title), Kind: a.Kind}
			if len(a.Diagnostics) > 0 {
				listed.Fixes = h.opts.FS.Scrub(strings.TrimSuffix(a.Diagnostics[0].Message, " (fix available)"))
			}
			listed.Title, listed.Fixes = mask.Message(listed.Title), mask.Message(listed.Fixes)
			out.Actions = append(out.Actions, listed)
		}
		return err
	})
	return out, err
}

// actionsAt returns the fixes for the selection's lines, then its refactorings.
func actionsAt(ctx context.Context, q *session.Query, doc *session.Document, selection lsp.Range) (actions []codeAction, err error) {
	onLines := func() ([]lsp.Diagnostic, error) {
		all, err := q.Published(ctx, doc)
		return slices.DeleteFunc(append([]lsp.Diagnostic{}, all...), func(d lsp.Diagnostic) bool {
			return d.Range.End.Line < selection.Start.Line || d.Range.Start.Line > selection.End.Line
		}), err
	}
	diagnostics, err := onLines()
	if err != nil {
		return nil, err
	}
	if shown, err := showHeaders(ctx, q, doc, diagnostics); err != nil {
		return nil, err
	} else if shown {
		q.Close(doc)
	}
	if diagnostics, err = onLines(); err != nil {
		return nil, err
	}
	err = q.Call(ctx, "textDocument/codeAction", lsp.Object{"textDocument": doc.ID(), "range": selection, "context": lsp.Object{"diagnostics": diagnostics}}, &actions)
	return slices.DeleteFunc(actions, func(a codeAction) bool { return a.Kind == "info" }), err
}

// showHeaders parses the headers that declare the names which errors are about,
// and reports whether there were any. clangd offers to include only a header that it has seen.
func showHeaders(ctx context.Context, q *session.Query, doc *session.Document, diagnostics []lsp.Diagnostic) (shown bool, err error) {
	for _, d := range diagnostics {
		if d.Severity != 1 {
			continue
		}
		n, err := q.Navigator(ctx)
		if err != nil {
			return false, err
		}
		headers, err := n.HeadersFor(doc.Place(doc.OffsetOf(d.Range.Start)))
		if err != nil {
			return false, err
		}
		for _, header := range headers[:min(len(headers), limit.ClangdVariants)] {
			if q.Read(header) == nil {
				continue
			}
			if _, err := q.OpenAt(ctx, nav.Place{Path: header}); err != nil {
				return false, err
			}
			shown = true
		}
	}
	return shown, nil
}

// ApplyCodeAction serves clangd__apply_code_action.
func (h *Handler) ApplyCodeAction(ctx context.Context, in api.ClangdApplyCodeActionInput) (out api.ClangdApplyCodeActionOutput, err error) {
	offered, err := h.offers.get(in.ActionID)
	if err != nil {
		return out, err
	}
	expired := fault.New(errcode.HandleExpired, "%s or what it includes has changed since the action was listed", offered.path).
		WithHint("call clangd__code_actions again")
	var writes []edit.Write
	err = h.in(ctx, offered.path, session.Need{}, func(q *session.Query, doc *session.Document) error {
		if doc.SHA256 != offered.sha256 {
			return expired
		}
		if err := requireHash(doc, in.ExpectedSHA256); err != nil {
			return err
		}
		actions, err := actionsAt(ctx, q, doc, offered.selection)
		i := slices.IndexFunc(actions, offered.action.is)
		if err != nil || i < 0 {
			return cmp.Or(err, error(expired))
		}
		edit, err := editOf(ctx, q, actions[i])
		if err == nil {
			err = checkConcealed(q.Mask(doc), actions[i], edit)
		}
		if err == nil && actions[i].Command != nil {
			err = h.keepLayout(q, edit.Changes)
		}
		if err == nil {
			writes, err = writesOf(q, edit.Changes)
		}
		return err
	})
	if fault.Is(err, errcode.FileNotFound) {
		return out, expired
	}
	if err == nil {
		out.Refactored, err = h.commit(ctx, writes, in.DryRun)
	}
	return out, err
}

func editOf(ctx context.Context, q *session.Query, action codeAction) (lsp.WorkspaceEdit, error) {
	if action.Command == nil {
		return action.Edit, nil
	}
	edits, err := q.Execute(ctx, action.Command)
	if refusal, refused := errors.AsType[*lsp.Error](err); refused {
		return lsp.WorkspaceEdit{}, fault.New(errcode.Unsupported, "clangd cannot do %q here: %s", action.Title, refusal.Message).WithHint("make the edit by hand")
	}
	if err != nil || len(edits) != 1 {
		return lsp.WorkspaceEdit{}, cmp.Or(err, error(fault.New(errcode.Unsupported, "%q does not give one edit", action.Title)))
	}
	return edits[0], nil
}

// FormatDocument serves clangd__format_document.
func (h *Handler) FormatDocument(ctx context.Context, in api.ClangdFormatDocumentInput) (out api.ClangdFormatDocumentOutput, err error) {
	out.Refactored, err = h.format(ctx, api.LineSpan{Path: in.Path}, in.ExpectedSHA256, in.DryRun)
	return out, err
}

// FormatRange serves clangd__format_range.
func (h *Handler) FormatRange(ctx context.Context, in api.ClangdFormatRangeInput) (out api.ClangdFormatRangeOutput, err error) {
	out.Refactored, err = h.format(ctx, in.LineSpan, in.ExpectedSHA256, in.DryRun)
	return out, err
}

// format takes a span without a line for the whole file.
func (h *Handler) format(ctx context.Context, span api.LineSpan, expectedHash string, dryRun bool) (api.Refactored, error) {
	var writes []edit.Write
	err := h.in(ctx, span.Path, session.Need{}, func(q *session.Query, doc *session.Document) (err error) {
		if err := requireHash(doc, expectedHash); err != nil {
			return err
		}
		if err := q.ParseAlone(ctx, doc); err != nil {
			return err
		}
		method, params := "textDocument/formatting", lsp.Object{"textDocument": doc.ID(), "options": lsp.Object{}}
		if span.Line > 0 {
			method = "textDocument/rangeFormatting"
			if params["range"], err = rangeOf(doc, span); err != nil {
				return err
			}
		}
		var edits []lsp.TextEdit
		if err = q.Call(ctx, method, params, &edits); err == nil {
			writes, err = writesOf(q, map[lsp.URI][]lsp.TextEdit{doc.URI: edits})
		}
		return err
	})
	if err != nil {
		return api.Refactored{}, err
	}
	return h.commit(ctx, writes, dryRun)
}

// rangeOf reads a span. A column alone is a cursor; any other missing column is
// the start or end of its line.
func rangeOf(doc *session.Document, span api.LineSpan) (lsp.Range, error) {
	endLine := cmp.Or(span.EndLine, span.Line)
	start, startErr := doc.Offset(span.Line, cmp.Or(span.Column, 1), textpos.CodePoints)
	end, endErr := doc.Offset(endLine, cmp.Or(span.EndColumn, textpos.CodePoints.Count(doc.Line(endLine))+1), textpos.CodePoints)
	if span.Column > 0 && span.EndLine == 0 && span.EndColumn == 0 {
		end = start
	}
	err := cmp.Or(startErr, endErr)
	if err == nil && end < start {
		err = errors.New("the range ends before it starts")
	}
	if err != nil {
		return lsp.Range{}, fault.New(errcode.InvalidArguments, "%s: %v", doc.Path, err).WithHint("lines and columns start at 1")
	}
	return lsp.Range{Start: doc.PositionOf(start), End: doc.PositionOf(end)}, nil
}
