package binsize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/mangled"
)

// A Symbol is a function with the parts that the compiler split off it, a variable, or all instances of a template.
type Symbol struct {
	// Name has no parameters, unless they tell overloads apart.
	Name  string
	Bytes int
	// Instances is zero for what is not a sum of a template's.
	Instances int
	Section   *Section
	// Key is the same for the same symbol of another build.
	Key string
	// Path is absolute. It and Line are set by [Binary.Locate], where that can.
	Path string
	Line int
	// OnlyDeclared means that the place may be that of a declaration, which is all that Clang gives a static member.
	OnlyDeclared bool

	// main is the largest piece that is no clone, if there is one.
	main      *piece
	name      mangled.Name
	instances map[string]bool
}

// Definition returns the mangled name and the size with which an object defines the symbol, or its largest instance.
func (s *Symbol) Definition() (name string, bytes int) { return s.main.names[0], s.main.bytes }

// Symbols returns the symbols, largest first. With a filter it returns those whose
// demangled name has that text, and does not sum the instances of templates.
func (b *Binary) Symbols(filter string) []*Symbol {
	global := map[string]bool{}
	for _, p := range b.pieces {
		for _, name := range p.names {
			global[name] = global[name] || p.file == ""
		}
	}
	var symbols []*Symbol
	byKey, numbered := map[string]*Symbol{}, map[string]int{}
	for _, p := range b.pieces {
		name := mangled.Parse(p.names[0])
		if !strings.Contains(name.Full, filter) && !strings.Contains(name.Template, filter) {
			continue
		}
		key, summed := name.Full, filter == "" && name.Template != name.Plain
		switch {
		case summed:
			key = name.Template
		case p.file != "" && !(name.Clone && global[name.Symbol]):
			key += " in " + p.file
		}
		if name.Numbered && !summed {
			// The numbers of C's static variables change with any edit, but their order does not.
			numbered[key]++
			key += fmt.Sprint(" #", numbered[key])
		}
		s := byKey[key]
		if s == nil {
			s = &Symbol{Key: key, main: p, name: name, Name: name.Plain}
			if summed {
				s.Name, s.instances = name.Template, map[string]bool{}
			}
			byKey[key], symbols = s, append(symbols, s)
		}
		if s.name.Clone && !name.Clone || s.name.Clone == name.Clone && p.bytes > s.main.bytes {
			s.main, s.name = p, name
		}
		if s.Bytes, s.Section = s.Bytes+p.bytes, s.main.section; summed {
			s.instances[name.Full] = true
			s.Instances = len(s.instances)
		}
	}
	nameOverloads(symbols)
	slices.SortFunc(symbols, func(x, y *Symbol) int {
		return cmp.Or(cmp.Compare(y.Bytes, x.Bytes), cmp.Compare(x.Key, y.Key))
	})
	return symbols
}

func nameOverloads(symbols []*Symbol) {
	holders := map[string]int{}
	for _, s := range symbols {
		holders[s.Name]++
	}
	for _, s := range symbols {
		if holders[s.Name] > 1 && s.Instances == 0 {
			s.Name = s.name.Full
		}
	}
}
