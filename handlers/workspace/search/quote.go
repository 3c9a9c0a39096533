package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// quote is a line as a location quotes it, but starts shortly before the match
// at the offsets start and end if that would be cut off.
func quote(line []byte, start, end int) string {
	const lead = limit.LocationText / 4
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	from := start - lead
	if end-indent <= limit.LocationText || from <= indent {
		return place.Excerpt(string(line))
	}
	for !utf8.RuneStart(line[from]) {
		from++
	}
	return "…" + place.Excerpt(string(line[from:]))
}

// contextLine keeps a line's indentation, and cuts it if long.
func contextLine(line []byte) string {
	text := place.Excerpt(string(line))
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	return strings.TrimRight(string(line[:min(indent, limit.LocationText)])+text, " \t")
}

// firstLines returns up to n lines from the start of text.
func firstLines(text []byte, n int) (lines []string) {
	for line := range bytes.Lines(text) {
		if len(lines) == n {
			break
		}
		lines = append(lines, contextLine(line))
	}
	return lines
}

// lastLines returns the last n lines of earlier followed by text, which is whole lines.
func lastLines(earlier []string, text []byte, n int) (lines []string) {
	for len(text) > 0 && len(lines) < n {
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		lines, text = append(lines, contextLine(text[start:])), text[:start]
	}
	slices.Reverse(lines)
	return slices.Concat(earlier[max(0, len(earlier)+len(lines)-n):], lines)
}
