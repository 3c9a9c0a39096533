package session

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// placeAround returns the place of a position in the text that was put around a fragment. That text is
// lines of the files that include the fragment, so the line is looked for there, outwards from each #include.
func (q *Query) placeAround(doc *Document, p lsp.Position) (nav.Place, bool) {
	// passed holds the lines from the fragment to the position.
	passed, step := strings.Split(doc.command.Tail, "\n"), 1
	distance := p.Line - strings.Count(doc.Text, "\n")
	if p.Line < 0 {
		passed, step, distance = strings.Split(strings.TrimSuffix(doc.command.Lead, "\n"), "\n"), -1, -p.Line
		slices.Reverse(passed)
	}
	if distance < 1 || distance > len(passed) {
		return nav.Place{}, false
	}
	wanted := strings.TrimSuffix(passed[distance-1], "\r")
	// The same line may come several times.
	skip := 0
	for _, line := range passed[:distance-1] {
		if strings.TrimSuffix(line, "\r") == wanted {
			skip++
		}
	}
	for _, include := range doc.project.IncludeChain(doc.abs, doc.unit) {
		text, err := q.session.catalog.Text(include.Path)
		if err != nil {
			break
		}
		for number := include.Line + step; 0 < number && number <= text.Doc.LineCount(); number += step {
			// The outermost line may have been cut at either end.
			line := text.Doc.Line(number)
			if line != wanted && (distance < len(passed)-1 || !strings.Contains(line, wanted)) {
				continue
			}
			if skip--; skip < 0 {
				column := textpos.UTF16.Count(line[:strings.Index(line, wanted)]) + p.Character + 1
				offset, err := text.Doc.Offset(number, column, textpos.UTF16)
				return nav.Place{Path: include.Path, Offset: offset}, err == nil
			}
		}
	}
	return nav.Place{}, false
}
