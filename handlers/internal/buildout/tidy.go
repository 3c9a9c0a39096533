package buildout

import (
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	// The folders of an absolute path. Its first character may not follow a
	// word, which leaves relative paths and URLs alone.
	hostFolders = lazy.Regexp(`((?:^|[\s"'` + "`" + `(\[<=,;:])(?:-[A-Za-z]+)?)(?:(?:/[\w.+@~\pL-]+)+/|[A-Za-z]:[\\/](?:[^\\/:"'<>|\n]+[\\/])*)`)
	withClause  = lazy.Regexp(`'([^']+) \[with ([^']+)\]'`)
	identifier  = lazy.Regexp(`\w+`)
	stdTemplate = lazy.Regexp(`\b(?:basic_\w*(?:string|string_view|stream)|vector|deque|(?:forward_)?list|(?:unordered_)?(?:multi)?(?:map|set)|unique_ptr)<`)
	stdDefault  = lazy.Regexp(`^(?:std::)?(?:allocator|char_traits|default_delete|less|hash|equal_to)<`)
	stdAlias    = lazy.Regexp(`\bbasic_(\w*(?:string|string_view|stream))<char>(?: (>))?`)
	sameAlias   = lazy.Regexp(`'([^']+)' [{(]aka '([^']+)'[})]`)
)

func (p *Parser) tidy(text string, maxBytes int) string {
	return Readable(text, p.opts.Scrub, maxBytes)
}

// Readable makes a tool's text fit to show: valid, short and without host paths.
// scrub removes the workspace prefix.
func Readable(text string, scrub func(string) string, maxBytes int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "‘", "'"), "’", "'")
	if strings.ContainsAny(text, `/\`) {
		text = hostFolders.Get().ReplaceAllString(scrub(text), "$1.../")
	}
	if containsAny(text, "<", "std::") {
		text = shortenTypes(text)
	}
	return cutMiddle(strings.TrimSpace(text), maxBytes)
}

// shortenTypes spells standard types as their users do.
func shortenTypes(text string) string {
	for _, inline := range []string{"std::__cxx11::", "std::__1::", "std::__ndk1::"} {
		text = strings.ReplaceAll(text, inline, "std::")
	}
	text = withClause.Get().ReplaceAllStringFunc(text, substituteArguments)
	text = stdAlias.Get().ReplaceAllString(dropDefaultArguments(text), "$1$2")
	return sameAlias.Get().ReplaceAllStringFunc(text, func(both string) string {
		names := sameAlias.Get().FindStringSubmatch(both)
		if strings.ReplaceAll(names[1], "std::", "") == strings.ReplaceAll(names[2], "std::", "") {
			return "'" + names[1] + "'"
		}
		return both
	})
}

// substituteArguments turns GCC's 'f(_Tp) [with _Tp = int]' into 'f(int)' for
// the standard library, whose parameter names mean nothing to its user.
func substituteArguments(quoted string) string {
	match := withClause.Get().FindStringSubmatch(quoted)
	if !strings.HasPrefix(match[2], "_") {
		return quoted
	}
	values := map[string]string{}
	for binding := range strings.SplitSeq(match[2], "; ") {
		if name, value, ok := strings.Cut(binding, " = "); ok {
			values[name] = value
		}
	}
	grown := 0
	return "'" + identifier.Get().ReplaceAllStringFunc(match[1], func(name string) string {
		if value, ok := values[name]; ok && grown < limit.BuildLine {
			grown += len(value)
			return value
		}
		return name
	}) + "'"
}

// dropDefaultArguments removes the allocators, traits and comparators that end
// the arguments of standard templates.
func dropDefaultArguments(text string) string {
	var short strings.Builder
	for {
		name := stdTemplate.Get().FindStringIndex(text)
		if name == nil {
			return short.String() + text
		}
		short.WriteString(text[:name[1]])
		text = text[name[1]:]
		arguments, end := splitArguments(text)
		for len(arguments) > 1 && stdDefault.Get().MatchString(arguments[len(arguments)-1]) {
			arguments = arguments[:len(arguments)-1]
		}
		short.WriteString(dropDefaultArguments(strings.Join(arguments, ", ")))
		text = text[end:]
	}
}

// splitArguments reads template arguments up to their closing bracket, and
// returns its offset. It returns nothing when there is none.
func splitArguments(text string) (arguments []string, end int) {
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<' || c == '(':
			depth++
		case depth > 0 && (c == '>' || c == ')'):
			depth--
		case depth == 0 && (c == ',' || c == '>'):
			arguments = append(arguments, strings.TrimSpace(text[start:i]))
			if start = i + 1; c == '>' {
				return arguments, i
			}
		}
	}
	return nil, 0
}

// cutMiddle cuts the middle out of text that is too long, since a compiler often
// gives its verdict last.
func cutMiddle(text string, maxBytes int) string {
	const gap = " ... "
	if len(text) <= maxBytes {
		return text
	}
	room := maxBytes - len(gap)
	if room <= 0 {
		return ""
	}
	head, tail := room*2/3, len(text)-room/3
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + gap + text[tail:]
}
