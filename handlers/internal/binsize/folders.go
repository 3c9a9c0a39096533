package binsize

import (
	"bytes"
	"debug/elf"
	"slices"
)

// A Move is a folder in which a binary was built, and the one to compare it with. Both are absolute.
type Move struct{ From, To string }

// Relocate changes the sizes to those of a build in other folders, since a binary may hold its own paths, as in its
// search path for libraries. The moves are made in order. It cannot know of padding after a path.
func (b *Binary) Relocate(moves ...Move) error {
	return b.eachConstant(func(f *elf.File, s *elf.Section, content []byte) {
		gain := 0
		for _, m := range moves {
			gain += bytes.Count(content, []byte(m.From)) * (len(m.To) - len(m.From))
			content = bytes.ReplaceAll(content, []byte(m.From), nil)
		}
		b.sectionFor(f, s).Bytes += gain
		b.Text += gain
	})
}

// Spells reports whether the binary's own constants have a text.
func (b *Binary) Spells(text string) (found bool) {
	_ = b.eachConstant(func(_ *elf.File, s *elf.Section, content []byte) { // What cannot be read spells nothing.
		found = found || s.Type != elf.SHT_STRTAB && bytes.Contains(content, []byte(text))
	})
	return found
}

// eachConstant visits the sections that are loaded and never written.
func (b *Binary) eachConstant(visit func(*elf.File, *elf.Section, []byte)) error {
	for _, p := range b.parts {
		err := p.use(func(f *elf.File) error {
			for _, s := range f.Sections {
				if s.Flags&(elf.SHF_ALLOC|elf.SHF_WRITE) != elf.SHF_ALLOC || s.Size == 0 ||
					!slices.Contains([]elf.SectionType{elf.SHT_PROGBITS, elf.SHT_STRTAB}, s.Type) {
					continue
				}
				content, err := s.Data()
				if err != nil {
					return err
				}
				visit(f, s, content)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
