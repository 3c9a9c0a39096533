package binsize

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A piece is a range of bytes that a symbol table names.
type piece struct {
	// names are mangled. Aliases follow the best one.
	names   []string
	bytes   int
	section *Section
	part    int
	// index is that of the part's own section. In an object, address starts there.
	index   elf.SectionIndex
	address uint64
	binding elf.SymBind
	// file tells apart the local symbols of different sources. It is empty for any other.
	file string
}

// addSymbols takes the section of each of the file's own, which is nil for one that is not loaded.
func (b *Binary) addSymbols(f *elf.File, part int, sections []*Section) error {
	symbols, err := f.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		b.Stripped = b.Stripped || f.Type != elf.ET_REL
		symbols, _ = f.DynamicSymbols() // A static program has none.
	} else if err != nil {
		return errDamaged
	}
	var pieces []*piece
	file := ""
	for _, s := range symbols {
		kind := elf.ST_TYPE(s.Info)
		switch {
		case s.Name == "__gnu_lto_slim":
			return ErrLinkTime
		case kind == elf.STT_FILE:
			// Two sources may have one base name. The linker's own locals follow an empty one.
			if file = s.Name; file != "" {
				file = fmt.Sprint(file, " ", b.sources[file])
			}
			b.sources[s.Name]++
		case s.Size > 0 && s.Section < elf.SHN_LORESERVE && int(s.Section) < len(sections) &&
			sections[s.Section] != nil:
			p := &piece{
				names: []string{s.Name}, bytes: int(s.Size), section: sections[s.Section], part: part,
				index: s.Section, address: s.Value, binding: elf.ST_BIND(s.Info),
			}
			if kind == elf.STT_FUNC && f.Machine == elf.EM_ARM {
				p.address &^= 1 // That bit marks Thumb code.
			}
			if p.binding == elf.STB_LOCAL {
				p.file = file
			}
			pieces = append(pieces, p)
		}
	}
	b.addPieces(pieces)
	return nil
}

// addPieces counts each byte once: a symbol that lies inside another is only one more name for it.
func (b *Binary) addPieces(pieces []*piece) {
	underscores := func(p *piece) int { return len(p.names[0]) - len(strings.TrimLeft(p.names[0], "_")) }
	slices.SortStableFunc(pieces, func(x, y *piece) int {
		return cmp.Or(cmp.Compare(x.index, y.index), cmp.Compare(x.address, y.address), cmp.Compare(y.bytes, x.bytes),
			cmp.Compare(underscores(x), underscores(y)), cmp.Compare(x.binding&elf.STB_WEAK, y.binding&elf.STB_WEAK),
			cmp.Compare(x.names[0], y.names[0]))
	})
	var last *piece
	for _, p := range pieces {
		overlap := 0
		if last != nil && last.index == p.index {
			overlap = max(last.bytes-int(p.address-last.address), 0)
		}
		if overlap >= p.bytes {
			last.names = append(last.names, p.names...)
			continue
		}
		p.section.Unnamed = max(p.section.Unnamed-(p.bytes-overlap), 0)
		b.pieces, last = append(b.pieces, p), p
	}
}

// dropRepeatedDefinitions keeps one of the copies that objects have of an inline function, as a linker would.
func (b *Binary) dropRepeatedDefinitions() {
	if len(b.parts) < 2 {
		return
	}
	seen := map[string]bool{}
	b.pieces = slices.DeleteFunc(b.pieces, func(p *piece) bool {
		if p.binding == elf.STB_LOCAL || p.binding == elf.STB_GLOBAL {
			return false
		}
		repeated := seen[p.names[0]]
		seen[p.names[0]] = true
		return repeated
	})
}
