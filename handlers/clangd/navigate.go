package clangd

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
)

// Definition serves clangd__definition.
func (h *Handler) Definition(ctx context.Context, in api.ClangdDefinitionInput) (api.ClangdDefinitionOutput, error) {
	found, err := h.placesOf(ctx, in.ClangdTarget, func(s *nav.Symbol) []nav.Place {
		if len(s.Definitions) == 0 {
			return []nav.Place{s.Home()}
		}
		return s.Definitions
	})
	return api.ClangdDefinitionOutput{ClangdLocations: found}, err
}

// Declaration serves clangd__declaration.
func (h *Handler) Declaration(ctx context.Context, in api.ClangdDeclarationInput) (api.ClangdDeclarationOutput, error) {
	found, err := h.placesOf(ctx, in.ClangdTarget, func(s *nav.Symbol) []nav.Place { return []nav.Place{s.Declaration()} })
	return api.ClangdDeclarationOutput{ClangdLocations: found}, err
}

// placesOf answers with some of the declarations of a target's symbols, or with the file that an #include names.
func (h *Handler) placesOf(ctx context.Context, target api.ClangdTarget, pick func(*nav.Symbol) []nav.Place) (out api.ClangdLocations, err error) {
	err = h.at(ctx, target, func(q *session.Query, n *nav.Navigator, found nav.Target) (err error) {
		var places []nav.Place
		if len(found.Symbols) == 0 {
			places, err = q.Places(ctx, "textDocument/definition", found.At)
		}
		for _, s := range found.Symbols {
			if s, err = n.Complete(s); err != nil {
				return err
			}
			places = append(places, pick(s)...)
		}
		out = listPlaces(q, slices.DeleteFunc(places, func(at nav.Place) bool { return at.Path == "" }), page{})
		return err
	})
	return out, err
}

// TypeDefinition serves clangd__type_definition.
func (h *Handler) TypeDefinition(ctx context.Context, in api.ClangdTypeDefinitionInput) (out api.ClangdTypeDefinitionOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, n *nav.Navigator, found nav.Target) error {
		places, err := q.Places(ctx, "textDocument/typeDefinition", found.At)
		if err != nil {
			return err
		}
		// The file may see only a declaration of the type.
		for i, at := range places {
			if places[i], err = n.DefinitionOf(at); err != nil {
				return err
			}
		}
		out.ClangdLocations = listPlaces(q, places, page{})
		return nil
	})
	return out, err
}

// Implementation serves clangd__implementation.
func (h *Handler) Implementation(ctx context.Context, in api.ClangdImplementationInput) (out api.ClangdImplementationOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, n *nav.Navigator, found nav.Target) error {
		var places []nav.Place
		for _, s := range found.Symbols {
			derived, err := n.Implementations(s)
			if err != nil {
				return err
			}
			for _, d := range derived {
				places = append(places, d.Home())
			}
		}
		slices.SortFunc(places, nav.Place.Compare)
		out.ClangdLocations = listPlaces(q, slices.Compact(places), page{offset: in.Offset})
		noteDoubts(q, &out.ClangdCoverage, n.UnresolvedDerivations())
		return nil
	})
	return out, err
}

// References serves clangd__references.
func (h *Handler) References(ctx context.Context, in api.ClangdReferencesInput) (out api.ClangdReferencesOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, n *nav.Navigator, target nav.Target) error {
		found, err := n.Uses(ctx, target)
		if err != nil {
			return err
		}
		p := page{in.Offset, in.Limit}
		out = api.ClangdReferencesOutput{ClangdLocations: listPlaces(q, found.Places(in.IncludeDeclaration), p)}
		out.Symbol = chosen(in.ClangdTarget, target)
		out.Truncated = p.truncation("locations", out.Total)
		out.Unverified = unverified(q, &out.ClangdCoverage, found.Doubts)
		return nil
	})
	return out, err
}

// chosen names the symbols that a position was taken to mean. It is empty if the client gave a name.
func chosen(asked api.ClangdTarget, target nav.Target) string {
	if asked.Symbol != "" || asked.Path == "" {
		return ""
	}
	var names []string
	for _, s := range target.Symbols {
		names = append(names, s.Qualified())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// listPlaces answers with one page of some places. Only that page's files are read.
func listPlaces(q *session.Query, places []nav.Place, p page) api.ClangdLocations {
	out := api.ClangdLocations{Total: len(places), ClangdCoverage: q.Coverage(), Locations: []wire.Location{}}
	from, to := p.bounds(len(places))
	for _, at := range places[from:to] {
		out.Locations = append(out.Locations, q.Location(at))
	}
	return out
}
