package forgeout

import (
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	magnitude = lazy.Regexp(`(\d) \[-?\d(?:\.\d+)?e\d+\]`)
	selector  = lazy.Regexp(`(custom error 0x|::)([0-9a-f]{8})(?:: |\()([0-9a-f]+)`)
)

// Redact applies redact to forge's text, having undone the two ways in which
// forge hides a number from it: the "[1.234e56]" after a number repeats its first
// digits, and data that it cannot decode is split after four bytes.
func Redact(text string, redact func(string) string) string {
	text = selector.Get().ReplaceAllStringFunc(magnitude.Get().ReplaceAllString(text, "$1"), func(split string) string {
		m := selector.Get().FindStringSubmatch(split)
		if whole := m[2] + m[3]; redact(whole) != whole {
			return strings.TrimSuffix(m[1], "0x") + redact(whole)
		}
		return split
	})
	return redact(text)
}
