package clangd

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// declarationAround returns the offsets at which the declaration around an offset starts, at which its body starts,
// and at which it ends. It goes by the tokens alone, for code of which clangd says nothing.
func declarationAround(doc *session.Document, offset int) (start, body, end int) {
	source := cxxlex.Lex(doc.Text)
	name := source.At(offset)
	if name < 0 {
		return offset, offset, offset
	}
	startOf := func(i int) int { return source.Tokens[i].Offset }
	endOf := func(i int) int { return startOf(i) + len(source.Word(i)) }
	// A macro that makes whole declarations needs no ";", so its line's end has to stand for one.
	endsMacro := func(i int) bool {
		next := source.Next(i)
		return source.Word(i) == ")" && cxxlex.IsIdentifier(source.Word(next)) && doc.LineOf(startOf(next)) > doc.LineOf(startOf(i))
	}
	start = startOf(source.StatementStart(name))
	if before := source.Previous(source.From(doc.LineStart(doc.LineOf(offset)))); before >= 0 && endsMacro(before) {
		start = max(start, startOf(source.Next(before)))
	}
	if closer := source.Partner(source.Next(name)); closer > name && endsMacro(closer) {
		return start, endOf(closer), endOf(closer)
	}
	return start, max(start, startOf(source.StatementEnd(name))), endOf(source.DeclarationEnd(name))
}

// declarationHead returns the text of the declaration around an offset, without its body, on one line.
func declarationHead(doc *session.Document, offset int) string {
	start, body, _ := declarationAround(doc, offset)
	return strings.Join(strings.Fields(doc.Text[start:body]), " ")
}
