package objects

import (
	"bytes"
	"cmp"
	"debug/elf"
	"iter"
	"os"
	"slices"
	"sort"
	"strings"
)

// image is an object file in memory. In the file every section starts at address 0. Here the sections of code and data
// are laid out one after another, as a linker would do, so that an address names one instruction.
type image struct {
	*elf.File
	data []byte

	bases       []uint64       // Each section's address, or 0 if it is not loaded at run time.
	relocations []*elf.Section // Each section's relocations, or nil.
	symbols     []symbol       // By index in the symbol table.
	functions   []*symbol      // The symbols that may be functions.
	bodies      []*symbol      // One symbol for each function and virtual table that is defined, by address.
	mappings    []mapping      // By address.
}

// symbol is an entry of the symbol table, or a function that is known only from having been inlined.
type symbol struct {
	name          string
	address, size uint64 // The address is 0 unless the symbol is defined in a loaded section.
	value         uint64 // What a relocation adds: the address, or else the offset in the symbol's section.
	kind          elf.SymType
	local         bool
	virtualTable  bool
	mayBeFunction bool
	body          *symbol // The symbol that stands for all those at this address.
	declared      Place   // For an inlined function.
	described     *description
}

// mapping is one of ARM's mapping symbols, which say where A32 code ('a'), Thumb code ('t') and data ('d') begin.
type mapping struct {
	address uint64
	kind    byte
}

type relocation struct {
	offset uint64
	kind   uint32
	symbol *symbol
	addend int64 // 0 on ARM, where the addend is in the relocated bytes.
}

func readImage(file *os.File) (*image, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m := &image{data: make([]byte, info.Size())}
	if _, err := file.ReadAt(m.data, 0); err != nil {
		return nil, err
	}
	if m.File, err = elf.NewFile(bytes.NewReader(m.data)); err != nil {
		return nil, err
	}
	m.bases = make([]uint64, len(m.Sections))
	m.relocations = make([]*elf.Section, len(m.Sections))
	next, size := uint64(16), uint64(len(m.data))
	for i, section := range m.Sections {
		if section.Type == elf.SHT_NOBITS || section.Type == elf.SHT_NULL {
			continue
		}
		if section.Offset > size || section.FileSize > size-section.Offset {
			return nil, errDamaged
		}
		switch {
		case section.Type == elf.SHT_REL || section.Type == elf.SHT_RELA:
			if int(section.Info) >= len(m.Sections) {
				return nil, errDamaged
			}
			m.relocations[section.Info] = section
		case section.Flags&elf.SHF_ALLOC != 0:
			m.bases[i] = next
			next += section.FileSize&^15 + 32 // The gap keeps one section's end from being the start of the next.
		}
	}
	if err := m.readSymbols(); err != nil {
		return nil, err
	}
	return m, nil
}

// contents returns a section's bytes as they are in the file.
func (m *image) contents(section *elf.Section) []byte {
	return m.data[section.Offset : section.Offset+section.FileSize]
}

func (m *image) readSymbols() error {
	entries, err := m.Symbols()
	if err != nil {
		return err
	}
	var largeIndexes []byte
	if section := m.SectionByType(elf.SHT_SYMTAB_SHNDX); section != nil {
		largeIndexes = m.contents(section)
	}
	m.symbols = make([]symbol, len(entries)+1) // debug/elf leaves out the null symbol.
	for i, entry := range entries {
		s := &m.symbols[i+1]
		*s = symbol{name: entry.Name, size: entry.Size, value: entry.Value, kind: elf.ST_TYPE(entry.Info)}
		s.local, s.body = elf.ST_BIND(entry.Info) == elf.STB_LOCAL, s
		section := int(entry.Section)
		if entry.Section == elf.SHN_XINDEX {
			section = int(le.Uint32(largeIndexes[4*(i+1):]))
		} else if entry.Section >= elf.SHN_LORESERVE {
			continue
		}
		if m.bases[section] != 0 {
			s.value += m.bases[section]
			s.address = s.value
		}
		m.classify(s, m.Sections[section])
	}
	slices.SortStableFunc(m.mappings, func(a, b mapping) int { return cmp.Compare(a.address, b.address) })
	m.mergeAliases()
	return nil
}

func (m *image) classify(s *symbol, section *elf.Section) {
	switch {
	case s.local && s.kind == elf.STT_NOTYPE && len(s.name) >= 2 && s.name[0] == '$':
		m.mappings = append(m.mappings, mapping{s.address, s.name[1]})
		return
	case strings.HasPrefix(s.name, "_ZTV") && s.address != 0:
		s.virtualTable = true
	case s.kind == elf.STT_FUNC || s.kind == elf.STT_GNU_IFUNC:
		s.mayBeFunction = true
		if m.Machine == elf.EM_ARM {
			s.address &^= 1 // The lowest bit marks Thumb code.
		}
	case s.kind == elf.STT_NOTYPE && !s.local: // Undefined, or a label that assembly code exports.
		s.mayBeFunction = section.Type == elf.SHT_NULL || section.Flags&elf.SHF_EXECINSTR != 0
	}
	if s.mayBeFunction {
		m.functions = append(m.functions, s)
	}
	if s.address != 0 && (s.mayBeFunction || s.virtualTable) {
		m.bodies = append(m.bodies, s)
	}
}

