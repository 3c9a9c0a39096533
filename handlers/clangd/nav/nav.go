// Package nav answers where a symbol is declared and used, and says what it could not settle.
//
// An index knows only the code that one configuration compiles, and nothing of
// what a template does with its arguments. So its answer is checked against
// every spelling of the name. One that the index does not explain is settled by
// the tokens around it, by the build's object files or by a parse, or else it
// is a Doubt. All navigation tools and renames work from these answers.
//
// Code that #if switches off is parsed with its branch switched on, and an expression that a macro drops is parsed
// without the macro. A name in a macro's body is settled by what the expansions refer to. A call that a library's
// template makes is listed at the project's line that leads to it. An override's uses include the calls through its
// bases, but not a qualified call such as Base::f().
package nav

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// ErrIndexing says that a question waits for the index. It is asked again, from the start, when there is news.
var ErrIndexing = errors.New("the files that can hold the answer are being indexed")

// A Place is an offset in the decoded text of a file, whose path is absolute.
type Place struct {
	Path   string
	Offset int
}

// Compare orders places by file, then by offset.
func (p Place) Compare(other Place) int {
	return cmp.Or(strings.Compare(p.Path, other.Path), p.Offset-other.Offset)
}

// Parsed is a symbol as the parse of one file knows it.
type Parsed struct {
	ID          shard.ID
	Name, Scope string
	// Kind is Macro, Namespace or Unknown.
	Kind  shard.Kind
	Local bool
	// Declaration and Definition are zero if the parse has none.
	Declaration, Definition Place
}

// Session is what a Navigator needs of the query that it serves.
type Session interface {
	// SymbolsAt parses a file, and returns what the name at a place means. A file that cannot be parsed has none.
	// Unless variant is empty, it is parsed in place of the file's text. It has the same lines and offsets.
	SymbolsAt(ctx context.Context, at Place, variant string) ([]Parsed, error)
	// UsesInFile returns the uses of the symbol at a place that the parse of that file finds.
	UsesInFile(ctx context.Context, at Place) ([]Place, error)
	// Location is a place as a client sees it.
	Location(at Place) wire.Location
	// HasTime reports whether some of the client's wait is left.
	HasTime() bool
}

// Navigator serves one query. It is not safe for concurrent use.
type Navigator struct {
	catalog *catalog.Catalog
	index   *index.Index
	session Session
	shared  *Memo

	// waiting holds the files whose indexing the query could not wait for.
	waiting map[string]bool
	parsed  map[string]bool
	// derivations holds the base clauses and declarations that Derived could not resolve, with the reasons.
	derivations map[Place]string
}

// Memo keeps what queries have worked out, until a file or the index changes. The zero value is ready.
type Memo struct {
	generation, version int
	symbols             map[string][]*Symbol // by name
	hierarchy           *hierarchy
	uses                map[string]*Uses
	copies              map[*index.View]map[int32][]int // see sharedDeclarations
	// These depend on no view, so they outlast a change of the index.
	evidence map[evidenceKey]*evidence
	parses   map[Place][]Parsed
}

// New returns a navigator. The catalog is loaded, and the index is refreshed.
func New(c *catalog.Catalog, x *index.Index, session Session, memo *Memo) *Navigator {
	return &Navigator{
		catalog: c, index: x, session: session, shared: memo,
		waiting: map[string]bool{}, parsed: map[string]bool{}, derivations: map[Place]string{},
	}
}

func (n *Navigator) memo() *Memo {
	m := n.shared
	if m.evidence == nil || m.generation != n.catalog.Generation {
		*m = Memo{generation: n.catalog.Generation, evidence: map[evidenceKey]*evidence{}, parses: map[Place][]Parsed{}}
	}
	if m.symbols == nil || m.version != n.index.Version() {
		m.version, m.symbols, m.hierarchy, m.uses = n.index.Version(), map[string][]*Symbol{}, nil, map[string]*Uses{}
		m.copies = map[*index.View]map[int32][]int{}
	}
	return m
}

// cover has files indexed. Once the wait is over, it notes those that are not, and the query goes on without them.
func (n *Navigator) cover(paths []string) error {
	waiting := n.index.Cover(paths)
	if len(waiting) > 0 && n.session.HasTime() {
		return ErrIndexing
	}
	for _, path := range waiting {
		n.waiting[path] = true
	}
	return nil
}

// require is cover for compilations.
func (n *Navigator) require(units []*compdb.Unit, alone bool) error {
	waiting := n.index.Require(units, alone)
	if len(waiting) > 0 && n.session.HasTime() {
		return ErrIndexing
	}
	for _, u := range waiting {
		n.waiting[u.File] = true
	}
	return nil
}

// Gap says what the answers so far lack because the index was not ready, if anything.
func (n *Navigator) Gap() string {
	if len(n.waiting) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the files that can hold the answer are still being indexed; call again, or raise wait_seconds",
		len(n.waiting))
}

// A token is one word or mark of a file.
type token struct {
	*catalog.Text
	i int
}

func (t token) place() Place { return Place{t.Path, t.Tokens[t.i].Offset} }

func (t token) word() string { return t.Word(t.i) }

func (t token) at(i int) token { return token{t.Text, i} }

func (t token) before() string { return t.Word(t.Previous(t.i)) }

func (t token) after() string { return t.Word(t.Next(t.i)) }

// tokenAt returns the token at a place, if the file can be read and has one there.
func (n *Navigator) tokenAt(p Place) (_ token, ok bool) {
	text, err := n.catalog.Text(p.Path)
	if err != nil {
		return token{}, false
	}
	i := text.At(p.Offset)
	return token{text, i}, i >= 0
}

// textOf returns the text that a view describes, or nil if the file has just changed.
func (n *Navigator) textOf(view *index.View) *catalog.Text {
	if text, err := n.catalog.Text(view.Path); err == nil && text.Code == view.Code {
		return text
	}
	return nil
}

// A mention is a reference at a token, in one view.
type mention struct {
	index.Ref
	symbol *index.Symbol
	view   *index.View
}

// mentions returns the references from one token to another, in all views of the file.
func (n *Navigator) mentions(text *catalog.Text, first, last int) (found []mention) {
	for _, view := range n.index.Views(text.Path) {
		for _, ref := range view.Between(first, last) {
			found = append(found, mention{ref, &view.Symbols[ref.Symbol], view})
		}
	}
	return found
}

// spelledAt returns the references at a token to symbols that have its word for a name.
func (n *Navigator) spelledAt(t token) []mention {
	return slices.DeleteFunc(n.mentions(t.Text, t.i, t.i), func(m mention) bool {
		return wordOf(m.symbol.Name) != t.word() || m.symbol.Kind == shard.Using
	})
}

// wordOf returns the identifier that spells a name: a destructor's class, or "operator".
func wordOf(name string) string { return cxxlex.WordAt(strings.TrimPrefix(name, "~"), 0) }

// prefer returns the better items, or all if none is.
func prefer[T any](items []T, better func(T) bool) []T {
	if kept := filter(items, better); len(kept) > 0 {
		return kept
	}
	return items
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// sortedSet sorts a list, and drops what it repeats.
func sortedSet[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}

func sortedDoubts(reasons map[Place]string) (doubts []Doubt) {
	for _, at := range slices.SortedFunc(maps.Keys(reasons), Place.Compare) {
		doubts = append(doubts, Doubt{at, reasons[at]})
	}
	return doubts
}

func sortedPlaces(places []Place) []Place {
	slices.SortFunc(places, Place.Compare)
	return slices.Compact(places)
}
