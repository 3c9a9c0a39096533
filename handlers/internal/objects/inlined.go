package objects

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
	"strings"
)

// inlinedCalls are the calls that left no instruction, which even unoptimized code has for always_inline functions.
type inlinedCalls struct {
	references []reference
	functions  []*symbol
	spans      []span // By start, and outer before inner.
}

// span is a range of addresses that holds the code of an inlined function.
type span struct {
	start, end uint64
	function   *symbol
}

// scope is an entry of the debug information that has children.
type scope struct {
	parent *scope
	entry  *dwarf.Entry
}

// inlineReader finds the inlined calls of one unit.
type inlineReader struct {
	*debugInfo
	unit    unit
	calls   []*scope
	parents map[dwarf.Offset]*scope // Of each function.
	symbols map[dwarf.Offset]*symbol
	byName  map[string]*symbol
	found   *inlinedCalls
}

func readInlinedCalls(m *image, d *debugInfo) (*inlinedCalls, error) {
	found := &inlinedCalls{}
	if !d.features.inlinedCalls {
		return found, nil
	}
	byName := make(map[string]*symbol, len(m.functions))
	for _, function := range m.functions {
		byName[function.name] = function
	}
	for _, u := range d.units {
		r := inlineReader{debugInfo: d, unit: u, byName: byName, found: found}
		r.parents, r.symbols = map[dwarf.Offset]*scope{}, map[dwarf.Offset]*symbol{}
		if err := r.walk(); err != nil {
			return nil, err
		}
		for _, call := range r.calls {
			if err := r.addCall(m, call); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(found.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found, nil
}

func (r *inlineReader) walk() error {
	reader := r.Reader()
	reader.Seek(r.unit.offset)
	for current := (*scope)(nil); ; {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return err
		}
		switch entry.Tag {
		case 0:
			current = current.parent
		case dwarf.TagSubprogram:
			r.parents[entry.Offset] = current
		case dwarf.TagInlinedSubroutine:
			r.calls = append(r.calls, &scope{current, entry})
		}
		if entry.Children {
			current = &scope{current, entry}
		}
		if current == nil {
			return nil
		}
	}
}

func (r *inlineReader) addCall(m *image, call *scope) error {
	callee, err := r.function(call.entry)
	if err != nil {
		return err
	}
	ranges, err := r.Ranges(call.entry)
	if err != nil {
		return err
	}
	for _, addresses := range ranges {
		r.found.spans = append(r.found.spans, span{addresses[0], addresses[1], callee})
	}
	outer := call.parent
	for outer != nil && outer.entry.Tag == dwarf.TagLexDwarfBlock {
		outer = outer.parent
	}
	var caller *symbol
	if outer != nil && outer.entry.Tag == dwarf.TagInlinedSubroutine {
		caller, err = r.function(outer.entry)
	} else if len(ranges) > 0 {
		caller = m.bodyAround(ranges[0][0])
	}
	at := r.placeIn(call.entry, dwarf.AttrCallFile, dwarf.AttrCallLine, dwarf.AttrCallColumn)
	r.found.references = append(r.found.references, reference{caller, callee, at})
	return err
}

func (r *inlineReader) placeIn(entry *dwarf.Entry, file, line, column dwarf.Attr) Place {
	number, ok := entry.Val(file).(int64)
	l, _ := entry.Val(line).(int64)
	c, _ := entry.Val(column).(int64)
	if !ok || l == 0 || uint64(number) >= uint64(len(r.unit.paths)) {
		return Place{}
	}
	return Place{r.unit.paths[number], int(l), int(c)}
}

// function returns the function that an inlined call calls.
func (r *inlineReader) function(call *dwarf.Entry) (*symbol, error) {
	origin, _ := call.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if known := r.symbols[origin]; known != nil {
		return known, nil
	}
	entry, err := r.declaration(origin)
	if err != nil {
		return nil, err
	}
	s := &symbol{name: cmp.Or(text(entry, dwarf.AttrLinkageName), text(entry, attrMIPSLinkageName))}
	s.body, s.mayBeFunction, s.local = s, true, entry.Val(dwarf.AttrExternal) == nil
	s.declared = r.placeIn(entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine, dwarf.AttrDeclColumn)
	if s.name == "" { // GCC gives no mangled name to a function with internal linkage.
		s.described = describeUnmangled(text(entry, dwarf.AttrName), r.scopesOf(entry.Offset))
		s.name = s.described.Symbol
	}
	if emitted := r.byName[s.name]; emitted != nil {
		s = emitted
	} else {
		r.found.functions = append(r.found.functions, s)
	}
	r.symbols[origin] = s
	return s, nil
}

// declaration follows a function's entry to its first declaration, and returns that with the attributes of all of
// them.
func (r *inlineReader) declaration(offset dwarf.Offset) (*dwarf.Entry, error) {
	merged := &dwarf.Entry{}
	reader := r.Reader()
	for range 8 {
		reader.Seek(offset)
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return nil, cmp.Or(err, errDamaged)
		}
		merged.Offset, merged.Field = offset, append(merged.Field, entry.Field...)
		next, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			return merged, nil
		}
		offset = next
	}
	return nil, errDamaged
}

func (r *inlineReader) scopesOf(function dwarf.Offset) (names []string) {
	for s := r.parents[function]; s != nil && s.parent != nil; s = s.parent {
		if name, _, _ := strings.Cut(text(s.entry, dwarf.AttrName), "<"); name != "" {
			names = append(names, name)
		}
	}
	slices.Reverse(names)
	return names
}

// around returns the innermost function that was inlined at an address of outer, or else outer.
func (c *inlinedCalls) around(address uint64, outer *symbol) *symbol {
	if outer == nil {
		return nil
	}
	i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].start > address }) - 1
	for ; i >= 0 && c.spans[i].start >= outer.address; i-- {
		if address < c.spans[i].end {
			return c.spans[i].function
		}
	}
	return outer
}
