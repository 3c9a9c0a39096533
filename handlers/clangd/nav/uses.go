package nav

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/index"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/objects"
)

// A Use is a place that surely declares or uses a symbol.
type Use struct {
	Place
	// Declares is also true of the declarations of the methods that override a method, or that it overrides.
	Declares bool
	// Spelled is false if the name does not stand there, as at a macro that expands to it, or at an implicit call.
	Spelled bool
	// Shared says that the place stands for another symbol too.
	Shared bool
}

// A Doubt is a place that may be a use.
type Doubt struct {
	Place
	Reason string
}

// Uses is what a search found. Its lists are in file order, the workspace's files first.
type Uses struct {
	Sure   []Use
	Doubts []Doubt
	// Symbols are those that were searched for. For a rename they include all that must keep the same name.
	Symbols []*Symbol
	// family holds their IDs, and those of the methods through which they can be called.
	family map[shard.ID]bool
	// callers holds the functions in which the objects have a call, by the call's line.
	callers map[line][]objects.Function
}

// Places returns those of the uses, and of the declarations if they are wanted.
func (u *Uses) Places(declarations bool) (places []Place) {
	for _, use := range u.Sure {
		if declarations || !use.Declares {
			places = append(places, use.Place)
		}
	}
	return places
}

// A search finds the uses of some symbols that have one name.
type search struct {
	*Navigator
	symbols []*Symbol
	word    string
	// renaming widens the search to all that shares the name, and narrows it to what depends on the name.
	renaming bool
	// member says that "." can reach the symbols, and unindexed that the index has no references to them.
	member, unindexed bool

	// ours holds the symbols' IDs. A virtual call of an ancestor can reach
	// them too, and the declarations of the whole family are listed with theirs.
	ours, ancestors, family map[shard.ID]bool
	// twins holds the same member of the class's other specializations, which a template's name may mean instead.
	twins   map[shard.ID]bool
	inReach func(path string) bool
	// tokens holds what can put the name into the code, by file.
	tokens map[string][]int

	uses   map[Place]Use
	doubts map[Place]string
	// open holds the spellings that are not settled yet.
	open []spelling
	// evidence holds what the objects of the compilations that see the symbols record.
	evidence map[*compdb.Unit]*evidence
	objects  map[*compdb.Unit]*objects.File
	callers  map[line][]objects.Function
}

// Uses finds every declaration and use of a target.
func (n *Navigator) Uses(ctx context.Context, target Target) (*Uses, error) {
	return n.find(ctx, target, false)
}

