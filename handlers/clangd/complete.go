package clangd

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/clangd/conceal"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// completionKinds are the protocol's, from 1. clangd gives a macro the first.
var completionKinds = [...]string{
	"unknown", "macro", "method", "function", "constructor", "field", "variable", "class", "type", "namespace", "property", "unit", "value",
	"enum", "keyword", "snippet", "color", "file", "type", "folder", "enum_member", "constant", "struct", "event", "operator", "type_parameter",
}

type completion struct {
	Label, Detail, InsertText, SortText string
	Kind                                uint
	Documentation                       lsp.Markup
}

// askAt makes one request at a cursor, and reports whether the index was whole.
// The result has yet to pass through the mask.
func (h *Handler) askAt(ctx context.Context, at api.Cursor, method string, more lsp.Object, result any) (
	complete bool, mask *conceal.Mask, err error,
) {
	err = h.in(ctx, at.Path, session.Need{}, func(q *session.Query, doc *session.Document) error {
		cursor, err := rangeOf(doc, api.LineSpan{Line: at.Line, Column: at.Column})
		if err != nil {
			return err
		}
		more["textDocument"], more["position"], complete = doc.ID(), cursor.Start, q.Coverage().Complete
		mask = q.Mask(doc)
		return q.Call(ctx, method, more, result)
	})
	return complete, mask, err
}

// Completion serves clangd__completion.
func (h *Handler) Completion(ctx context.Context, in api.ClangdCompletionInput) (out api.ClangdCompletionOutput, err error) {
	var list struct {
		IsIncomplete bool
		Items        []completion
	}
	complete, mask, err := h.askAt(ctx, in.Cursor, "textDocument/completion", lsp.Object{"limit": in.Limit}, &list)
	out.IsIncomplete = !complete || list.IsIncomplete || len(list.Items) > in.Limit
	list.Items = slices.DeleteFunc(list.Items, func(c completion) bool { return mask.Owns(strings.TrimLeft(c.Label, " •")) })
	slices.SortStableFunc(list.Items, func(a, b completion) int { return strings.Compare(a.SortText, b.SortText) })
	for _, c := range list.Items[:min(len(list.Items), in.Limit)] {
		// A label starts with a space, or a bullet if it needs an #include.
		found := api.Completion{
			Label: mask.Code(strings.TrimLeft(c.Label, " •")), Kind: completionKinds[0],
			Detail: mask.Code(c.Detail), Documentation: h.summary(mask, c.Documentation),
		}
		if c.Kind < uint(len(completionKinds)) {
			found.Kind = completionKinds[c.Kind]
		}
		if c.InsertText != found.Label {
			found.InsertText = mask.Code(c.InsertText)
		}
		out.Items = append(out.Items, found)
	}
	return out, err
}

// SignatureHelp serves clangd__signature_help.
func (h *Handler) SignatureHelp(ctx context.Context, in api.ClangdSignatureHelpInput) (out api.ClangdSignatureHelpOutput, err error) {
	var help struct {
		ActiveSignature, ActiveParameter int
		Signatures                       []struct {
			Label         string
			Documentation lsp.Markup
			Parameters    []struct{ Label string }
		}
	}
	_, mask, err := h.askAt(ctx, in.Cursor, "textDocument/signatureHelp", lsp.Object{}, &help)
	out.ActiveSignature, out.ActiveParameter = max(help.ActiveSignature, 0), max(help.ActiveParameter, 0)
	for _, s := range help.Signatures {
		signature := api.Signature{Label: mask.Code(s.Label), Documentation: h.summary(mask, s.Documentation)}
		for _, p := range s.Parameters {
			signature.Parameters = append(signature.Parameters, mask.Code(p.Label))
		}
		out.Signatures = append(out.Signatures, signature)
	}
	return out, err
}

// summary is the start of a doc comment, on one line.
func (h *Handler) summary(mask *conceal.Mask, doc lsp.Markup) string {
	return place.Excerpt(strings.Join(strings.Fields(h.opts.FS.Scrub(mask.Comment(doc.Value))), " "))
}
