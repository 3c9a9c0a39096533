// Package binsize says where the bytes of a program or library go. It reads ELF files of any
// processor, and archives of them, and starts no program.
package binsize

import (
	"cmp"
	"debug/elf"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// These errors say why a file has no sizes to read.
var (
	ErrFormat   = errors.New("it is neither an ELF file nor an archive of them")
	ErrLinkTime = errors.New("its objects are compiled for link-time optimisation, and hold no code yet")
	errDamaged  = errors.New("it is damaged")
)

// A Binary is a program, a shared library, or a set of objects.
type Binary struct {
	FileBytes, DebugBytes int
	// Text, Data and BSS are as the size program counts them.
	Text, Data, BSS int
	// Sections are those that are loaded, largest first.
	Sections []*Section
	// Stripped means that only the exported symbols are known, if any.
	Stripped bool

	parts  []part
	pieces []*piece
	// sources counts the files of each base name that the symbol tables have named.
	sources map[string]int
}

// A Section is one that is loaded. Those of objects are joined as a linker would: .text.f counts as .text.
type Section struct {
	Name  string
	Bytes int
	// Unnamed is the part that no symbol covers.
	Unnamed int
	// Address is where it runs, and LoadAddress where its content is stored. Objects have neither.
	Address, LoadAddress uint64
	// Stored is false for a section of zeros.
	Stored bool
}

// A part is one ELF file, which may be inside an archive.
type part struct {
	path         string
	offset, size int64
}

// use opens the part. debug/elf and debug/dwarf may panic on a damaged file, so a panic is an error too.
func (p part) use(read func(*elf.File) error) (err error) {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return useELF(io.NewSectionReader(file, p.offset, p.size), read)
}

func useELF(content io.ReaderAt, read func(*elf.File) error) (err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	magic := make([]byte, len(elf.ELFMAG))
	_, _ = content.ReadAt(magic, 0) // A file that is too short matches neither.
	if string(magic) == "BC\xc0\xde" {
		return ErrLinkTime
	} else if string(magic) != elf.ELFMAG {
		return ErrFormat
	}
	f, err := elf.NewFile(content)
	if err != nil {
		return errDamaged
	}
	return read(f)
}

// Read reads files as one binary. mayRead is asked about each file to which a thin archive refers.
func Read(mayRead func(path string) error, paths ...string) (*Binary, error) {
	b := &Binary{sources: map[string]int{}}
	for _, path := range paths {
		parts, size, err := partsOf(path, mayRead)
		if err != nil {
			return nil, err
		}
		b.parts, b.FileBytes = append(b.parts, parts...), b.FileBytes+int(size)
	}
	for i, p := range b.parts {
		if err := p.use(func(f *elf.File) error { return b.add(f, i) }); err != nil {
			return nil, err
		}
	}
	b.dropRepeatedDefinitions()
	slices.SortStableFunc(b.Sections, func(x, y *Section) int { return cmp.Compare(y.Bytes, x.Bytes) })
	return b, nil
}

// Loaded returns the bytes of all the sections.
func (b *Binary) Loaded() int { return b.Text + b.Data + b.BSS }

func (b *Binary) add(f *elf.File, part int) error {
	sections := make([]*Section, len(f.Sections))
	for i, s := range f.Sections {
		if isDebug(s) {
			b.DebugBytes += int(s.FileSize)
		}
		if s.Flags&elf.SHF_ALLOC == 0 || s.Size == 0 {
			continue
		}
		size := int(s.Size)
		switch {
		case s.Flags&elf.SHF_EXECINSTR != 0 || s.Flags&elf.SHF_WRITE == 0:
			b.Text += size
		case s.Type != elf.SHT_NOBITS:
			b.Data += size
		default:
			b.BSS += size
		}
		sections[i] = b.sectionFor(f, s)
		sections[i].Bytes += size
		sections[i].Unnamed += size
	}
	return b.addSymbols(f, part, sections)
}

func isDebug(s *elf.Section) bool {
	return strings.HasPrefix(s.Name, ".debug_") || strings.HasPrefix(s.Name, ".zdebug_")
}

// sectionFor returns the section in which one of a file's is counted.
func (b *Binary) sectionFor(f *elf.File, s *elf.Section) *Section {
	name := s.Name
	if f.Type == elf.ET_REL {
		name = outputName(name)
	}
	if i := slices.IndexFunc(b.Sections, func(known *Section) bool { return known.Name == name }); i >= 0 {
		return b.Sections[i]
	}
	section := &Section{Name: name, Address: s.Addr, LoadAddress: s.Addr, Stored: s.Type != elf.SHT_NOBITS}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && section.Stored && s.Offset >= p.Off && s.Offset-p.Off < p.Filesz {
			section.LoadAddress = p.Paddr + s.Offset - p.Off
		}
	}
	b.Sections = append(b.Sections, section)
	return section
}

// outputName returns the section into which linkers put one of an object's.
func outputName(name string) string {
	for _, output := range []string{
		".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".tdata", ".tbss", ".sdata", ".sbss", ".srodata",
		".gcc_except_table", ".init_array", ".ARM.exidx", ".ARM.extab",
	} {
		if strings.HasPrefix(name, output+".") || name == output {
			return output
		}
	}
	return name
}
