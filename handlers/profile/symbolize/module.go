package symbolize

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"forgemcp.example/forgemcp/handlers/profile/cpu"
	"forgemcp.example/forgemcp/handlers/profile/record"
)

// A module is a program or a library. Only those of its compilation units that ran are read.
type module struct {
	workspace Workspace
	segments  []elf.ProgHeader
	// debug is nil if there is no debug information, or it cannot be read.
	debug *dwarf.Data
	// units are in the order of the file, and spans by address.
	units []*unit
	spans []span
}

// A span is a range of addresses that a unit has code in.
type span struct {
	low, high uint64
	unit      *unit
}

func openModule(path string, w Workspace) *module {
	m := &module{workspace: w}
	file, err := elf.Open(path)
	if err != nil {
		return m
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD {
			m.segments = append(m.segments, segment.ProgHeader)
		}
	}
	debug, err := file.DWARF()
	if err != nil {
		return m
	}
	for reader := debug.Reader(); ; reader.SkipChildren() {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			break
		}
		// A skeleton's functions are in another file.
		if entry.Tag != dwarf.TagCompileUnit && entry.Tag != dwarf.TagPartialUnit || !entry.Children {
			continue
		}
		u := &unit{entry: entry}
		m.units, m.debug = append(m.units, u), debug
		for _, r := range rangesOf(debug, entry) {
			m.spans = append(m.spans, span{r[0], r[1], u})
		}
	}
	slices.SortStableFunc(m.spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	return m
}

// rangesOf leaves out the code that the linker has dropped, which it puts at address zero.
func rangesOf(debug *dwarf.Data, entry *dwarf.Entry) [][2]uint64 {
	ranges, _ := debug.Ranges(entry) // Code without ranges is named by its symbol.
	return slices.DeleteFunc(ranges, func(r [2]uint64) bool { return r[0] == 0 || r[0] >= r[1] })
}

// frames returns the function at an address after those that are inlined there, the innermost first.
func (m *module) frames(a record.Address) (frames []*cpu.Frame) {
	address := a.Value
	for _, s := range m.segments {
		if a.InFile && s.Off <= a.Value && a.Value < s.Off+s.Filesz {
			address = a.Value - s.Off + s.Vaddr
		}
	}
	i := sort.Search(len(m.spans), func(i int) bool { return m.spans[i].low > address }) - 1
	if i < 0 || address >= m.spans[i].high {
		return nil
	}
	u := m.spans[i].unit.load(m.debug)
	rows := u.rowsUpTo(address)
	var at position
	if len(rows) > 0 {
		at = rows[len(rows)-1].position
	}
	for _, b := range slices.Backward(u.bodiesAt(address)) {
		name, defined := m.describe(b.declaration, 0)
		defined.file = cmp.Or(defined.file, at.file)
		f := cpu.Function{Name: cmp.Or(name, functionName(a.Symbol), "[unknown]"), Line: defined.line}
		f.File, f.Own = m.workspace.Source(defined.file)
		file, own := m.workspace.Source(at.file)
		// An optimiser leaves instructions with no line, or with that of a library function which it has dissolved.
		if at.line == 0 || f.Own && !own {
			file, at = f.File, lastIn(rows, defined)
		}
		frames, at = append(frames, &cpu.Frame{Function: f, File: file, Line: at.line}), b.calledAt
	}
	return frames
}

// lastIn returns the last of the nearby rows that may be a function's own, or else where that is defined.
func lastIn(rows []row, defined position) position {
	const nearby = 32
	for _, r := range slices.Backward(rows[max(0, len(rows)-nearby):]) {
		if r.file == defined.file && r.line >= max(1, defined.line) {
			return r.position
		}
	}
	return defined
}

// describe returns a declaration's qualified name and its place. depth guards against a damaged file's cycles.
func (m *module) describe(d *declaration, depth int) (name string, at position) {
	if d == nil || depth > 32 {
		return "", position{}
	}
	if d.described {
		return d.name, d.position
	}
	var inherited position
	if d.origin != 0 {
		name, inherited = m.describe(m.declarationAt(d.origin), depth+1)
	} else {
		name, inherited = m.describe(d.scope, depth+1)
		if own := withoutTemplateArguments(d.name); own != "" {
			name = shorten(strings.TrimPrefix(name+"::"+own, "::"))
		}
	}
	if strings.HasPrefix(d.symbol, "_Z") {
		name = functionName(d.symbol)
	}
	// A definition gives only what differs from its declaration, and a lambda's function has no place but its class's.
	d.name, d.described = name, true
	d.position = position{cmp.Or(d.file, inherited.file), cmp.Or(d.line, inherited.line)}
	return d.name, d.position
}

func (m *module) declarationAt(offset dwarf.Offset) *declaration {
	i := sort.Search(len(m.units), func(i int) bool { return m.units[i].entry.Offset > offset }) - 1
	if i < 0 {
		return nil
	}
	return m.units[i].load(m.debug).declarations[offset]
}

func withoutTemplateArguments(name string) string {
	if strings.HasPrefix(name, "<lambda") {
		return lambda
	}
	if strings.HasPrefix(name, "operator<") {
		name, _, _ = strings.Cut(name, " ") // As in "operator<< <char>".
		return name
	}
	name, _, _ = strings.Cut(name, "<")
	return name
}
