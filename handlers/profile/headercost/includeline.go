package headercost

import (
	"path"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// IncludeLine returns the line of a file's text that includes a header, or 0 if none names it, as with
// a macro or -include. Of several with its base name, it is the one that spells most of the header's path.
func IncludeLine(text, header string) (line int) {
	text, header = strings.TrimPrefix(text, "\uFEFF"), filepath.ToSlash(header)
	best := 0
	for t := range cxxlex.Tokens(text) {
		if t.Index != 2 || t.Directive != "include" && t.Directive != "include_next" && t.Directive != "import" {
			continue
		}
		rest := text[t.Offset+1:]
		end := strings.IndexAny(rest, "\">\n")
		if end < 0 || t.Text[0] != '"' && t.Text[0] != '<' {
			continue
		}
		if shared := sharedParts(path.Clean(strings.ReplaceAll(rest[:end], `\`, "/")), header); shared > best {
			best, line = shared, 1+strings.Count(text[:t.Offset], "\n")
		}
	}
	return line
}

// sharedParts counts the names with which both paths end. A name that is used up counts for a half more.
func sharedParts(name, header string) (halves int) {
	for ; path.Base(name) == path.Base(header) && name != "." && name != "/"; halves += 2 {
		name, header = path.Dir(name), path.Dir(header)
	}
	if halves > 0 && (name == "." || path.Base(name) == "..") {
		halves++
	}
	return halves
}
