package binsize

import (
	"cmp"
	"context"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/debugfiles"
	"forgemcp.example/forgemcp/handlers/internal/mangled"
)

// The operations with which DWARF starts the location of a variable that is not on the stack.
const (
	opAddress, opAddressIndex                 = 0x03, 0xa1
	opConstant4, opConstant8, opConstantIndex = 0x0c, 0x0e, 0xa2
)

// Locate sets the places of symbols, as far as the debug information has them. dirs are where relative paths may start.
func (b *Binary) Locate(ctx context.Context, symbols []*Symbol, dirs ...string) {
	byPart := map[int][]*Symbol{}
	for _, s := range symbols {
		byPart[s.main.part] = append(byPart[s.main.part], s)
	}
	for i, symbols := range byPart {
		// What cannot be read leaves symbols without a place, as if there were no debug information.
		_ = b.parts[i].use(func(f *elf.File) error {
			var size uint64
			for _, s := range f.Sections {
				if isDebug(s) {
					size += s.Size
				}
			}
			if size == 0 || size > limit.DebugInformation {
				return nil
			}
			data, err := f.DWARF()
			if err != nil {
				return err
			}
			return newLocator(f, data, symbols, dirs).scan(ctx)
		})
	}
}

// A locator matches the definitions in one file's debug information with its symbols.
type locator struct {
	file      *elf.File
	data      *dwarf.Data
	files     *debugfiles.Files
	byAddress map[uint64][]*Symbol
	// unaddressed are the variables, for definitions whose address is not written out.
	unaddressed []*Symbol
	// addresses is the table through which Clang gives addresses, and addressBase the current unit's start in it.
	addresses   []byte
	addressBase int64
	// claimed holds the symbols that were matched by their name alone.
	claimed map[*Symbol]bool
}

func newLocator(f *elf.File, data *dwarf.Data, symbols []*Symbol, dirs []string) *locator {
	l := &locator{
		file: f, data: data, files: debugfiles.New(data, dirs...),
		byAddress: map[uint64][]*Symbol{}, claimed: map[*Symbol]bool{},
	}
	if table := f.Section(".debug_addr"); table != nil && f.Type != elf.ET_REL {
		l.addresses, _ = table.Data() // Without it, names have to do.
	}
	for _, s := range symbols {
		l.byAddress[s.main.address] = append(l.byAddress[s.main.address], s)
		if f.Sections[s.main.index].Flags&elf.SHF_EXECINSTR == 0 || s.name.Full == s.name.Plain {
			l.unaddressed = append(l.unaddressed, s)
		}
	}
	return l
}

func (l *locator) scan(ctx context.Context) error {
	for r, depth := l.data.Reader(), 0; ; {
		e, err := r.Next()
		if e == nil || err != nil {
			return err
		}
		switch e.Tag {
		case 0:
			depth--
		case dwarf.TagCompileUnit:
			depth = 0
			l.addressBase, _ = e.Val(dwarf.AttrAddrBase).(int64)
			if ctx.Err() != nil {
				return ctx.Err()
			}
		case dwarf.TagSubprogram:
			ranges, _ := l.data.Ranges(e) // A declaration has none.
			for _, code := range ranges {
				l.matchAddress(e, code[0])
			}
		case dwarf.TagVariable:
			l.matchVariable(e, r.AddressSize())
		case dwarf.TagClassType, dwarf.TagStructType, dwarf.TagEnumerationType:
			// Only a class inside a function has its members' definitions in it.
			if depth == 1 {
				r.SkipChildren()
				continue
			}
		}
		if e.Children {
			depth++
		}
	}
}

func (l *locator) matchVariable(e *dwarf.Entry, addressSize int) {
	location, _ := e.Val(dwarf.AttrLocation).([]byte)
	if len(location) < 2 {
		return
	}
	operation, operand := location[0], location[1:]
	if index, n := binary.Uvarint(operand); operation == opAddressIndex && n == len(operand) && l.addresses != nil {
		operation, operand = opAddress, l.addresses[l.addressBase+int64(index)*int64(addressSize):][:addressSize]
	}
	switch {
	case operation == opAddress && len(operand) == addressSize && addressSize == 8:
		l.matchAddress(e, l.file.ByteOrder.Uint64(operand))
	case operation == opAddress && len(operand) == addressSize && addressSize == 4:
		l.matchAddress(e, uint64(l.file.ByteOrder.Uint32(operand)))
	case slices.Contains([]byte{opAddressIndex, opConstantIndex, opConstant4, opConstant8}, operation):
		// An object's table of addresses is not filled in yet, and a thread's variable has only an offset.
		l.matchName(l.describe(e), l.unaddressed)
	}
}

func (l *locator) matchAddress(e *dwarf.Entry, address uint64) {
	symbols := l.byAddress[address]
	switch {
	case len(symbols) == 0:
	case l.file.Type == elf.ET_REL || address == 0 || len(symbols) > 1:
		// Each section of an object starts at 0, and so does all that a linker has discarded.
		l.matchName(l.describe(e), symbols)
	case symbols[0].Path == "" || l.claimed[symbols[0]]:
		d := l.describe(e)
		symbols[0].Path, symbols[0].Line, symbols[0].OnlyDeclared = d.path, d.line, d.onlyDeclared
	}
}

// matchName gives a definition's place to the symbol of its name. If two definitions fit a symbol, it gets no place.
func (l *locator) matchName(d definition, symbols []*Symbol) {
	for _, s := range symbols {
		if !d.names(s) || s.Path == d.path && s.Line == d.line {
			continue
		}
		if l.claimed[s] {
			s.Path, s.Line = "", 0
		} else if s.Path == "" {
			s.Path, s.Line, s.OnlyDeclared, l.claimed[s] = d.path, d.line, d.onlyDeclared, true
		}
	}
}

// A definition is what the debug information says of a function or variable.
type definition struct {
	name, linkageName string
	path              string
	line              int
	onlyDeclared      bool
}

func (d definition) names(s *Symbol) bool {
	symbol := cmp.Or(d.linkageName, d.name)
	isSame := slices.ContainsFunc(s.main.names, func(name string) bool {
		return strings.HasPrefix(name, symbol) && mangled.Parse(name).Symbol == symbol
	})
	if isSame || d.linkageName != "" {
		return isSame
	}
	name, _, _ := strings.Cut(d.name, "<")
	scope, found := strings.CutSuffix(s.name.Template, name)
	return name != "" && found && (scope == "" || strings.HasSuffix(scope, "::") || strings.HasSuffix(scope, "."))
}

// describe takes from an entry's declaration, or from the function of which it is a copy, what the entry leaves out.
func (l *locator) describe(e *dwarf.Entry) (d definition) {
	const longestChain = 8
	d.onlyDeclared = e.Tag == dwarf.TagVariable && e.Val(dwarf.AttrDeclLine) == nil
	for range longestChain {
		if d.name == "" {
			d.name, _ = e.Val(dwarf.AttrName).(string)
		}
		if d.linkageName == "" {
			d.linkageName, _ = e.Val(dwarf.AttrLinkageName).(string)
		}
		if line, ok := e.Val(dwarf.AttrDeclLine).(int64); ok && d.line == 0 {
			d.line = int(line)
		}
		if d.path == "" {
			d.path = l.files.Declared(e)
		}
		origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if origin, ok = e.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		r := l.data.Reader()
		r.Seek(origin)
		if e, _ = r.Next(); e == nil {
			break
		}
	}
	return d
}
