package nav

import (
	"context"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

// Copies are symbols of one kind that one token declares, because the file is compiled several times or a macro
// declares them all. Where several copies use the same symbol, the index records only one of them as its user.
type copies struct {
	name token
	view *index.View
	all  []mention
	// repeated says that the token is one name, so each copy comes from a pass of its own over the same text.
	repeated bool
}

// unsureCopy starts the reason of a doubt about which copies make a use.
const unsureCopy = "this code is compiled more than once, and only a fresh -O0 -g build can show whether it is a use in "

// copiesAround returns the copies of a symbol whose declaration holds a token. There are none as a rule.
func (n *Navigator) copiesAround(t token, view *index.View, symbol int32) (_ copies, ok bool) {
	known := n.memo().copies
	if known[view] == nil {
		known[view] = sharedDeclarations(view)
	}
	for _, i := range known[view][symbol] {
		if t.i < t.StatementStart(i) || t.i > t.DeclarationEnd(i) {
			continue
		}
		c := copies{name: t.at(i), view: view}
		c.all = filter(n.mentions(t.Text, i, i), func(m mention) bool { return m.view == view && m.Declares() })
		if c.repeated = c.name.word() == wordOf(view.Symbols[symbol].Name); !c.repeated {
			c.repeated, _ = n.nameMacro(c.name.word())
		}
		return c, true
	}
	return copies{}, false
}

// sharedDeclarations returns the tokens that declare several symbols, all of one kind, by symbol.
func sharedDeclarations(view *index.View) map[int32][]int {
	tokens := map[int32][]int{}
	for refs := view.Refs; len(refs) > 0; {
		var symbols []int32
		at, alike := refs[0].Token, true
		for ; len(refs) > 0 && refs[0].Token == at; refs = refs[1:] {
			if s := refs[0].Symbol; refs[0].Declares() && !slices.Contains(symbols, s) {
				symbols = append(symbols, s)
				alike = alike && view.Symbols[s].Kind == view.Symbols[symbols[0]].Kind
			}
		}
		for _, s := range symbols {
			if alike && len(symbols) > 1 {
				tokens[s] = append(tokens[s], int(at))
			}
		}
	}
	return tokens
}

// makesUse says whether a reference in the text of a function's definition is that function's, or only another copy's.
func (n *Navigator) makesUse(ctx context.Context, function *Symbol, m mention, t token) verdict {
	if m.Container < 0 || function.has(m.view.Symbols[m.Container].ID) {
		return calleeOurs
	}
	if c, ok := n.copiesAround(t, m.view, m.Container); ok {
		if i := slices.IndexFunc(c.all, func(one mention) bool { return function.has(one.symbol.ID) }); i >= 0 {
			return n.copyUses(ctx, c, c.all[i], t, m.symbol)
		}
	}
	// Another compilation has made another function of the same text.
	if !slices.ContainsFunc(m.view.Symbols, func(s index.Symbol) bool { return function.has(s.ID) }) {
		return calleeOther
	}
	return calleeOurs
}

// copyUses says whether one of the copies uses a symbol at a token, where the index gives that use to another.
// The verdict is calleeOurs if it does.
func (n *Navigator) copyUses(ctx context.Context, c copies, one mention, t token, used *index.Symbol) verdict {
	here := filter(n.mentions(t.Text, t.i, t.i), func(m mention) bool { return m.view == c.view && !m.Declares() })
	isSpelled := t.word() == wordOf(used.Name)
	inBody := !isSpelled && n.catalog.Expanding(wordOf(used.Name))[t.word()]
	isName, _ := n.nameMacro(t.word())
	// rivals are what the name may mean in other passes. A macro that is more than a name has references beside them.
	rivals := filter(here, func(m mention) bool {
		return m.symbol.ID != used.ID && m.symbol.Kind == used.Kind && (isName && !isSpelled || m.symbol.Name == used.Name)
	})
	isOwn := func(m mention) bool { return m.Container == one.Symbol }
	switch {
	case !c.repeated && (!used.Kind.IsFunction() || one.Role&shard.Defines == 0 || !isSpelled && !inBody):
		return calleeOther
	case c.repeated && slices.ContainsFunc(rivals, isOwn):
		return calleeOther
	case c.repeated && len(rivals) == 0 && n.isInEveryPass(c, one, t) &&
		(isSpelled || isName || inBody && len(n.catalog.Definitions(t.word())) == 1):
		return calleeOurs
	case !used.Kind.IsFunction() || slices.ContainsFunc(rivals, func(m mention) bool { return m.symbol.Name == used.Name }):
		return calleeUnsure
	}
	return n.compiledUse(ctx, c, one.symbol, t, used)
}

// isInEveryPass reports whether neither an #if nor a macro with several definitions can keep a token from a copy.
func (n *Navigator) isInEveryPass(c copies, one mention, t token) bool {
	for open := t.Parent(t.i); open > c.name.i; open = t.Parent(open) {
		if t.Word(open) == "(" && len(n.catalog.Definitions(t.at(open).before())) > 1 {
			return false
		}
	}
	hash, end := t.Branch(t.i)
	return hash < c.name.i && c.name.i < end ||
		slices.ContainsFunc(c.view.Between(hash, end-1), func(r index.Ref) bool { return r.Container == one.Symbol })
}

// isNamedByCondition reports whether the function around a token has its name in a branch of an #if that
// ends before its body. Another pass over the file may then give the same body another name.
func isNamedByCondition(t token, holder mention) bool {
	body := t.Function(t.i)
	if body < 0 {
		return false
	}
	for _, ref := range slices.Backward(holder.view.Between(0, body)) {
		if ref.Symbol == holder.Symbol && ref.Role&shard.Defines != 0 {
			hash, end := t.Branch(int(ref.Token))
			return hash >= 0 && end <= body
		}
	}
	return false
}

// unindexedCopy returns a function that the objects show to be made of the body around a token, and that is none of
// the holders. The index has one view of a header for many sources, though each may give its functions other names.
func unindexedCopy(t token, holders []mention, callers []objects.Function) string {
	for _, f := range callers {
		isHolder := func(m mention) bool { return m.symbol.Name == f.Name || m.symbol.Kind != shard.Function }
		// The compiler's own functions have reserved names, or ones that no source can spell.
		if len(holders) == 0 || len(f.Scopes) > 0 || !cxxlex.IsIdentifier(f.Name) || f.Name[0] == '_' || slices.ContainsFunc(holders, isHolder) {
			continue
		}
		body := t.Function(t.i)
		if body < 0 || f.Defined.Line < t.Line(t.StatementStart(body)) || f.Defined.Line > t.Line(body) {
			continue
		}
		// Another function may stand on the same line.
		if at := t.At(t.OffsetOf(f.Defined.Line, f.Defined.Column)); at >= t.StatementStart(body) && at <= body || t.Line(body) < t.Line(t.i) {
			return f.Name
		}
	}
	return ""
}

// compiledUse asks the objects whether one of the copies calls a function at a token.
func (n *Navigator) compiledUse(ctx context.Context, c copies, caller *index.Symbol, t token, callee *index.Symbol) verdict {
	function := n.symbolOf(callee, t.Path)
	if !caller.Kind.IsFunction() || n.isVirtual(function) || slices.ContainsFunc(c.all, func(m mention) bool {
		return m.symbol.ID != caller.ID && m.symbol.Scope+m.symbol.Name == caller.Scope+caller.Name
	}) {
		return calleeUnsure
	}
	isCaller := func(f objects.Function) bool {
		return f.Name == caller.Name && strings.Join(f.Scopes, "::") == templateScope(caller.Scope)
	}
	units, lines, found := n.catalog.BuiltReaders(t.Path), statementLines(t), calleeUnsure
	calls, callers := n.readEvidence(ctx, units, callee.Name, n.isAlwaysInlined(function)), n.readEvidence(ctx, units, caller.Name, false)
	if ctx.Err() != nil {
		return calleeUnsure
	}
	for _, u := range units {
		for _, use := range calls[u].uses {
			if isCaller(use.Caller) && slices.Contains(lines, line{n.catalog.Canonical(use.At.Path), use.At.Line}) {
				return calleeOurs
			}
		}
		// An object shows that there is no call only if it has the caller's code.
		if calls[u].usable && slices.ContainsFunc(callers[u].functions, func(f objects.Function) bool { return isCaller(f) && f.Defined.Path != "" }) {
			found = calleeOther
		}
	}
	return found
}
