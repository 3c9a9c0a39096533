package objects

import (
	"debug/elf"
	"sort"

	"golang.org/x/arch/x86/x86asm"
)

// target returns the function or virtual table that a relocation names, or nil. An assembler writes a reference to a
// local symbol as an offset from the start of its section.
func (m *image) target(r relocation, data []byte) *symbol {
	if r.symbol.mayBeFunction || r.symbol.virtualTable {
		return r.symbol
	}
	if r.symbol.kind != elf.STT_SECTION || r.symbol.address == 0 {
		return nil
	}
	address := r.symbol.address + uint64(r.addend)
	switch m.Machine {
	case elf.EM_X86_64:
		if kind := elf.R_X86_64(r.kind); kind == elf.R_X86_64_PC32 || kind == elf.R_X86_64_PLT32 {
			address += 4 // The processor counts from the end of the instruction.
		}
	case elf.EM_ARM: // Other relocations keep a function's symbol, since the linker must know its instruction set.
		if m.absoluteWidth(r) == 0 {
			return nil
		}
		address += uint64(le.Uint32(data[r.offset:]))
	}
	return m.bodyAt(address)
}

// addResolvedSites finds the references that have no relocation, because they stay within the section and the
// assembler could work them out. Most calls of static functions are of this kind.
func (s *section) addResolvedSites(m *image, d *debugInfo) {
	switch m.Machine {
	case elf.EM_X86_64:
		s.scanX86(m, d)
	case elf.EM_AARCH64:
		s.scanAArch64(m)
	case elf.EM_ARM:
		s.scanARM(m)
	}
}

// functionAt returns the function of this section that starts at target, unless the linker is to fill in the field.
func (s *section) functionAt(m *image, field, target uint64) *symbol {
	if target-s.base >= uint64(len(s.data)) || s.relocated[field] {
		return nil
	}
	return m.bodyAt(target)
}

// addBranch notes a call, or a jump that leaves its function.
func (s *section) addBranch(m *image, address, target uint64, isCall bool) {
	if to := s.functionAt(m, address, target); to != nil && (isCall || to != m.bodyAround(address)) {
		s.sites = append(s.sites, site{address, to})
	}
}

// scanX86 looks for bytes that would be a call, jmp or lea of a function. Decoding is slow, so it is used only to tell
// whether those bytes start an instruction.
func (s *section) scanX86(m *image, d *debugInfo) {
	const call, jmp, lea = 0xe8, 0xe9, 0x8d
	for i := 0; i+5 <= len(s.data); i++ {
		field := i + 1
		switch b := s.data[i:]; {
		case b[0]&0xfb == 0x48 && b[1] == lea && b[2]&0xc7 == 0x05 && len(b) >= 7:
			field = i + 3
		case b[0] != call && b[0] != jmp:
			continue
		}
		address, end := s.base+uint64(i), s.base+uint64(field+4)
		to := s.functionAt(m, end-4, end+uint64(int32(le.Uint32(s.data[field:]))))
		if to != nil && (s.data[i] != jmp || to != m.bodyAround(address)) && s.startsX86Instruction(d, address) {
			s.sites = append(s.sites, site{address, to})
		}
	}
}

// startsX86Instruction decodes from the nearest row of the line table, which is known to start an instruction.
// If the decoder meets an instruction that it does not know, the answer is yes, so that no call is lost.
func (s *section) startsX86Instruction(d *debugInfo, address uint64) bool {
	at := s.base
	if i := d.rowAt(address); i >= 0 {
		at = max(at, d.rows[i].address)
	}
	for at < address {
		instruction, err := x86asm.Decode(s.data[at-s.base:], 64)
		if err != nil || instruction.Op == 0 {
			return true
		}
		at += uint64(instruction.Len)
	}
	return at == address
}

// signed extends the sign of a number of the given width.
func signed(value uint32, bits int) uint64 { return uint64(int32(value<<(32-bits)) >> (32 - bits)) }

func (s *section) scanAArch64(m *image) {
	for i := 0; i+4 <= len(s.data); i += 4 {
		address, word := s.base+uint64(i), le.Uint32(s.data[i:])
		switch {
		case word&0x7c000000 == 0x14000000: // b, bl
			s.addBranch(m, address, address+signed(word<<2, 28), word>>31 == 1)
		case word&0x9f000000 == 0x10000000: // adr
			s.addBranch(m, address, address+signed(word>>5<<2|word>>29&3, 21), true)
		}
	}
}

