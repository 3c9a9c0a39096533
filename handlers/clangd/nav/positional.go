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
	if !ok || declared.Enclosing(declared.i, cxxlex.Class) < 0 {
		return
	}
	body := declared.Enclosing(declared.i, cxxlex.Class)
	fields, constructed := map[int]bool{}, slices.Contains(declared.Head(body), "class")
	for _, m := range s.mentions(declared.Text, body, declared.End(body)) {
		if m.Declares() && declared.Enclosing(int(m.Token), cxxlex.Class) == body {
			fields[int(m.Token)] = fields[int(m.Token)] || m.symbol.Kind == shard.Field
			constructed = constructed || m.symbol.Kind == shard.Constructor
		}
	}
	maps.DeleteFunc(fields, func(_ int, isField bool) bool { return !isField })
	position := slices.Index(slices.Sorted(maps.Keys(fields)), declared.i)
	files := filter(s.catalog.Files(), s.inReach)
	spellings := s.classSpellings(field, files)
	// A struct without a name goes by its typedef's.
	if alias := aliasDeclaredBy(declared.at(body)); alias != "" && len(s.classScope(field)) == 0 {
		s.anySpelling(catalog.Common(files, s.catalog.Spelling(alias)), alias, func(t token) bool {
			spellings = append(spellings, t)
			return false
		})
	}
	if !constructed && position >= 0 {
		s.findInitializers(spellings, files, position)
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

// findInitializers looks at the braced lists of each declaration that names a class, or one that holds it.
func (s *search) findInitializers(spellings []token, files []string, position int) {
	direct, holders := len(spellings), map[string]bool{}
	for n := 0; n < len(spellings); n++ {
		t := spellings[n]
		if holder := holdingClass(t); holder != "" && !holders[holder] {
			holders[holder] = true
			for _, word := range s.withAliases(holder) {
				s.anySpelling(catalog.Common(files, s.catalog.Spelling(word)), word, func(t token) bool {
					spellings = append(spellings, t)
					return false
				})
			}
		}
		if t.InDirective(t.i) || t.after() == "::" {
			continue
		}
		for i, end := t.i, listsEnd(t); i <= end; i++ {
			if t.Word(i) != "{" {
				continue
			}
			items := elements(t.at(i))
			if !isPositional(t.at(i), items) {
				continue
			}
			designated := slices.ContainsFunc(items, func(item token) bool { return item.word() == "." })
			isOwnList := n < direct && t.Parent(i) == t.Parent(t.i) && !slices.Contains(t.Head(i), "[") && !slices.Contains(t.Head(i), "(")
			switch {
			case len(items) <= position && !designated:
			case isOwnList && !designated && t.OpenAngle(t.i) < 0:
				s.add(Use{Place: items[position].place()})
			case items[0].word() != "{" || n >= direct:
				s.doubt(t.at(i).place(), "this list may initialize it by position")
			}
		}
	}
}

// listsEnd returns the last token that can hold an initializer for a declaration that names a type at a token.
func listsEnd(t token) int {
	end := t.DeclarationEnd(t.i)
	if t.Word(end) == "}" && t.Partner(end) > t.i && t.BlockAt(t.Partner(end)) == cxxlex.Class {
		return t.i
	}
	// "T a = {...}, b = {...};" goes on after the first list.
	for t.Word(end) == "}" && t.Word(t.Next(end)) == "," {
		next := t.DeclarationEnd(t.Next(end))
		if next <= end {
			break
		}
		end = next
	}
	return end
}

// isPositional reports whether braces hold a list with a value that has no designator, other than the "{0}" that zeroes anything.
func isPositional(open token, items []token) bool {
	isValue := func(item token) bool { return !item.Is(item.i, ".", "[") }
	isList := open.BlockAt(open.i) != cxxlex.Class && !slices.ContainsFunc(open.Tokens[open.i:open.End(open.i)], func(t cxxlex.Token) bool {
		return t.Text == ";"
	})
	return isList && slices.ContainsFunc(items, isValue) && (len(items) > 1 || items[0].word() != "0")
}

// holdingClass returns the name of the class of which a token gives a field's type, or "".
func holdingClass(t token) string {
	open := t.Parent(t.i)
	if t.Word(open) != "{" || t.BlockAt(open) != cxxlex.Class || !cxxlex.IsName(t.after()) || t.Word(t.i+2) == "(" {
		return ""
	}
	head := t.Head(open)
	if colon := slices.Index(head, ":"); colon >= 0 {
		head = head[:colon]
	}
	if name := head[len(head)-1]; cxxlex.IsName(name) {
		return name
	}
	if alias := t.Word(t.Next(t.End(open))); slices.Contains(head, "typedef") && cxxlex.IsName(alias) {
		return alias
	}
	return ""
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