func (n *Navigator) find(ctx context.Context, target Target, renaming bool) (*Uses, error) {
	if len(target.Symbols) == 0 {
		return nil, n.noSymbolAt(target.At)
	}
	key := fmt.Sprint(renaming)
	for _, s := range target.Symbols {
		key += fmt.Sprint(s.ID, s.private, s.Home())
	}
	if known := n.memo().uses[key]; known != nil {
		return known, nil
	}
	first := target.Symbols[0]
	s := &search{
		Navigator: n, symbols: target.Symbols, word: wordOf(first.Name), renaming: renaming, unindexed: first.unindexed,
		member: first.IsMember() || first.unindexed && first.Kind == shard.Unknown, uses: map[Place]Use{}, doubts: map[Place]string{},
	}
	var err error
	switch {
	case first.Kind == shard.Macro:
		s.findMacro()
	case first.Local:
		err = s.findLocal(ctx)
	default:
		err = s.findGlobal(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !first.Local {
		s.doubtOtherFiles()
	}
	// A doubt may go away without a change to any source, by a build or with more time.
	found := s.result()
	if len(found.Doubts) == 0 && n.Gap() == "" {
		n.memo().uses[key] = found
	}
	return found, nil
}

func (s *search) findGlobal(ctx context.Context) error {
	s.objects = map[*compdb.Unit]*objects.File{}
	defer s.closeObjects()
	if err := s.gather(); err != nil {
		return err
	}
	s.takeIndexed()
	if err := s.checkSpellings(); err != nil {
		return err
	}
	if err := s.consultObjects(ctx); err != nil {
		return err
	}
	s.doubtUnspelled()
	return s.parseOpen(ctx)
}

// gather indexes the files that can name the symbols. Those may show more of the family, which more files can name.
func (s *search) gather() error {
	given := s.symbols
	for reached := []string{"?"}; ; {
		all := s.relate(given)
		if slices.Equal(reached, homes(all)) {
			return nil
		}
		reached, s.inReach = homes(all), func(string) bool { return true }
		// Anyone can declare a function, a variable or a class again. The rest is seen only through its declaration.
		if first := all[0]; first.private != "" {
			s.inReach = s.catalog.Reach(first.private)
		} else if first.IsMember() || first.Kind == shard.Enumerator {
			s.inReach = s.catalog.Reach(reached...)
		}
		s.tokens = s.namingTokens(s.word, s.inReach)
		if s.word == "operator" {
			s.keepOperator()
		}
		if err := s.cover(slices.Sorted(maps.Keys(s.tokens))); err != nil {
			return err
		}
	}
}

func (s *search) keepOperator() {
	for path, tokens := range s.tokens {
		text, err := s.catalog.Text(path)
		s.tokens[path] = filter(tokens, func(i int) bool {
			return err == nil && (text.Word(i) != s.word || spellsOperator(token{text, i}, s.symbols[0].Name))
		})
		if len(s.tokens[path]) == 0 {
			delete(s.tokens, path)
		}
	}
}

// relate works out which other symbols matter to the given ones, and returns all.
func (s *search) relate(given []*Symbol) []*Symbol {
	s.symbols = nil
	for _, symbol := range given {
		s.symbols = append(s.symbols, s.current(symbol))
	}
	overridden := func(m *Symbol) []*Symbol { return filter(s.Bases(m), mayBeVirtual) }
	overriding := func(m *Symbol) []*Symbol { return filter(s.derived(m), mayBeVirtual) }
	if s.renaming {
		s.symbols = append(s.symbols, closure(s.symbols, overridden)...)
	}
	s.symbols = append(s.symbols, closure(s.symbols, func(symbol *Symbol) []*Symbol {
		if s.renaming {
			return slices.Concat(overriding(symbol), s.renamedWith(symbol))
		}
		// A use of a specialization is a use of the template.
		return filter(s.specializations(symbol), func(other *Symbol) bool {
			return symbol.Arguments == "" && other.Scope == symbol.Scope
		})
	})...)
	ancestors, descendants := closure(s.symbols, overridden), closure(s.symbols, overriding)
	var twins []*Symbol
	for _, symbol := range s.symbols {
		twins = append(twins, s.specializations(symbol)...)
	}
	all := slices.Concat(s.symbols, ancestors, descendants)
	s.ours, s.ancestors, s.family, s.twins = idsOf(s.symbols), idsOf(ancestors), idsOf(all), idsOf(twins)
	return all
}

// renamedWith returns a class's constructors and destructor, and a template's specializations.
func (s *search) renamedWith(symbol *Symbol) []*Symbol {
	// The member of one specialization can have a name of its own.
	found := filter(s.specializations(symbol), func(other *Symbol) bool {
		return other.Scope == symbol.Scope || !strings.Contains(symbol.Scope, "<")
	})
	for _, other := range slices.Concat(s.namesakes(s.word), s.namesakes("~"+s.word)) {
		isPart := func(special, class *Symbol) bool {
			return (special.Kind == shard.Constructor || special.Kind == shard.Destructor) && class.has(special.class)
		}
		if isPart(other, symbol) || isPart(symbol, other) {
			found = append(found, other)
		}
	}
	return found
}

func idsOf(symbols []*Symbol) map[shard.ID]bool {
	ids := map[shard.ID]bool{}
	for _, s := range symbols {
		for _, id := range s.ids {
			ids[id] = true
		}
	}
	return ids
}

// means reports whether a reference, which is spelled at a token, declares or uses one of the symbols.
func (s *search) means(m mention, at token) bool {
	switch id := m.symbol.ID; {
	case s.ours[id], s.renaming && s.family[id]:
		return s.ours[id]
	case s.family[id] && m.Declares():
		return true
	case s.ancestors[id]:
		// Base::f() calls the base's own method, but &Base::f dispatches as a call does.
		return at.before() != "::" || at.after() != "("
	}
	// A constructor's name is that of its class.
	return m.symbol.Kind == shard.Constructor && at.word() == s.word && s.symbols[0].Kind.IsClass() &&
		s.ours[s.symbolOf(m.symbol, at.Path).class]
}

// takeIndexed adds the references that the index has.
func (s *search) takeIndexed() {
	for _, view := range s.index.All() {
		if !slices.ContainsFunc(view.Symbols, func(symbol index.Symbol) bool { return s.family[symbol.ID] }) ||
			s.symbols[0].private != "" && !s.inReach(view.Path) {
			continue
		}
		text := s.textOf(view)
		if text == nil {
			s.doubt(Place{Path: view.Path}, "the file changed during the search")
			continue
		}
		for _, ref := range view.Refs {
			m, t := mention{ref, &view.Symbols[ref.Symbol], view}, token{text, int(ref.Token)}
			// A spelling is judged with the other references at it.
			if s.family[m.symbol.ID] && s.means(m, t) && (t.word() != s.word || s.tokens[view.Path] == nil || s.word == "operator") {
				s.add(Use{Place: t.place(), Declares: m.Declares(), Spelled: t.word() == s.word})
			}
		}
	}
}

func (s *search) add(u Use) {
	if known, ok := s.uses[u.Place]; ok {
		u.Declares, u.Shared = u.Declares && known.Declares, u.Shared || known.Shared
	}
	s.uses[u.Place] = u
}

func (s *search) doubt(at Place, reason string) {
	if s.doubts[at] == "" {
		s.doubts[at] = reason
	}
}

func (s *search) result() *Uses {
	order := func(a, b Place) int {
		_, first := s.catalog.FS.Rel(a.Path)
		if _, second := s.catalog.FS.Rel(b.Path); first != second {
			return map[bool]int{true: -1, false: 1}[first]
		}
		return a.Compare(b)
	}
	found := &Uses{Symbols: s.symbols, family: s.family, callers: s.callers}
	for _, at := range slices.SortedFunc(maps.Keys(s.uses), order) {
		found.Sure = append(found.Sure, s.uses[at])
	}
	for _, at := range slices.SortedFunc(maps.Keys(s.doubts), order) {
		found.Doubts = append(found.Doubts, Doubt{at, s.doubts[at]})
	}
	return found
}