// armScanner reads 32-bit ARM code. That code keeps addresses in literal pools, which lie after a function and have no
// lines of their own, so a reference in a pool is moved to the instructions that load it.
type armScanner struct {
	*section
	image    *image
	loads    map[uint64][]uint64 // The instructions that load each literal.
	literals [16]uint64          // The literal that was last loaded into each register.
}

func (s *section) scanARM(m *image) {
	a := armScanner{section: s, image: m, loads: map[uint64][]uint64{}}
	end := s.base + uint64(len(s.data))
	first := sort.Search(len(m.mappings), func(i int) bool { return m.mappings[i].address >= s.base })
	for i := first; i < len(m.mappings) && m.mappings[i].address < end; i++ {
		address, stop := m.mappings[i].address, end
		if i+1 < len(m.mappings) {
			stop = min(stop, m.mappings[i+1].address)
		}
		for ; m.mappings[i].kind == 'a' && address+4 <= stop; address += 4 {
			a.readA32(address)
		}
		for m.mappings[i].kind == 't' && address+2 <= stop {
			address += a.readThumb(address)
		}
	}
	for i, literal := range s.sites {
		if loads := a.loads[literal.address]; len(loads) > 0 {
			s.sites[i].address = loads[0]
			for _, load := range loads[1:] {
				s.sites = append(s.sites, site{load, literal.to})
			}
		}
	}
}

func (a *armScanner) readA32(address uint64) {
	word, pc := le.Uint32(a.data[address-a.base:]), address+8
	switch {
	case word&0x0e000000 == 0x0a000000: // b, bl, blx
		offset, exchanges := signed(word<<2, 26), word>>28 == 15
		if exchanges {
			offset += uint64(word >> 23 & 2)
		}
		a.addBranch(a.image, address, pc+offset, exchanges || word>>24&1 == 1)
	case word&0x0f7f0000 == 0x051f0000: // ldr rt, [pc, #offset]
		a.load(address, word>>12&15, pc, word&0xfff, word>>23&1 == 1)
	case word&0x0fff0ff0 == 0x008f0000: // add rd, pc, rm
		a.addPC(word&15, pc)
	}
}

// readThumb reads one instruction and returns its length.
func (a *armScanner) readThumb(address uint64) uint64 {
	code, pc := a.data[address-a.base:], address+4
	first := uint32(le.Uint16(code))
	if first < 0xe800 || len(code) < 4 {
		switch {
		case first&0xf800 == 0x4800: // ldr rt, [pc, #offset]
			a.load(address, first>>8&7, pc&^3, first&0xff<<2, true)
		case first&0xff78 == 0x4478: // add rd, pc
			a.addPC(first>>4&8|first&7, pc)
		}
		return 2
	}
	second := uint32(le.Uint16(code[2:]))
	switch {
	case first&0xff7f == 0xf85f: // ldr.w rt, [pc, #offset]
		a.load(address, second>>12, pc&^3, second&0xfff, first>>7&1 == 1)
	case first&0xf800 == 0xf000 && second&0x8000 != 0 && second&0x5000 != 0: // b.w, bl, blx
		sign := first >> 10 & 1
		i1, i2 := ^(second>>13^sign)&1, ^(second>>11^sign)&1
		if second&0x1000 == 0 {
			pc &^= 3
		}
		offset := signed(sign<<24|i1<<23|i2<<22|first&0x3ff<<12|second&0x7ff<<1, 25)
		a.addBranch(a.image, address, pc+offset, second&0x4000 != 0)
	}
	return 4
}

func (a *armScanner) load(address uint64, register uint32, pc uint64, offset uint32, forwards bool) {
	literal := pc - uint64(offset)
	if forwards {
		literal = pc + uint64(offset)
	}
	a.literals[register] = literal
	a.loads[literal] = append(a.loads[literal], address)
}

// addPC handles position-independent code, in which a literal holds the distance from the addition to a function.
func (a *armScanner) addPC(register uint32, pc uint64) {
	literal := a.literals[register]
	a.literals[register] = 0
	if literal < a.base || literal-a.base+4 > uint64(len(a.data)) {
		return
	}
	a.addBranch(a.image, literal, pc+signed(le.Uint32(a.data[literal-a.base:]), 32), true)
}
