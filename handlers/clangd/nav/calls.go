package nav

import (
	"context"
	"math"
	"slices"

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

// Callers groups a function's uses by what holds them. A use that nothing holds is a doubt.
func (n *Navigator) Callers(ctx context.Context, target Target) (calls []Call, doubts []Doubt, err error) {
	found, err := n.Uses(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	held, _, doubts, err := n.Holdings(ctx, found, math.MaxInt)
	if err != nil {
		return nil, nil, err
	}
	doubts = slices.Concat(found.Doubts, doubts)
	for _, use := range held {
		if use.Holder != nil {
			calls = addSite(calls, use.Holder, use.Place)
		} else if t, ok := n.tokenAt(use.Place); !ok || !slices.Contains(t.Head(t.i), "using") && !slices.Contains(t.Head(t.i), "friend") {
			doubts = append(doubts, Doubt{use.Place, "a use outside any function that the index knows"})
		}
	}
	return calls, doubts, nil
}

// Callees returns the functions that a target's definitions name, and the calls in them that could not be resolved.
func (n *Navigator) Callees(ctx context.Context, target Target) (calls []Call, doubts []Doubt, err error) {
	for _, function := range target.Symbols {
		if function, err = n.Complete(function); err != nil {
			return nil, nil, err
		}
		var unresolved []Doubt
		calls, unresolved = n.addCallees(ctx, calls, function)
		doubts = append(doubts, unresolved...)
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Home().Compare(b.Home()) })
	return calls, doubts, nil
}

func (n *Navigator) addCallees(ctx context.Context, calls []Call, function *Symbol) (_ []Call, doubts []Doubt) {
	name, ok := n.tokenAt(function.Home())
	if !ok || len(function.Definitions) == 0 || len(n.index.Views(name.Path)) == 0 {
		return calls, []Doubt{{function.Home(), "the project has no definition of it"}}
	}
	for i := name.i; i <= name.DeclarationEnd(name.i); i++ {
		t := name.at(i)
		mentions := n.mentions(t.Text, i, i)
		for _, m := range mentions {
			if !m.symbol.Kind.IsFunction() || m.Declares() {
				continue
			}
			if v := n.makesUse(ctx, function, m, t); v == calleeOurs {
				calls = addSite(calls, n.symbolOf(m.symbol, t.Path), t.place())
			} else if d := (Doubt{t.place(), unsureCopy + function.Qualified()}); v == calleeUnsure && !slices.Contains(doubts, d) {
				doubts = append(doubts, d)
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
