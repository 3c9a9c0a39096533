package nav

import (
	"maps"
	"slices"

	"forgemcp.example/forgemcp/handlers/clangd/catalog"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// isBinding reports whether a token opens the names of a structured binding.
func isBinding(t token) bool {
	before := t.i - 1
	for t.Is(before, "&", "const") {
		before--
	}
	return t.word() == "[" && t.Word(before) == "auto" && t.after() != "["
}

// findPositional lists the initializers and structured bindings that take a field by its position.
func (s *search) findPositional(field *Symbol) {
	declared, ok := s.tokenAt(field.Declaration())
	if !ok || declared.Word(declared.Parent(declared.i)) != "{" {
		return
	}
	body := declared.Parent(declared.i)
	fields, constructed := map[int]bool{}, slices.Contains(declared.Head(body), "class")
	for _, m := range s.mentions(declared.Text, body, declared.End(body)) {
		if m.Declares() && declared.Parent(int(m.Token)) == body {
			fields[int(m.Token)] = fields[int(m.Token)] || m.symbol.Kind == shard.Field
			constructed = constructed || m.symbol.Kind == shard.Constructor
		}
	}
	maps.DeleteFunc(fields, func(_ int, isField bool) bool { return !isField })
	position := slices.Index(slices.Sorted(maps.Keys(fields)), declared.i)
	files := filter(s.catalog.Files(), s.inReach)
	for _, t := range s.classSpellings(field, files) {
		open, isArray := initializerAfter(t)
		for _, list := range elementLists(t.at(open), isArray) {
			items := elements(list)
			designated := slices.ContainsFunc(items, func(item token) bool { return item.word() == "." })
			zeroed := len(items) == 1 && items[0].word() == "0"
			if !constructed && !designated && !zeroed && position >= 0 && len(items) > position {
				s.add(Use{Place: items[position].place()})
			}
		}
	}
	for _, path := range catalog.Common(files, s.catalog.Spelling("auto")) {
		if text, err := s.catalog.Text(path); err == nil && !slices.Contains(declared.Head(body), "class") {
			for _, i := range text.Spellings("[") {
				if t := (token{text, i}); isBinding(t) && len(elements(t)) == len(fields) {
					s.doubt(t.place(), "a structured binding may take it by position")
				}
			}
		}
	}
}

// initializerAfter returns the brace in "Type{", "Type name{", "Type name = {" or "Type name[] = {", or -1.
func initializerAfter(class token) (open int, isArray bool) {
	i := class.Next(class.i)
	if class.Word(i) == ")" {
		i = class.Next(i) // a compound literal
	} else if cxxlex.IsName(class.Word(i)) {
		i = class.Next(i)
	}
	for ; class.Word(i) == "["; i = class.Next(class.End(i)) {
		isArray = true
	}
	if class.Word(i) == "=" {
		i = class.Next(i)
	}
	if class.Word(i) != "{" || class.BlockAt(i) != cxxlex.Other && class.Function(class.i) < 0 {
		return -1, false
	}
	if class.BlockAt(i) == cxxlex.Class || class.after() == ")" && class.before() != "(" {
		return -1, false
	}
	return i, isArray
}

// elementLists returns the braces that each initialize one object.
func elementLists(open token, isArray bool) []token {
	switch {
	case open.i < 0:
		return nil
	case isArray:
		return filter(elements(open), func(t token) bool { return t.word() == "{" })
	}
	return []token{open}
}

// elements returns the first token of each item between a pair of brackets.
func elements(open token) (items []token) {
	for i := open.Next(open.i); i >= 0 && i < open.End(open.i); i = open.Next(max(i, open.Partner(i))) {
		if before := open.Previous(i); before == open.i || open.Word(before) == "," {
			items = append(items, open.at(i))
		}
	}
	return items
}
