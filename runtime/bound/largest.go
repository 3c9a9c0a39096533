package bound

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// shortText is the length up to which a text is never cut, so that ids, hashes
// and most paths stay whole.
const shortText = 96

// cutLargest is the last resort. It shortens the largest list or text that can
// be shortened, and reports whether there was one.
func (f *fitter) cutLargest(hint string) bool {
	body, field, count := shorten(f.body, nil, f.excess())
	if count > 0 {
		f.body = body
		f.record(field, count, hint)
	}
	return count > 0
}

// shorten frees up to excess bytes at one place in value. It returns the
// place's name, with "_bytes" added for a text, and how much was dropped there.
func shorten(value []byte, path []string, excess int) (shorter []byte, field string, count int) {
	field = strings.Join(path, ".")
	switch value[0] {
	case '"':
		text := unquote(value)
		if len(text) <= shortText {
			return value, "", 0
		}
		end := len(text)
		for freed := 0; freed < excess && end > shortText; {
			_, width := utf8.DecodeLastRuneInString(text[:end])
			freed += Size(text[end-width : end])
			end -= width
		}
		return quote(text[:end]), field + "_bytes", len(text) - end
	case '[', '{':
		parts := split(value)
		if !parts.object && len(parts.values) > 1 {
			c := cut{Rule: Rule{Keep: 1}, excess: excess}
			return c.at(value, nil), field, c.dropped
		}
		for _, i := range largestFirst(parts.values) {
			inner := path
			if parts.object {
				inner = append(slices.Clip(path), parts.names[i])
			}
			if parts.values[i], field, count = shorten(parts.values[i], inner, excess); count > 0 {
				return parts.join(), field, count
			}
		}
	}
	return value, "", 0
}

func largestFirst(values [][]byte) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(values[b]), len(values[a])) })
	return order
}

// Text returns text cut to at most size bytes, at a character boundary, with
// "…" in place of what is missing.
func Text(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return Start(text, max(size-len("…"), 0))
}

// Start is Text for a limit that does not count the "…".
func Start(text string, size int) string {
	if len(text) <= size {
		return text
	}
	end := size
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// WholeCharacters drops a last character that is not complete.
func WholeCharacters(data []byte) []byte {
	for at := max(len(data)-utf8.UTFMax+1, 0); at < len(data); at++ {
		if !utf8.FullRune(data[at:]) {
			return data[:at]
		}
	}
	return data
}
