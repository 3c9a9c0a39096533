// Package printed has what the readers of programs' output have in common.
package printed

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// Plain returns a line as valid UTF-8, without its terminal escapes.
func Plain(line []byte) string { return strings.ToValidUTF8(string(WithoutEscapes(line)), "\uFFFD") }

// WithoutEscapes removes colour codes and the hyperlinks that GCC puts on option names.
func WithoutEscapes(line []byte) []byte {
	const escape = 0x1b
	if bytes.IndexByte(line, escape) < 0 {
		return line
	}
	plain := make([]byte, 0, len(line))
	for i := 0; i < len(line); i++ {
		if line[i] != escape {
			plain = append(plain, line[i])
			continue
		}
		if i++; i == len(line) {
			break
		}
		switch line[i] {
		case '[': // ends with a letter
			for i++; i < len(line) && line[i] < '@'; i++ {
			}
		case ']': // ends with BEL or ESC \
			for i++; i < len(line) && line[i] != '\a' && line[i] != escape; i++ {
			}
			if i < len(line) && line[i] == escape {
				i++
			}
		}
	}
	return plain
}

// Number is zero for anything but a count of a sensible size.
func Number(s string) int {
	n, err := strconv.ParseUint(s, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
