package lsp

import (
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// A USR is clang's unique name for a symbol: its scopes and itself, each with a
// kind, as in c:@N@geo@S@Box@F@area#. A local's starts with its file and offset.
var localUSR = lazy.Regexp(`^c:[^@]*@\d+(@|$)`)

// IsLocal reports whether the symbol is declared in a function. If so, it has a Declaration.
func (d SymbolDetails) IsLocal() bool {
	return localUSR.Get().MatchString(d.USR) && !d.IsMacro() && d.Declaration != nil
}

// IsMacro reports whether the symbol is a macro.
func (d SymbolDetails) IsMacro() bool { return strings.Contains(d.USR, "@macro@") }

// IsNamespace reports whether the symbol is a namespace.
func (d SymbolDetails) IsNamespace() bool { return strings.HasSuffix(d.USR, "@N@"+d.Name) }
