package clangd

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/conceal"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/runtime/fault"
)

// concealHover keeps the text of files that may not be read out of the hover at a place in doc.
func concealHover(
	ctx context.Context, q *session.Query, doc *session.Document, at nav.Place, contents string,
) (string, error) {
	concealed := q.Concealed(doc)
	if len(concealed) == 0 || contents == "" {
		return contents, nil
	}
	for _, method := range []string{"textDocument/declaration", "textDocument/definition"} {
		places, err := q.Places(ctx, method, at)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(places, func(p nav.Place) bool { return slices.Contains(concealed, p.Path) }); i >= 0 {
			return "", declaredOutOfReach(q, places[i])
		}
	}
	return q.Mask(doc).Hover(contents), nil
}

func declaredOutOfReach(q *session.Query, at nav.Place) error {
	return fault.New(errcode.PathDenied, "it is declared in %s, which may not be read", q.Location(at).Path).
		WithHint("clangd__references lists its uses")
}

// checkConcealed refuses an action that would copy the text of a file that may not be read.
func checkConcealed(mask *conceal.Mask, action codeAction, edit lsp.WorkspaceEdit) error {
	// A macro may expand to nothing that is peculiar to its file, and still give that file away.
	macro, expands := strings.CutPrefix(action.Title, "Expand macro '")
	copies := expands && mask.Spells(strings.TrimSuffix(macro, "'"))
	for _, edits := range edit.Changes {
		for _, e := range edits {
			copies = copies || mask.Code(e.NewText) != e.NewText
		}
	}
	if copies {
		return fault.New(errcode.PathDenied, "the action would copy text from a file that may not be read").
			WithHint("nothing was written; make the edit by hand")
	}
	return nil
}
