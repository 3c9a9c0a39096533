package secretfile

import (
	"os"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	// The groups are the name, the value as a shell reads it, and the rest of the line.
	assignment = lazy.Regexp(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:[:?+]?=|:)[ \t]*` +
		`((?:'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\\.|\S)*)(.*)`)
	comment   = lazy.Regexp(`\s#.*`)
	nextPair  = lazy.Regexp(`\s(\w+)=["']?([^\s"']+)`)
	valuePart = lazy.Regexp(`'[^']*'|"(?:[^"\\]|\\(?s:.))*"|(?:\\.|[^'"])+`)
	escape    = lazy.Regexp(`\\.`)
)

// DotEnv returns the NAME=value entries of a .env file, with quotes, escapes and
// $NAME resolved. It passes over a malformed line, so that no later secret is missed.
// Shells, Make, Docker and the dotenv libraries read a value without quotes
// differently, so a name has an entry for each reading.
func DotEnv(text string, getenv func(name string) string) (entries []string) {
	earlier := map[string]string{}
	lookUp := func(name string) string {
		if value := getenv(name); value != "" {
			return value
		}
		return earlier[name]
	}
	for _, m := range assignment.Get().FindAllStringSubmatch(strings.TrimPrefix(text, "\uFEFF"), -1) {
		value := valuePart.Get().ReplaceAllStringFunc(m[2], func(part string) string {
			switch part[0] {
			case '\'':
				return part[1 : len(part)-1]
			case '"':
				part = part[1 : len(part)-1]
			}
			return expand(part, lookUp)
		})
		// Values that repeat each other could otherwise grow without bound.
		if len(value) <= len(text) {
			earlier[m[1]] = value
		}
		entries = append(entries, m[1]+"="+value)
		rest := comment.Get().ReplaceAllString(m[3], "")
		for _, other := range literalReadings(m[2] + rest) {
			if other != value {
				entries = append(entries, m[1]+"="+other)
			}
		}
		for _, pair := range nextPair.Get().FindAllStringSubmatch(rest, -1) {
			entries = append(entries, pair[1]+"="+pair[2])
		}
	}
	return entries
}

// literalReadings returns a value as it is written, and as far as a # in it. One
// that starts with a quote or a variable is meant to be resolved, and has none.
func literalReadings(written string) []string {
	if written = strings.TrimSpace(written); written == "" || strings.ContainsAny(written[:1], `'"$#`) {
		return nil
	}
	if start, _, cut := strings.Cut(written, "#"); cut {
		return []string{written, start}
	}
	return []string{written}
}

func expand(text string, lookUp func(string) string) string {
	var out strings.Builder
	from := 0
	for _, at := range escape.Get().FindAllStringIndex(text, -1) {
		escaped := text[at[0]+1 : at[1]]
		if escaped == "n" {
			escaped = "\n"
		}
		out.WriteString(os.Expand(text[from:at[0]], lookUp) + escaped)
		from = at[1]
	}
	return out.String() + os.Expand(text[from:], lookUp)
}
