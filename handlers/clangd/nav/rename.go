package nav

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A Renaming is what it takes to give a symbol another name.
type Renaming struct {
	// Places spell the old name, and surely mean the symbol or what must have the same name.
	Places []Place
	// Doubts may depend on the name too, and Clashes are where the new name already means something.
	Doubts, Clashes []Doubt
}

// Rename plans a rename. It writes nothing.
func (n *Navigator) Rename(ctx context.Context, target Target, newName string) (r Renaming, err error) {
	found, err := n.find(ctx, target, true)
	if err != nil {
		return r, err
	}
	word := wordOf(target.Symbols[0].Name)
	expanding := n.catalog.Expanding(word)
	r.Doubts = filter(found.Doubts, func(d Doubt) bool { return !n.isRegenerated(d.Path) })
	for _, use := range found.Sure {
		t, ok := n.tokenAt(use.Place)
		switch {
		case n.isRegenerated(use.Path):
		case use.Shared:
			r.Doubts = append(r.Doubts, Doubt{use.Place, "this names another symbol too, such as an overload"})
		case use.Spelled:
			r.Places = append(r.Places, use.Place)
		case slices.ContainsFunc(found.Symbols, isImplicit), ok && expanding[t.word()]:
			// A constructor's call does not depend on its name, and a macro's body is among the places.
			if ok && !expanding[t.word()] && n.namesClassByMacro(t, found) {
				r.Doubts = append(r.Doubts, Doubt{use.Place, "used through a macro that does not spell the name"})
			}
		case ok && cxxlex.IsName(t.word()) && len(n.mentions(t.Text, t.i, t.i)) > 0:
			r.Doubts = append(r.Doubts, Doubt{use.Place, "used through a macro that does not spell the name"})
		default:
			r.Doubts = append(r.Doubts, Doubt{use.Place, "called by its name without being spelled, as by a range-based for"})
		}
	}
	r.Doubts = append(r.Doubts, n.pastedFrom(found, word)...)
	r.Clashes, err = n.clashes(ctx, found, newName)
	return r, err
}

// namesClassByMacro reports whether a token that is not a class's name refers to the class itself.
func (n *Navigator) namesClassByMacro(t token, found *Uses) bool {
	ids := idsOf(found.Symbols)
	return len(n.catalog.Definitions(t.word())) > 0 && slices.ContainsFunc(n.mentions(t.Text, t.i, t.i), func(m mention) bool {
		return ids[m.symbol.ID] && m.symbol.Kind.IsClass()
	}) && len(n.catalog.Pastings(wordOf(found.Symbols[0].Name))) > 0
}

// pastedFrom returns the macro arguments that are also pasted into the name of something which is not renamed with them.
func (n *Navigator) pastedFrom(found *Uses, word string) (doubts []Doubt) {
	for _, use := range found.Sure {
		t, ok := n.tokenAt(use.Place)
		if !ok || !use.Spelled || t.Word(t.Parent(t.i)) != "(" {
			continue
		}
		macro := t.Previous(t.Parent(t.i))
		if macro < 0 {
			continue
		}
		mentions := n.mentions(t.Text, macro, macro)
		for _, m := range mentions {
			made := m.symbol.Name
			if made == word || t.Word(macro) == wordOf(made) || !strings.Contains(made, word) || wordOf(made) == word {
				continue
			}
			// A name that only macros make changes everywhere at once.
			if len(n.catalog.Spelling(wordOf(made))) > 0 && (m.Declares() || len(n.catalog.Pastings(made)) > 0) {
				doubts = append(doubts, Doubt{use.Place, "a macro also pastes it into " + made})
				break
			}
		}
	}
	return doubts
}

// isRegenerated reports whether a file is one that Qt's tools write again from the sources at the next build.
func (n *Navigator) isRegenerated(path string) bool {
	name := filepath.Base(path)
	return (strings.HasPrefix(name, "moc_") || strings.HasSuffix(name, ".moc")) && n.catalog.IsGenerated(path)
}
