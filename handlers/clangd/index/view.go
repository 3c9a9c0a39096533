package index

import (
	"sort"

	"forgemcp.example/forgemcp/handlers/clangd/shard"
)

// A View is what one parse found in one file. It needs no other view to be
// understood, and is never changed once made. Its places are tokens, so it
// stays right when only comments or layout change.
type View struct {
	Path string
	// Code is the catalog's hash of the tokens that were parsed.
	Code uint64
	// Broken says that the parse had errors, so names may be unresolved or resolved wrongly.
	Broken bool
	// Symbols holds those that Refs and Relations mention.
	Symbols []Symbol
	// Refs is in the order of the tokens.
	Refs []Ref
	// Relations holds the bases of what the file declares, and those of a library's bases in turn.
	Relations []shard.Relation
}

// A Symbol is anything that is declared outside a function, other than a namespace.
type Symbol struct {
	ID   shard.ID
	Kind shard.Kind
	// Scope is empty, or ends in "::". Arguments is such as "<bool>" for a class template's specialization.
	Name, Scope, Arguments string
	// Library is nil unless a library declares the symbol. Its files have no views.
	Library *LibraryPlaces
	// Origin is set if a parse with guessed flags saw the symbol in a file of the build's, of which it leaves no view.
	// With those flags, the same declaration may have another ID.
	Origin *Origin
}

// An Origin is the token that declares a symbol.
type Origin struct {
	Path  string
	Token int
}

// LibraryPlaces are where a library declares and defines a symbol. Their columns count bytes from 0.
type LibraryPlaces struct{ Declaration, Definition shard.Place }

// A Ref is a declaration or use. One that a macro's body makes is at the macro's name, where that is expanded.
type Ref struct {
	Token int32
	// Symbol and Container are indexes into the view's Symbols. Container is
	// what holds the reference, or -1.
	Symbol, Container int32
	Role              shard.Role
}

// Declares reports whether the reference is a declaration or a definition.
func (r Ref) Declares() bool { return r.Role&(shard.Declares|shard.Defines) != 0 }

// Between returns the references from one token to another, both included.
func (v *View) Between(first, last int) []Ref {
	from := sort.Search(len(v.Refs), func(i int) bool { return int(v.Refs[i].Token) >= first })
	to := sort.Search(len(v.Refs), func(i int) bool { return int(v.Refs[i].Token) > last })
	return v.Refs[from:max(from, to)]
}

// A record is what indexing one compilation gave.
type record struct {
	// Fingerprint is that of the command and its inputs.
	Fingerprint uint64
	// Alone says that nothing else was indexed in the same run. Otherwise a
	// header's view may be that of another source which includes it.
	Alone bool
	// Stored names the files of the views, in the cache.
	Stored []string
	// views is empty if clangd could not parse the source at all.
	views []*View
}
