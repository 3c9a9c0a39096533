package symbolize

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
)

const lambda = "{lambda}"

// attrOldLinkageName is the symbol's attribute before DWARF 4.
const attrOldLinkageName dwarf.Attr = 0x2007

// A unit is the debug information of one compilation. Damage ends the reading, and what came before it is used.
type unit struct {
	entry *dwarf.Entry

	// The rest is set by load.
	files []string
	// rows are sorted by address.
	rows         []row
	declarations map[dwarf.Offset]*declaration
	functions    []*body
}

type position struct {
	file string
	line int
}

// A row gives the source of the instructions from an address on.
type row struct {
	address uint64
	position
}

// A declaration is a function, or a namespace or class that may hold one.
type declaration struct {
	name, symbol string
	position
	scope *declaration
	// origin is the entry that has the rest, or zero.
	origin dwarf.Offset
	// described means that name is qualified, and position complete.
	described bool
}

// A body is the code of a function, or of one inlined call.
type body struct {
	declaration *declaration
	ranges      [][2]uint64
	calledAt    position
	inlined     []*body
}

func (u *unit) load(debug *dwarf.Data) *unit {
	if u.declarations == nil {
		u.declarations = map[dwarf.Offset]*declaration{}
		u.readLines(debug)
		u.readEntries(debug)
	}
	return u
}

func (u *unit) readLines(debug *dwarf.Data) {
	reader, err := debug.LineReader(u.entry)
	if reader == nil || err != nil {
		return
	}
	dir, _ := u.entry.Val(dwarf.AttrCompDir).(string)
	names := map[*dwarf.LineFile]string{nil: ""}
	nameOf := func(file *dwarf.LineFile) string {
		name, known := names[file]
		if !known {
			if name = path.Clean(file.Name); !path.IsAbs(name) && path.IsAbs(dir) {
				name = path.Join(dir, name)
			}
			names[file] = name
		}
		return name
	}
	var entry dwarf.LineEntry
	for start := 0; reader.Next(&entry) == nil; {
		if !entry.EndSequence {
			u.rows = append(u.rows, row{entry.Address, position{nameOf(entry.File), entry.Line}})
			continue
		}
		// The linker has dropped a sequence at address zero. A row at the very end covers nothing.
		for len(u.rows) > start && (u.rows[start].address == 0 || u.rows[len(u.rows)-1].address >= entry.Address) {
			u.rows = u.rows[:len(u.rows)-1]
		}
		start = len(u.rows)
	}
	slices.SortStableFunc(u.rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
	for _, file := range reader.Files() {
		u.files = append(u.files, nameOf(file))
	}
}

func (u *unit) readEntries(debug *dwarf.Data) {
	// A level is what encloses an entry.
	type level struct {
		scope *declaration
		body  *body
	}
	reader := debug.Reader()
	reader.Seek(u.entry.Offset)
	if _, err := reader.Next(); err != nil {
		return
	}
	for levels := []level{{}}; len(levels) > 0; {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return
		}
		inner := levels[len(levels)-1]
		switch entry.Tag {
		case 0:
			levels = levels[:len(levels)-1]
		case dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType:
			inner = level{scope: u.declare(entry, inner.scope)}
		case dwarf.TagSubprogram:
			inner = level{scope: u.declare(entry, inner.scope)}
			if ranges := rangesOf(debug, entry); len(ranges) > 0 {
				inner.body = &body{declaration: inner.scope, ranges: ranges}
				u.functions = append(u.functions, inner.body)
			}
		case dwarf.TagInlinedSubroutine:
			if inner.body != nil {
				call := &body{
					declaration: &declaration{origin: originOf(entry)}, ranges: rangesOf(debug, entry),
					calledAt: u.positionOf(entry, dwarf.AttrCallFile, dwarf.AttrCallLine),
				}
				inner.body.inlined, inner.body = append(inner.body.inlined, call), call
			}
		}
		if entry.Children {
			levels = append(levels, inner)
		}
	}
}

func (u *unit) declare(entry *dwarf.Entry, scope *declaration) *declaration {
	d := &declaration{
		scope: scope, origin: originOf(entry), position: u.positionOf(entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine),
	}
	d.name, _ = entry.Val(dwarf.AttrName).(string)
	if entry.Tag == dwarf.TagSubprogram {
		d.symbol, _ = cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(attrOldLinkageName)).(string)
	} else if d.name == "" && entry.Tag != dwarf.TagNamespace {
		d.name = lambda // Hardly any other class has functions and no name.
	}
	u.declarations[entry.Offset] = d
	return d
}

func originOf(entry *dwarf.Entry) dwarf.Offset {
	origin, _ := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	specification, _ := entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
	return cmp.Or(origin, specification)
}

func (u *unit) positionOf(entry *dwarf.Entry, file, line dwarf.Attr) (p position) {
	if index, ok := entry.Val(file).(int64); ok && index >= 0 && index < int64(len(u.files)) {
		p.file = u.files[index]
	}
	number, _ := entry.Val(line).(int64)
	p.line = int(number)
	return p
}

// rowsUpTo returns the rows that start at or before an address. The last one covers it.
func (u *unit) rowsUpTo(address uint64) []row {
	return u.rows[:sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address })]
}

// bodiesAt returns the function that has an address, and the calls that are inlined there, the outermost first.
func (u *unit) bodiesAt(address uint64) (chain []*body) {
	covers := func(b *body) bool {
		return slices.ContainsFunc(b.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
	}
	for candidates := u.functions; ; {
		i := slices.IndexFunc(candidates, covers)
		if i < 0 {
			return chain
		}
		chain, candidates = append(chain, candidates[i]), candidates[i].inlined
	}
}
