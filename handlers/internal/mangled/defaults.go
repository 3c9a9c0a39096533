package mangled

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// container matches the end of a text that names a standard template whose later arguments have defaults.
var container = lazy.Regexp(
	`(^|[^\w:])std::(vector|deque|list|forward_list|unique_ptr|(unordered_)?(multi)?(map|set))$`)

// WithoutDefaults takes from a type's name the arguments that the standard containers have by default.
func WithoutDefaults(name string) string {
	var short strings.Builder
	for {
		before, rest, found := strings.Cut(name, "<")
		arguments, after, closed := splitArguments(rest)
		if !found || !closed {
			return short.String() + name
		}
		for i, argument := range arguments {
			arguments[i] = WithoutDefaults(strings.TrimSpace(argument))
		}
		if container.Get().MatchString(before) {
			arguments = trimDefaults(arguments, strings.HasSuffix(before, "map"))
		}
		short.WriteString(before + "<" + strings.Join(arguments, ", ") + ">")
		name = after
	}
}

// splitArguments reads what follows a "<", up to the ">" that closes it.
func splitArguments(text string) (arguments []string, after string, closed bool) {
	depth, start := 0, 0
	for i, c := range []byte(text) {
		switch {
		case depth == 0 && c == '>':
			return append(arguments, text[start:i]), text[i+1:], true
		case depth == 0 && c == ',':
			arguments, start = append(arguments, text[start:i]), i+1
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		}
	}
	return nil, "", false
}

func trimDefaults(arguments []string, isMap bool) []string {
	needed := 1
	if isMap {
		needed = 2
	}
	for len(arguments) > needed {
		last := arguments[len(arguments)-1]
		template, _ := strings.CutSuffix(last, "<"+arguments[0]+">")
		if !strings.HasPrefix(last, "std::allocator<") &&
			!slices.Contains([]string{"std::less", "std::hash", "std::equal_to", "std::default_delete"}, template) {
			break
		}
		arguments = arguments[:len(arguments)-1]
	}
	return arguments
}
