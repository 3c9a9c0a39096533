package compdb

import (
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A macro is one definition.
type macro struct {
	// definition is all that follows "#define". It is parsed when the macro is first used.
	definition string
	// uncertain is set if it may be undefined, or defined otherwise.
	uncertain bool

	parsed, takesArguments bool
	parameters, body       []string
}

type macros map[string]*macro

var twoCharacterOperators = []string{"::", "##", "&&", "||", "<<", ">>", "<=", ">=", "==", "!="}

// tokensOf splits text into words, literals and operators.
func tokensOf(text string) (tokens []string) {
	end := -1
	for t := range cxxlex.Tokens(text) {
		last := len(tokens) - 1
		if t.Offset == end && len(t.Text) == 1 && slices.Contains(twoCharacterOperators, tokens[last]+t.Text) {
			tokens[last] += t.Text
		} else {
			tokens = append(tokens, t.Text)
		}
		end = t.Offset + len(t.Text)
	}
	return tokens
}

func (m *macro) parse() *macro {
	if m.parsed {
		return m
	}
	m.parsed = true
	rest := m.definition[len(cxxlex.WordAt(m.definition, 0)):]
	if list, ok := strings.CutPrefix(rest, "("); ok {
		list, rest, _ = strings.Cut(list, ")")
		m.takesArguments = true
		for _, t := range tokensOf(list) {
			if t == "..." {
				m.parameters = append(m.parameters, "__VA_ARGS__")
			} else if t != "," {
				m.parameters = append(m.parameters, t)
			}
		}
	}
	m.body = tokensOf(rest)
	return m
}

// maxExpansion bounds the tokens that expanding one line may produce.
const maxExpansion = 20_000

// An expander replaces macros in one line.
type expander struct {
	macros macros
	// inCondition leaves alone the operands of "defined" and "__has_include".
	inCondition bool
	// uncertain is set once the result depends on an uncertain macro.
	uncertain bool
	spent     int
}

// expand does not expand the macros in active, which are being expanded already.
func (e *expander) expand(tokens, active []string) (out []string) {
	for len(tokens) > 0 {
		name := tokens[0]
		tokens = tokens[1:]
		if e.spent++; e.spent > maxExpansion {
			e.uncertain = true
			return out
		}
		if e.inCondition && (name == "defined" || strings.HasPrefix(name, "__has_include")) && len(tokens) > 0 {
			n := 1
			if _, rest, ok := splitArguments(tokens); ok {
				n = len(tokens) - len(rest)
			}
			out, tokens = append(append(out, name), tokens[:n]...), tokens[n:]
			continue
		}
		m := e.macros[name]
		if m == nil || slices.Contains(active, name) {
			out = append(out, name)
			continue
		}
		body := m.parse().body
		if m.takesArguments {
			arguments, rest, ok := splitArguments(tokens)
			if !ok {
				out = append(out, name)
				continue
			}
			body, tokens = e.substitute(m, arguments, active), rest
		}
		e.uncertain = e.uncertain || m.uncertain
		result := e.expand(body, append(slices.Clip(active), name))
		// The last word may name a macro whose arguments follow in the line.
		last := len(result) - 1
		if last >= 0 && len(tokens) > 0 && tokens[0] == "(" && result[last] != name && e.macros[result[last]] != nil {
			result, tokens = result[:last], append([]string{result[last]}, tokens...)
		}
		out = append(out, result...)
	}
	return out
}

// splitArguments takes a list in parentheses from the start of tokens.
func splitArguments(tokens []string) (arguments [][]string, rest []string, ok bool) {
	if len(tokens) == 0 || tokens[0] != "(" {
		return nil, tokens, false
	}
	depth, start := 0, 1
	for i, t := range tokens {
		switch {
		case t == "(":
			depth++
		case t == "," && depth == 1:
			arguments, start = append(arguments, tokens[start:i]), i+1
		case t == ")":
			if depth--; depth == 0 {
				return append(arguments, tokens[start:i]), tokens[i+1:], true
			}
		}
	}
	return nil, tokens, false
}

// substitute puts arguments into a macro's body, and applies "#" and "##".
func (e *expander) substitute(m *macro, arguments [][]string, active []string) (out []string) {
	argument := func(t string) (tokens []string, isParameter bool) {
		i := slices.Index(m.parameters, t)
		if i < 0 {
			return []string{t}, false
		}
		for j := i; j < len(arguments) && (j == i || t == "__VA_ARGS__"); j++ {
			if j > i {
				tokens = append(tokens, ",")
			}
			tokens = append(tokens, arguments[j]...)
		}
		return tokens, true
	}
	for i := 0; i < len(m.body); i++ {
		t, next := m.body[i], ""
		if i+1 < len(m.body) {
			next = m.body[i+1]
		}
		switch tokens, isParameter := argument(t); {
		case t == "#" && next != "":
			operand, _ := argument(next)
			out, i = append(out, strconv.Quote(strings.Join(operand, ""))), i+1
		case t == "##" && next != "":
			operand, _ := argument(next)
			if last := len(out) - 1; last >= 0 && len(operand) > 0 {
				out[last], operand = out[last]+operand[0], operand[1:]
				e.spent += len(out[last])
			}
			out, i = append(out, operand...), i+1
		case isParameter && next != "##":
			out = append(out, e.expand(tokens, active)...)
		default:
			out = append(out, tokens...)
		}
	}
	return out
}

// platformMacros are predefined for the targets whose triple has one of the words.
var platformMacros = []struct{ words, names string }{
	{"linux", "__linux__ __linux __gnu_linux__"},
	{"linux bsd", "__unix__ __unix"},
	{"windows mingw", "_WIN32 _WIN64"},
	{"mingw", "__MINGW32__ __MINGW64__"},
	{"darwin apple", "__APPLE__ __MACH__"},
	{"android", "__ANDROID__"},
	{"freebsd", "__FreeBSD__"},
	{"netbsd", "__NetBSD__"},
	{"openbsd", "__OpenBSD__"},
	{"cygwin", "__CYGWIN__"},
	{"emscripten", "__EMSCRIPTEN__"},
	{"x86_64", "__x86_64__ __amd64__"},
	{"aarch64 arm64", "__aarch64__"},
}

// predefined returns the macros with which a unit starts, and those of the
// compilers' own that it is known to lack.
func (f *flagSet) predefined() (defined macros, absent map[string]bool) {
	defined, absent = macros{}, map[string]bool{}
	set := func(holds bool, names, value string) {
		for name := range strings.FieldsSeq(names) {
			if absent[name] = !holds; holds {
				defined[name] = &macro{definition: name + " " + value}
			}
		}
	}
	triple := f.triple()
	for _, platform := range platformMacros {
		inTriple := func(word string) bool { return strings.Contains(triple, word) }
		set(slices.ContainsFunc(strings.Fields(platform.words), inTriple), platform.names, "1")
	}
	// A value that is not known is given as a name that is not known.
	const unknown = "__unknown"
	c := f.compiler
	set(!f.isC(), "__cplusplus", unknown)
	set(f.msvc, "_MSC_VER", unknown)
	set(!f.msvc, "__GNUC__", unknown)
	set(c.family == clangFamily, "__clang__", "1")
	set(strings.HasPrefix(f.language, langObjC), "__OBJC__", "1")
	set(f.language == langCUDA, "__CUDACC__", "1")
	for _, o := range f.options {
		name := cxxlex.WordAt(o.value, 0)
		if o.name == "-U" {
			set(false, name, "")
			delete(defined, name)
		} else if head, value, hasValue := strings.Cut(o.value, "="); o.name == "-D" {
			if !hasValue {
				value = "1"
			}
			defined[name] = &macro{definition: head + " " + value}
		}
	}
	return defined, absent
}
