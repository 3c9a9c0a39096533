package nav

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A Call is a function at the other end of some calls.
type Call struct {
	*Symbol
	Sites []Place
}

func addSite(calls []Call, s *Symbol, site Place) []Call {
	i := slices.IndexFunc(calls, func(c Call) bool { return c.is(s) })
	if i < 0 {
		i, calls = len(calls), append(calls, Call{Symbol: s})
	}
	if !slices.Contains(calls[i].Sites, site) {
		calls[i].Sites = append(calls[i].Sites, site)
	}
	return calls
}

// Holders returns the function, variable or class whose definition holds each place, or nil.
func (n *Navigator) Holders(places []Place) ([]*Symbol, error) {
	var files []string
	for _, at := range places {
		if n.catalog.Has(at.Path) {
			files = append(files, at.Path)
		}
	}
	if err := n.cover(sortedSet(files)); err != nil {
		return nil, err
	}
	holders := make([]*Symbol, len(places))
	for i, at := range places {
		holders[i] = n.holder(at)
	}
	return holders, nil
}

func (n *Navigator) holder(at Place) *Symbol {
	text, err := n.catalog.Text(at.Path)
	if err != nil || len(text.Tokens) == 0 {
		return nil
	}
	i := min(text.From(at.Offset), len(text.Tokens)-1)
	for _, m := range n.mentions(text, i, i) {
		if m.Container >= 0 && !m.Declares() {
			return n.symbolOf(&m.view.Symbols[m.Container], at.Path)
		}
	}
	if macro, ok := text.MacroAround(i); ok {
		return n.macroAt(token{text, macro.Name})
	}
	// The index has nothing at a call that only an object shows, so the nearest definition around it is taken.
	for _, m := range slices.Backward(n.mentions(text, 0, text.StatementEnd(i))) {
		first := text.StatementStart(int(m.Token))
		if m.Role&shard.Defines != 0 && first <= i && i <= text.DeclarationEnd(int(m.Token)) {
			return n.symbolOf(m.symbol, at.Path)
		}
	}
	return nil
}

// Callers groups a function's uses by what holds them. A use that nothing holds is a doubt.
func (n *Navigator) Callers(ctx context.Context, target Target) (calls []Call, doubts []Doubt, err error) {
	found, err := n.Uses(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	sites := found.Places(false)
	holders, err := n.Holders(sites)
	if err != nil {
		return nil, nil, err
	}
	doubts = slices.Clone(found.Doubts)
	for i, site := range sites {
		if holders[i] != nil {
			calls = addSite(calls, holders[i], site)
		} else if t, ok := n.tokenAt(site); !ok || !slices.Contains(t.Head(t.i), "using") && !slices.Contains(t.Head(t.i), "friend") {
			doubts = append(doubts, Doubt{site, "a use outside any function that the index knows"})
		}
	}
	return calls, doubts, nil
}

// Callees returns the functions that a target's definitions name, and the calls in them that could not be resolved.
func (n *Navigator) Callees(target Target) (calls []Call, doubts []Doubt, err error) {
	for _, function := range target.Symbols {
		if function, err = n.Complete(function); err != nil {
			return nil, nil, err
		}
		var unresolved []Doubt
		calls, unresolved = n.addCallees(calls, function)
		doubts = append(doubts, unresolved...)
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Home().Compare(b.Home()) })
	return calls, doubts, nil
}

func (n *Navigator) addCallees(calls []Call, function *Symbol) (_ []Call, doubts []Doubt) {
	name, ok := n.tokenAt(function.Home())
	if !ok || len(function.Definitions) == 0 || len(n.index.Views(name.Path)) == 0 {
		return calls, []Doubt{{function.Home(), "the project has no definition of it"}}
	}
	for i := name.i; i <= name.DeclarationEnd(name.i); i++ {
		t := name.at(i)
		mentions := n.mentions(t.Text, i, i)
		for _, m := range mentions {
			if m.symbol.Kind.IsFunction() && !m.Declares() {
				calls = addSite(calls, n.symbolOf(m.symbol, t.Path), t.place())
			}
		}
		if len(mentions) > 0 || t.after() != "(" || !cxxlex.IsName(t.word()) || t.InDirective(i) {
			continue
		}
		if n.isSwitchedOff(t) {
			doubts = append(doubts, Doubt{t.place(), string(switchedOff)})
		} else if t.InTemplate(i) && t.LocalScope(i) < 0 && len(n.catalog.Definitions(t.word())) == 0 {
			doubts = append(doubts, Doubt{t.place(), string(dependent)})
		} else if n.isBroken(t.Path) {
			doubts = append(doubts, Doubt{t.place(), string(inErrors)})
		}
	}
	return calls, doubts
}
