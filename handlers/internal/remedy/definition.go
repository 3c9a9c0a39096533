package remedy

import (
	"bytes"
	"context"
	"debug/elf"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/handlers/internal/mangled"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// Locate sets the places of a binary's symbols. Where the debug information does not have one, the objects
// tell which source defines the symbol, and that source's text the line. target made the binary, and may be empty.
func Locate(ctx context.Context, project Project, binary *binsize.Binary, symbols []*binsize.Symbol, target string) {
	binary.Locate(ctx, symbols, project.Source, project.Dir)
	symbols = matching(symbols, func(symbol *binsize.Symbol) bool { return symbol.Path == "" || symbol.OnlyDeclared })
	if len(symbols) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limit.RemedySearch)
	defer cancel()
	s := &definitionSearch{
		search: &search{Project: project, ctx: ctx},
		texts:  map[string][]byte{}, lexed: map[string]*cxxlex.Source{}, inputs: map[*compdb.Unit][]compdb.Input{},
	}
	makers, opaque := s.readMakers(symbols)
	for _, symbol := range symbols {
		symbolName, size := symbol.Definition()
		found := makers[sizedName{symbolName, size}]
		units := s.preferTarget(found.units, target)
		if len(units) == 0 {
			units = opaque
		}
		n := parseName(demangled(mangled.Parse(symbolName).Symbol))
		written := s.definitionsOf(n, units)
		if len(written) > 1 && len(found.units) == 0 {
			written = s.definitionsOf(n, s.preferTarget(units, target))
		}
		switch {
		case ctx.Err() != nil:
			return // A search that was cut short may have missed a namesake.
		case len(written) == 1:
			symbol.Path, symbol.Line = written[0].path, written[0].line
		case symbol.Path == "" && len(found.units) > 0 && !found.weak && !strings.Contains(symbol.Name, "std::") &&
			!slices.ContainsFunc(units, func(u *compdb.Unit) bool { return u.File != units[0].File }):
			symbol.Path = units[0].File
		}
	}
}

// A definitionSearch keeps the files that it has read.
type definitionSearch struct {
	*search
	texts  map[string][]byte
	lexed  map[string]*cxxlex.Source
	inputs map[*compdb.Unit][]compdb.Input
}

type sizedName struct {
	name  string
	bytes int
}

// makers are the compilations whose objects define a symbol.
type makers struct {
	units []*compdb.Unit
	weak  bool
}

// readMakers also returns the compilations whose objects cannot tell, as with link-time optimisation.
func (s *search) readMakers(symbols []*binsize.Symbol) (found map[sizedName]makers, opaque []*compdb.Unit) {
	found = map[sizedName]makers{}
	for _, symbol := range symbols {
		name, size := symbol.Definition()
		found[sizedName{name, size}] = makers{}
	}
	for _, u := range s.compilations() {
		if s.ctx.Err() != nil || !isNewer(u.Object(), u.File) {
			continue
		}
		defined := readSymbols(u.Object(), false)
		if defined == nil || slices.ContainsFunc(defined, func(s elf.Symbol) bool {
			return s.Name == "__gnu_lto_slim"
		}) {
			opaque = append(opaque, u)
		}
		for _, symbol := range defined {
			key := sizedName{symbol.Name, int(symbol.Size)}
			if m, wanted := found[key]; wanted && symbol.Section != elf.SHN_UNDEF {
				binding := elf.ST_BIND(symbol.Info)
				found[key] = makers{append(m.units, u), binding != elf.STB_LOCAL && binding != elf.STB_GLOBAL}
			}
		}
	}
	return found, opaque
}

// preferTarget keeps the compilations of a target's own sources, if there are any.
func (s *search) preferTarget(units []*compdb.Unit, target string) []*compdb.Unit {
	for _, t := range s.Targets {
		if t.Name != target || len(units) < 2 {
			continue
		}
		if own := matching(units, func(u *compdb.Unit) bool {
			return slices.Contains(t.Compiled, u.File)
		}); len(own) > 0 {
			return own
		}
	}
	return units
}

// definitionsOf returns the definitions that fit a name best, in all that some compilations read.
func (s *definitionSearch) definitionsOf(n name, units []*compdb.Unit) (found []declaration) {
	seen, closest := map[string]bool{}, mayAgree
	for _, u := range units {
		if s.ctx.Err() != nil {
			return nil
		}
		if s.inputs[u] == nil {
			s.inputs[u] = s.database.Inputs(u)
		}
		for _, input := range s.inputs[u] {
			if input.Library || seen[input.Path] {
				continue
			}
			seen[input.Path] = true
			for _, d := range s.declarationsIn(input.Path, n.word()) {
				fit := d.compare(n)
				if n.table != "" && d.class && d.base == n.base && slices.Equal(d.scopes, n.scopes) {
					fit = agrees
				}
				if !d.defines || fit < closest {
					continue
				}
				if fit > closest {
					found, closest = nil, fit
				}
				found = append(found, d)
			}
		}
	}
	return found
}

func (s *definitionSearch) declarationsIn(path, word string) (found []declaration) {
	text, known := s.texts[path]
	if !known {
		text = s.read(path)
		s.texts[path] = text
	}
	if word == "" || !bytes.Contains(text, []byte(word)) {
		return nil
	}
	if s.lexed[path] == nil {
		s.lexed[path] = cxxlex.Lex(string(text))
	}
	for i, token := range s.lexed[path].Tokens {
		if token.Text == word {
			if d, ok := declarationAt(s.lexed[path], i, path); ok {
				found = append(found, d)
			}
		}
	}
	return found
}

// A Function is a definition in the text of a file.
type Function struct {
	// Name is qualified, and has no template arguments.
	Name                string
	FirstLine, LastLine int
}

// Functions returns the functions that a file's text defines, whether or not they are compiled.
func Functions(document *textpos.Document) (functions []Function) {
	source := cxxlex.Lex(document.Text)
	for i, token := range source.Tokens {
		if token.Text != "operator" && (source.Word(source.Next(i)) != "(" || !cxxlex.IsName(token.Text)) {
			continue
		}
		if d, ok := declarationAt(source, i, ""); ok && d.function && d.defines && source.DeclarationEnd(i) >= 0 {
			functions = append(functions, Function{
				Name:      name{scopes: d.scopes, base: d.base}.qualified(),
				FirstLine: d.line, LastLine: document.LineOf(source.Tokens[source.DeclarationEnd(i)].Offset),
			})
		}
	}
	return functions
}

// ScopesOfClass returns the namespaces and classes around the first class of an unqualified name that a file defines.
func ScopesOfClass(document *textpos.Document, name string) []string {
	source := cxxlex.Lex(document.Text)
	for i, token := range source.Tokens {
		if token.Text == name {
			if d, ok := declarationAt(source, i, ""); ok && d.class {
				return d.scopes
			}
		}
	}
	return nil
}
