package objects

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

var (
	errDamaged = errors.New("damaged object file")
	errLTO     = errors.New("compiled for link-time optimization, so it holds no machine code")
	le         = binary.LittleEndian
)

// readSymbolNames checks the format and returns the symbols' string table. It does without debug/elf, which would
// first make a value for each of the thousands of sections that a C++ object has.
func readSymbolNames(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	fileSize := uint64(info.Size())
	read := func(offset, size uint64) ([]byte, error) {
		if offset > fileSize || size > fileSize-offset {
			return nil, errDamaged
		}
		data := make([]byte, size)
		_, err := file.ReadAt(data, int64(offset))
		return data, err
	}
	header, err := read(0, min(64, fileSize))
	if err != nil {
		return nil, err
	}
	if err := checkFormat(header); err != nil {
		return nil, err
	}

	start, count, width, parse := le.Uint64(header[40:]), uint64(le.Uint16(header[60:])), uint64(64), parseSection64
	if elf.Class(header[elf.EI_CLASS]) == elf.ELFCLASS32 {
		start, count, width, parse = uint64(le.Uint32(header[32:])), uint64(le.Uint16(header[48:])), 40, parseSection32
	}
	if count == 0 { // The count did not fit, and is in the first section header.
		first, err := read(start, width)
		if err != nil {
			return nil, err
		}
		count = min(parse(first).Size, fileSize)
	}
	table, err := read(start, count*width)
	if err != nil {
		return nil, err
	}
	for i := range count {
		section := parse(table[i*width:])
		if section.Type != elf.SHT_SYMTAB || uint64(section.Link) >= count {
			continue
		}
		section = parse(table[uint64(section.Link)*width:])
		names, err := read(section.Offset, section.Size)
		if bytes.Contains(names, []byte("__gnu_lto_slim\x00")) {
			return nil, errLTO
		}
		return names, err
	}
	return nil, errors.New("no symbol table")
}

func checkFormat(header []byte) error {
	if bytes.HasPrefix(header, []byte("BC\xc0\xde")) {
		return errLTO
	}
	if len(header) < 64 || !bytes.HasPrefix(header, []byte(elf.ELFMAG)) {
		return errors.New("not an ELF object file")
	}
	if elf.Data(header[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return errors.New("big-endian code is not supported")
	}
	if elf.Type(le.Uint16(header[16:])) != elf.ET_REL {
		return errors.New("not a relocatable object file")
	}
	machine, class := elf.Machine(le.Uint16(header[18:])), elf.Class(header[elf.EI_CLASS])
	if class == elf.ELFCLASS64 && (machine == elf.EM_X86_64 || machine == elf.EM_AARCH64) ||
		class == elf.ELFCLASS32 && machine == elf.EM_ARM {
		return nil
	}
	return fmt.Errorf("code for %v (%v) is not supported", machine, class)
}

func parseSection64(b []byte) elf.SectionHeader {
	return elf.SectionHeader{
		Type: elf.SectionType(le.Uint32(b[4:])), Link: le.Uint32(b[40:]),
		Offset: le.Uint64(b[24:]), Size: le.Uint64(b[32:]),
	}
}

func parseSection32(b []byte) elf.SectionHeader {
	return elf.SectionHeader{
		Type: elf.SectionType(le.Uint32(b[4:])), Link: le.Uint32(b[24:]),
		Offset: uint64(le.Uint32(b[16:])), Size: uint64(le.Uint32(b[20:])),
	}
}
