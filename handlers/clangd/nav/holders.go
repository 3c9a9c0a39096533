package nav

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
)

// A Holding is a use, with the function, variable, class or macro whose definition holds it. That may be nil.
type Holding struct {
	Place
	Holder *Symbol
}

// Holdings returns the first uses that a search found, with their holders, and counts them all. A place comes
// once for each holder, since code that is compiled several times has several.
func (n *Navigator) Holdings(ctx context.Context, found *Uses, most int) (held []Holding, total int, doubts []Doubt, err error) {
	places := found.Places(false)
	var files []string
	for _, at := range places[:min(len(places), most)] {
		if n.catalog.Has(at.Path) {
			files = append(files, at.Path)
		}
	}
	if err := n.cover(sortedSet(files)); err != nil {
		return nil, 0, nil, err
	}
	for _, at := range places {
		t := n.tokenFrom(at)
		var holders []mention
		if t.Text != nil {
			var unsure []Doubt
			holders, unsure = n.holders(ctx, t, found)
			doubts = append(doubts, unsure...)
		}
		total += max(len(holders), 1)
		if len(holders) == 0 && len(held) < most {
			held = append(held, Holding{at, n.macroAround(t)})
		}
		for _, m := range holders[:min(len(holders), most-len(held))] {
			held = append(held, Holding{at, n.symbolOf(m.symbol, at.Path)})
		}
	}
	return held, total, doubts, ctx.Err()
}

// holder returns one of the symbols whose definition holds a place, or nil.
func (n *Navigator) holder(at Place) *Symbol {
	t := n.tokenFrom(at)
	if t.Text != nil {
		if view, number := n.around(t); view != nil {
			return n.symbolOf(&view.Symbols[number], at.Path)
		}
	}
	return n.macroAround(t)
}

// tokenFrom returns the token at a place, or else the next one. It is zero if the file has none.
func (n *Navigator) tokenFrom(at Place) token {
	text, err := n.catalog.Text(at.Path)
	if err != nil || len(text.Tokens) == 0 {
		return token{}
	}
	return token{text, min(text.From(at.Offset), len(text.Tokens)-1)}
}

func (n *Navigator) macroAround(t token) *Symbol {
	if t.Text != nil {
		if macro, ok := t.MacroAround(t.i); ok {
			return n.macroAt(t.at(macro.Name))
		}
	}
	return nil
}

// holders returns the indexed symbols that make a use, by name. Each is the symbol of a mention.
func (n *Navigator) holders(ctx context.Context, t token, found *Uses) (holders []mention, doubts []Doubt) {
	add := func(view *index.View, number int32) {
		s := &view.Symbols[number]
		// One declaration has another ID in each language.
		if !slices.ContainsFunc(holders, func(m mention) bool {
			return m.symbol.ID == s.ID || m.view != view && m.symbol.Scope+m.symbol.Name == s.Scope+s.Name
		}) {
			holders = append(holders, mention{index.Ref{Symbol: number}, s, view})
		}
	}
	uses := filter(n.mentions(t.Text, t.i, t.i), func(m mention) bool {
		return m.Container >= 0 && !m.Declares() && found.family[m.symbol.ID]
	})
	if len(uses) == 0 {
		if view, number := n.around(t); view != nil {
			uses = []mention{{index.Ref{Container: number}, &found.Symbols[0].Symbol, view}}
		}
	}
	for _, use := range uses {
		add(use.view, use.Container)
	}
	for _, use := range uses {
		c, _ := n.copiesAround(t, use.view, use.Container)
		for _, one := range c.all {
			if slices.ContainsFunc(holders, func(m mention) bool { return m.symbol.ID == one.symbol.ID }) {
				continue
			}
			if v := n.copyUses(ctx, c, one, t, use.symbol); v == calleeOurs {
				add(one.view, one.Symbol)
			} else if v == calleeUnsure && len(doubts) == 0 {
				doubts = []Doubt{{t.place(), unsureCopy + one.symbol.Scope + one.symbol.Name}}
			}
		}
	}
	if name := unindexedCopy(t, holders, found.callers[line{t.Path, t.Line(t.i)}]); name != "" && len(doubts) == 0 {
		doubts = []Doubt{{t.place(), "the build also compiles this call into " + name + ", of which the index has no record here"}}
	}
	if len(doubts) == 0 && len(found.callers[line{t.Path, t.Line(t.i)}]) == 0 &&
		slices.ContainsFunc(holders, func(m mention) bool { return isNamedByCondition(t, m) }) {
		doubts = []Doubt{{t.place(), "an #if chooses this caller's name, and only a fresh -O0 -g build can show all its names"}}
	}
	slices.SortStableFunc(holders, func(a, b mention) int {
		return strings.Compare(a.symbol.Scope+a.symbol.Name, b.symbol.Scope+b.symbol.Name)
	})
	return holders, doubts
}

// around returns what holds a use of which the index has no record, such as a macro's, or a call that only an object shows.
func (n *Navigator) around(t token) (*index.View, int32) {
	for _, m := range n.mentions(t.Text, t.i, t.i) {
		if m.Container >= 0 && !m.Declares() {
			return m.view, m.Container
		}
	}
	if _, inMacro := t.MacroAround(t.i); inMacro {
		return nil, -1
	}
	for _, view := range slices.Backward(n.index.Views(t.Path)) {
		for _, ref := range slices.Backward(view.Between(0, t.StatementEnd(t.i))) {
			if i := int(ref.Token); ref.Role&shard.Defines != 0 && t.i <= t.DeclarationEnd(i) && t.StatementStart(i) <= t.i {
				return view, ref.Symbol
			}
		}
	}
	return nil, -1
}
