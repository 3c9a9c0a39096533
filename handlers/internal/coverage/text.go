package coverage

import (
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// A text is a file's tokens and their lines. It shows the code of which gcov and llvm-cov say nothing.
type text struct {
	*cxxlex.Source
	// starts has the offset of each line.
	starts []int
}

func newText(content string) *text {
	t := &text{Source: cxxlex.Lex(content)}
	offset := 0
	for line := range strings.Lines(content) {
		t.starts, offset = append(t.starts, offset), offset+len(line)
	}
	return t
}

func (t *text) lines() int { return len(t.starts) }

func (t *text) lineOf(token int) int {
	line, _ := slices.BinarySearch(t.starts, t.Tokens[token].Offset+1)
	return line
}

// firstWord returns the first token on a line that is more than a brace, a semicolon or an else, or -1.
func (t *text) firstWord(line int) int {
	if line > t.lines() {
		return -1
	}
	for i := t.From(t.starts[line-1]); i < len(t.Tokens) && t.lineOf(i) == line; i++ {
		if t.isWord(i) {
			return i
		}
	}
	return -1
}

func (t *text) isWord(i int) bool { return !t.InDirective(i) && !t.Is(i, "{", "}", ";", "else") }

func (t *text) hasWords(line int) bool { return t.firstWord(line) >= 0 }

// statementAt returns the lines of the statement on a line that has words.
func (t *text) statementAt(line int) Span {
	i := t.firstWord(line)
	return Span{t.lineOf(t.StatementStart(i)), t.lineOf(t.StatementEnd(i))}
}

// uncompiled returns the sorted lines of the functions, lambdas, and branches of #if or if constexpr,
// that do something and in which no line is measured.
func (t *text) uncompiled(measured map[int]uint64) []int {
	sorted, found := slices.Sorted(maps.Keys(measured)), map[int]bool{}
	isMeasured := func(first, last int) bool {
		i, _ := slices.BinarySearch(sorted, first)
		return i < len(sorted) && sorted[i] <= last
	}
	// add takes the tokens between two others.
	add := func(open, end int) {
		for i := open + 1; i < end; i++ {
			if _, has := measured[t.lineOf(i)]; !has && t.isWord(i) {
				found[t.lineOf(i)] = true
			}
		}
	}
	functionEnd := -1
	for i := 0; i < len(t.Tokens); i++ {
		inFunction := i < functionEnd
		switch {
		case inFunction && t.Tokens[i].Index == 0 && t.Is(i+1, "if", "ifdef", "ifndef", "elif", "else"):
			if _, end := t.Branch(i + 1); end < functionEnd && !isMeasured(t.lineOf(i), t.lineOf(end)) && t.acts(i, end) {
				add(i, end)
			}
		case t.Word(i) != "{" || t.InDirective(i):
		case inFunction:
			end := t.End(i)
			if t.mayBeDiscarded(i) && !isMeasured(t.lineOf(i)+1, t.lineOf(end)-1) && t.acts(i, end) &&
				t.lineOf(end) > t.lineOf(i)+1 {
				add(i, end)
			}
		case t.BlockAt(i) == cxxlex.Code:
			functionEnd = t.End(i)
			// GCC counts a function at its name, and Clang at its brace.
			if !isMeasured(t.lineOf(t.nameOf(i)), t.lineOf(functionEnd)) && t.isFunction(i) {
				add(i, functionEnd)
				i = functionEnd
			}
		case t.Is(t.Previous(i), "="):
			i = t.End(i) // A table may be long, and has no functions.
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// nameOf returns the name of the function whose body a brace opens, or else the start of its head.
// A word in capitals before the name may be a macro that defines other functions.
func (t *text) nameOf(open int) int {
	name := t.StatementStart(open)
	for i := name; i >= 0 && i < open && t.Word(i) != ":"; i = t.Next(max(i, t.Partner(i))) {
		if word := t.Word(t.Previous(i)); t.Word(i) == "(" && cxxlex.IsName(word) && word != strings.ToUpper(word) {
			return t.Previous(i)
		}
	}
	return name
}

// isFunction reports whether a brace opens the body of a function that could run.
func (t *text) isFunction(open int) bool {
	before, head := t.Previous(open), t.Head(open)
	if t.Word(before) == ")" {
		before = t.Previous(t.Partner(before))
	}
	isRequirement := t.Word(before) == "requires" && t.Is(t.Previous(before), "requires", "=", "(", "&", "|")
	if isRequirement || slices.Contains(head, "consteval") || slices.Contains(head, "concept") {
		return false
	}
	// An initializer has no statement.
	for i := open; i < t.End(open); i++ {
		if t.Word(i) == ";" {
			return true
		}
	}
	return false
}

// mayBeDiscarded reports whether a brace in a function opens a lambda, or a branch of an if constexpr.
func (t *text) mayBeDiscarded(open int) bool {
	before := t.Previous(open)
	for t.Is(before, "mutable", "noexcept") {
		before = t.Previous(before)
	}
	switch t.Word(before) {
	case ")":
		return t.Is(t.Previous(t.Partner(before)), "constexpr", "]")
	case "else":
		end := t.Previous(before)
		if t.Word(end) != "}" {
			return false
		}
		condition := t.Previous(t.Partner(end))
		return t.Word(condition) == ")" && t.Is(t.Previous(t.Partner(condition)), "constexpr")
	}
	return false
}

// acts reports whether the tokens between two others do more than declare variables or mark them as unused.
func (t *text) acts(open, end int) bool {
	for i := open + 1; i < end; i++ {
		switch {
		case t.InDirective(i):
		case t.Is(i, "static", "static_assert", "constexpr", "typedef", "using", "assert", "extern"):
			i = max(i, t.StatementEnd(i))
			if t.Word(i) == "{" {
				i = t.End(i)
			}
		case t.Is(i, "return", "throw", "goto", "="):
			return true
		case t.Word(i) == "(" && t.Word(i+1) != "void":
			// A macro may expand to nothing, and is in capitals as a rule.
			if name := t.Word(t.Previous(i)); name != strings.ToUpper(name) {
				return true
			}
		}
	}
	return false
}
