package oracle

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// object is a relocatable x86-64 ELF file. All its sections start at address 0, so to tell their code apart each is
// given an address of its own, as a linker would.
type object struct {
	*elf.File
	path string
	// symbols is indexed as relocations index it. The value of a defined symbol is its address.
	symbols []elf.Symbol
	// relocations is indexed by the section that they apply to.
	relocations map[int][]elf.Rela64
}

func sectionAddress(index int) uint64 { return uint64(index) << 32 }

func loadObject(file *elf.File, path string) (*object, error) {
	if file.Machine != elf.EM_X86_64 || file.Type != elf.ET_REL {
		return nil, errors.New("only x86-64 object files can be read")
	}
	symbols, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	o := &object{file, path, append([]elf.Symbol{{}}, symbols...), map[int][]elf.Rela64{}}
	var largeIndexes []byte
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA && section.Type != elf.SHT_SYMTAB_SHNDX {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		if section.Type == elf.SHT_SYMTAB_SHNDX {
			largeIndexes = data
			continue
		}
		relocations := make([]elf.Rela64, len(data)/binary.Size(elf.Rela64{}))
		if _, err := binary.Decode(data, binary.LittleEndian, relocations); err != nil {
			return nil, err
		}
		o.relocations[int(section.Info)] = relocations
	}
	for i := range o.symbols {
		symbol := &o.symbols[i]
		if symbol.Section == elf.SHN_XINDEX {
			symbol.Value += sectionAddress(int(binary.LittleEndian.Uint32(largeIndexes[4*i:])))
		} else if symbol.Section < elf.SHN_LORESERVE {
			symbol.Value += sectionAddress(int(symbol.Section))
		}
	}
	return o, nil
}

// debugInfo is elf.File.DWARF, but relocated to the sections' own addresses. It is nil if the object has none.
func (o *object) debugInfo() (*dwarf.Data, error) {
	sections := map[string][]byte{}
	for i, section := range o.Sections {
		if !strings.HasPrefix(section.Name, ".debug_") {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		for _, r := range o.relocations[i] {
			value := o.symbols[elf.R_SYM64(r.Info)].Value + uint64(r.Addend)
			switch elf.R_X86_64(elf.R_TYPE64(r.Info)) {
			case elf.R_X86_64_64:
				binary.LittleEndian.PutUint64(data[r.Off:], value)
			case elf.R_X86_64_32:
				binary.LittleEndian.PutUint32(data[r.Off:], uint32(value))
			}
		}
		sections[section.Name] = data
	}
	if sections[".debug_info"] == nil {
		return nil, nil
	}
	info, err := dwarf.New(sections[".debug_abbrev"], nil, nil, sections[".debug_info"], sections[".debug_line"], nil,
		sections[".debug_ranges"], sections[".debug_str"])
	if err != nil {
		return nil, err
	}
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_str_offsets", ".debug_rnglists"} {
		if err := info.AddSection(name, sections[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return info, nil
}

// A reference is an instruction that names a function, or perhaps data.
type reference struct {
	// at is an address within the instruction.
	at uint64
	// The target has an address if this object defines it, and otherwise only a symbol.
	address uint64
	symbol  string
	call    bool
}

// The x86-64 instructions that end in a 32-bit distance from the next instruction.
const (
	opCall, opJump, opLoadAddress = 0xe8, 0xe9, 0x8d
	distanceSize                  = 4
)

// references lists what the object's code refers to. The assembler leaves no relocation for a static function in the
// same section, so the code is also searched for calls and address loads that lead exactly to a function's start.
func (o *object) references(isFunction func(address uint64) bool) ([]reference, error) {
	var found []reference
	for i, section := range o.Sections {
		if section.Flags&elf.SHF_EXECINSTR == 0 || section.Type != elf.SHT_PROGBITS {
			continue
		}
		code, err := section.Data()
		if err != nil {
			return nil, err
		}
		relocated := map[int]bool{}
		for _, r := range o.relocations[i] {
			relocated[int(r.Off)] = true
			ref := reference{at: sectionAddress(i) + r.Off}
			ref.call = r.Off > 0 && (code[r.Off-1] == opCall || code[r.Off-1] == opJump)
			switch symbol := o.symbols[elf.R_SYM64(r.Info)]; {
			case symbol.Section == elf.SHN_UNDEF:
				ref.symbol = symbol.Name
			case elf.ST_TYPE(symbol.Info) == elf.STT_SECTION:
				ref.address = symbol.Value + uint64(r.Addend+distanceSize)
			default:
				ref.address = symbol.Value
			}
			found = append(found, ref)
		}
		var starts map[int]bool
		for at := 3; at+distanceSize <= len(code); at++ {
			call := code[at-1] == opCall
			relativeLoad := code[at-2] == opLoadAddress && code[at-1]&0xc7 == 0x05
			here := sectionAddress(i) + uint64(at)
			target := here + distanceSize + uint64(int32(binary.LittleEndian.Uint32(code[at:])))
			if !call && !relativeLoad || relocated[at] || !isFunction(target) {
				continue
			}
			// The same bytes also occur by chance, across two instructions.
			if starts == nil {
				if starts, err = instructionStarts(o.path, section.Name); err != nil {
					return nil, err
				}
			}
			if call && starts[at-1] || relativeLoad && starts[at-3] {
				found = append(found, reference{at: here, address: target, call: call})
			}
		}
	}
	return found, nil
}

// instructionStarts returns the offsets of a section's instructions.
func instructionStarts(path, section string) (map[int]bool, error) {
	listing, err := exec.Command("objdump", "-d", "--no-show-raw-insn", "-j", section, path).Output()
	if err != nil {
		return nil, fmt.Errorf("objdump: %w", err)
	}
	starts := map[int]bool{}
	for line := range strings.Lines(string(listing)) {
		label, _, _ := strings.Cut(line, ":\t")
		if offset, err := strconv.ParseInt(strings.TrimSpace(label), 16, 0); err == nil {
			starts[int(offset)] = true
		}
	}
	return starts, nil
}
