package clangd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Hover serves clangd__hover. A line and a column need only a parse, and not the index.
func (h *Handler) Hover(ctx context.Context, in api.ClangdHoverInput) (out api.ClangdHoverOutput, err error) {
	err = h.about(ctx, in.ClangdTarget, func(q *session.Query) (err error) {
		var found hovers
		var at nav.Place
		if in.Symbol == "" && in.Column > 0 {
			if at, err = q.Cursor(in.ClangdTarget); err != nil {
				return err
			}
			if err := found.addPlace(ctx, q, at); err != nil {
				return err
			}
		}
		// clangd says nothing of an argument that a macro pastes into a name.
		if at.Path == "" || len(found.texts) == 0 && isWholeArgument(q.Read(at.Path).Text, at.Offset) {
			target, err := q.Resolve(ctx, in.ClangdTarget)
			if err != nil {
				return err
			}
			at = target.At
			if err := found.addTarget(ctx, q, target); err != nil {
				return err
			}
		}
		if len(found.texts) == 0 {
			return nav.NoSymbolAt(q.Location(at))
		}
		for i, text := range found.texts {
			found.texts[i] = shortenPaths(strings.ReplaceAll(h.opts.FS.Scrub(text), "\n\n", "\n"))
		}
		out = api.ClangdHoverOutput{Contents: strings.Join(found.texts, "\n\n"), Location: q.Location(at), ClangdCoverage: q.Coverage()}
		if found.left > 0 {
			out.Complete, out.Note = false, strings.TrimSuffix(passesLeft(found.left)+"; "+out.Note, "; ")
		}
		return nil
	})
	return out, err
}

func passesLeft(count int) string {
	return fmt.Sprintf("the file is included %d times with other macros, and only the first %d are shown; "+
		"clangd__workspace_symbols finds the symbols of all", count+limit.ClangdPasses, limit.ClangdPasses)
}

// isWholeArgument reports whether the word at an offset stands alone between parentheses or commas.
func isWholeArgument(text string, offset int) bool {
	source := cxxlex.Lex(text)
	i := source.At(offset)
	return cxxlex.IsIdentifier(source.Word(i)) && source.Is(i-1, "(", ",") && source.Is(i+1, ")", ",")
}

// hovers gathers the distinct descriptions of what a client asked about.
type hovers struct {
	texts []string
	// left counts the passes over a file that were not looked at.
	left int
}

func (h *hovers) add(text string) {
	if text != "" && !slices.Contains(h.texts, text) {
		h.texts = append(h.texts, text)
	}
}

// addPlace adds what a place means in each pass that compiles it.
func (h *hovers) addPlace(ctx context.Context, q *session.Query, at nav.Place) error {
	doc, err := openReadable(ctx, q, at)
	if err != nil {
		return err
	}
	h.left, err = q.EachPass(ctx, doc, doc.LineOf(at.Offset), func() (bool, error) {
		text, err := hover(ctx, q, at)
		h.add(text)
		return true, err
	})
	return err
}

func (h *hovers) addTarget(ctx context.Context, q *session.Query, target nav.Target) error {
	if len(target.Symbols) == 0 || !target.Symbols[0].IsIndexed() {
		return h.addPlace(ctx, q, target.At)
	}
	for i, s := range target.Symbols[:min(len(target.Symbols), limit.ClangdCandidates)] {
		at := target.At
		if i > 0 {
			at = s.Home()
		}
		text, err := hoverOf(ctx, q, s, at)
		if err != nil {
			return err
		}
		if h.add(text); text != "" {
			continue
		}
		// A macro makes the declaration, so its expansion is the best description.
		if doc := q.Read(s.Home().Path); doc != nil {
			h.add(s.Kind.String() + " " + s.Qualified() + "\n" + declarationHead(doc, s.Home().Offset))
		}
		if err := h.addPlace(ctx, q, at); err != nil {
			return err
		}
	}
	return nil
}

func openReadable(ctx context.Context, q *session.Query, at nav.Place) (*session.Document, error) {
	if q.Hidden(at.Path) {
		return nil, declaredOutOfReach(q, at)
	}
	return q.OpenAt(ctx, at)
}

// hover returns what clangd says of a place.
func hover(ctx context.Context, q *session.Query, at nav.Place) (string, error) {
	doc, err := openReadable(ctx, q, at)
	if err != nil {
		return "", err
	}
	text, err := rawHover(ctx, q, doc, at.Offset)
	if err != nil {
		return "", err
	}
	return concealHover(ctx, q, doc, at, text)
}

func rawHover(ctx context.Context, q *session.Query, doc *session.Document, offset int) (string, error) {
	var answer struct{ Contents lsp.Markup }
	err := q.Call(ctx, "textDocument/hover", doc.At(offset), &answer)
	return answer.Contents.Value, err
}

// hoverOf returns what clangd says of one symbol at a place, or "". The place may mean other symbols in other
// passes over its file, or hold a macro that makes the symbol's name.
func hoverOf(ctx context.Context, q *session.Query, s *nav.Symbol, at nav.Place) (text string, err error) {
	doc, err := openReadable(ctx, q, at)
	if err != nil {
		return "", err
	}
	line := doc.LineOf(at.Offset)
	if !s.IsIndexed() {
		return hover(ctx, q, at)
	}
	_, err = q.EachPass(ctx, doc, line, func() (more bool, err error) {
		if text, err = hover(ctx, q, at); err != nil {
			return false, err
		}
		if strings.HasPrefix(text, "macro ") {
			text, err = hoverExpanded(ctx, q, doc, at.Offset, text, s.Name)
		} else if doc.IsRepeated(line) {
			var parsed []nav.Parsed
			if parsed, err = q.SymbolsAt(ctx, at, ""); !slices.ContainsFunc(parsed, s.Is) {
				text = ""
			}
		}
		return text == "", err
	})
	return text, err
}

// hoverExpanded writes a name in place of the macro at an offset, and returns the hover there. It returns "" unless
// the macro's own hover shows that it expands to just that name.
func hoverExpanded(ctx context.Context, q *session.Query, doc *session.Document, offset int, macro, name string) (string, error) {
	if !strings.HasSuffix(strings.TrimSpace(macro), "// Expands to\n"+name) || len(q.Concealed(doc)) > 0 {
		return "", nil
	}
	source := cxxlex.Lex(doc.Text)
	last := source.At(offset)
	if strings.Contains(macro, "#define "+source.Word(last)+"(") {
		last = source.End(source.Next(last))
	}
	end := source.Tokens[last].Offset + len(source.Word(last))
	expanded, err := q.ParseVariant(ctx, doc, doc.Text[:offset]+name+doc.Text[end:])
	if err != nil {
		return "", err
	}
	return rawHover(ctx, q, expanded, offset)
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
