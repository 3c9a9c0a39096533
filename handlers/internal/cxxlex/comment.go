package cxxlex

import (
	"slices"
	"strings"
)

// DocComment returns the comment of the declaration on the line that starts at
// lineStart, without its markers: a trailing ///< one, or else the one above.
func DocComment(text string, lineStart int) string {
	own, _, _ := strings.Cut(text[lineStart:], "\n")
	if _, trailing, ok := strings.Cut(own, "///<"); ok {
		return strings.TrimSpace(trailing)
	}
	var lines []string
	inBlock := false
	for above := text[:lineStart]; above != ""; {
		start := strings.LastIndexByte(above[:len(above)-1], '\n') + 1
		line := strings.TrimSpace(above[start:])
		above = above[:start]
		switch {
		case inBlock, strings.HasSuffix(line, "*/"):
			opener := strings.Index(line, "/*")
			if opener > 0 {
				above = "" // it belongs to the code before it
				continue
			}
			inBlock = opener < 0
		case strings.HasPrefix(line, "//"):
		case lines == nil && isHead(line):
			continue
		default:
			above = ""
			continue
		}
		lines = append(lines, strings.TrimSpace(strings.TrimLeft(strings.TrimSuffix(line, "*/"), "/*!")))
	}
	slices.Reverse(lines)
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// isHead reports whether a line is the start of the declaration below it, such
// as a template's parameters, an attribute or a return type.
func isHead(line string) bool {
	return line != "" && line[0] != '#' && !strings.Contains(line, "//") && !strings.ContainsAny(line[len(line)-1:], ";{}:,\\)")
}