// mergeAliases keeps one symbol for each address. Of a constructor's or destructor's variants that is the one for a
// base object (C2, D2), which sorts last and is the one that holds the code.
func (m *image) mergeAliases() {
	slices.SortStableFunc(m.bodies, func(a, b *symbol) int {
		if a.address != b.address {
			return cmp.Compare(a.address, b.address)
		}
		return cmp.Compare(b.name, a.name)
	})
	for i := 1; i < len(m.bodies); i++ {
		if m.bodies[i].address == m.bodies[i-1].address {
			m.bodies[i].body = m.bodies[i-1].body
		}
	}
	m.bodies = slices.DeleteFunc(m.bodies, func(s *symbol) bool { return s.body != s })
}

// bodyAround returns the function or virtual table that holds an address, or nil.
func (m *image) bodyAround(address uint64) *symbol {
	i := sort.Search(len(m.bodies), func(i int) bool { return m.bodies[i].address > address })
	if i == 0 || address >= m.bodies[i-1].address+max(m.bodies[i-1].size, 1) {
		return nil
	}
	return m.bodies[i-1]
}

// bodyAt returns the function that starts at an address, or the virtual table that holds it, or nil.
func (m *image) bodyAt(address uint64) *symbol {
	if m.Machine == elf.EM_ARM {
		address &^= 1
	}
	if s := m.bodyAround(address); s != nil && (s.address == address || s.virtualTable) {
		return s
	}
	return nil
}

// relocationsOf yields the relocations that apply to a section.
func (m *image) relocationsOf(section int) iter.Seq[relocation] {
	return func(yield func(relocation) bool) {
		table := m.relocations[section]
		if table == nil {
			return
		}
		word := 8
		if m.Class == elf.ELFCLASS32 {
			word = 4
		}
		width := 2 * word
		if table.Type == elf.SHT_RELA {
			width += word
		}
		for b := m.contents(table); len(b) >= width; b = b[width:] {
			var r relocation
			if word == 8 {
				r = relocation{offset: le.Uint64(b), kind: le.Uint32(b[8:]), symbol: &m.symbols[le.Uint32(b[12:])]}
			} else {
				info := le.Uint32(b[4:])
				r = relocation{offset: uint64(le.Uint32(b)), kind: info & 0xff, symbol: &m.symbols[info>>8]}
			}
			if width == 24 {
				r.addend = int64(le.Uint64(b[16:]))
			} else if width == 12 {
				r.addend = int64(int32(le.Uint32(b[8:])))
			}
			if !yield(r) {
				return
			}
		}
	}
}

// absoluteWidth returns the size of the address that a relocation stores, or 0 if it stores something else.
func (m *image) absoluteWidth(r relocation) int {
	switch {
	case m.Machine == elf.EM_X86_64 && r.kind == uint32(elf.R_X86_64_64),
		m.Machine == elf.EM_AARCH64 && r.kind == uint32(elf.R_AARCH64_ABS64):
		return 8
	case m.Machine == elf.EM_X86_64 && r.kind == uint32(elf.R_X86_64_32),
		m.Machine == elf.EM_AARCH64 && r.kind == uint32(elf.R_AARCH64_ABS32),
		m.Machine == elf.EM_ARM && r.kind == uint32(elf.R_ARM_ABS32):
		return 4
	}
	return 0
}

// debugSection returns a DWARF section, such as "line", with its relocations applied. It is nil if there is none.
// It changes the image, so it is called once for each name.
func (m *image) debugSection(name string) ([]byte, error) {
	plain, compressed := ".debug_"+name, ".zdebug_"+name
	index := slices.IndexFunc(m.Sections, func(s *elf.Section) bool {
		return (s.Name == plain || s.Name == compressed) && s.Flags&elf.SHF_GROUP == 0 // A group holds a type unit.
	})
	if index < 0 {
		return nil, nil
	}
	section := m.Sections[index]
	data := m.contents(section)
	if section.Flags&elf.SHF_COMPRESSED != 0 || section.Name == compressed {
		var err error
		if data, err = section.Data(); err != nil {
			return nil, err
		}
	}
	for r := range m.relocationsOf(index) {
		value := r.symbol.value + uint64(r.addend)
		switch m.absoluteWidth(r) {
		case 8:
			le.PutUint64(data[r.offset:], value)
		case 4:
			if m.relocations[index].Type == elf.SHT_REL {
				value += uint64(le.Uint32(data[r.offset:]))
			}
			le.PutUint32(data[r.offset:], uint32(value))
		}
	}
	return data, nil
}
