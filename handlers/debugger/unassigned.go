package debugger

import (
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// A passage is the source of a frame, and the line that the program has come to in it. From these alone it finds the
// locals that have no initializer, and that no statement can have assigned yet. In doubt it finds none.
type passage struct {
	*cxxlex.Source
	document *textpos.Document
	// first and last are the tokens at the ends of the frame's line.
	first, last int
	// entering means that none of the line has run, and stored that its assignment may have.
	entering, stored bool
	// isFunction tells a call from a macro, which can assign a local without naming it.
	isFunction func(name string) bool
}

func newPassage(document *textpos.Document, line int) *passage {
	p := &passage{Source: cxxlex.Lex(document.Text), document: document}
	p.first, p.last = p.tokensOf(line)
	return p
}

func (p *passage) tokensOf(line int) (first, last int) {
	start := p.document.LineStart(line)
	return p.From(start), p.From(start+len(p.document.Line(line))) - 1
}

// isUnassigned answers for a local that no constructor sets. A scalar is a number, an enum or a pointer.
func (p *passage) isUnassigned(name string, line int, isScalar bool) bool {
	declarator := p.bareDeclarator(name, line)
	if declarator < 0 || p.first > p.last || declarator > p.last {
		return false
	}
	scopeEnd := p.End(p.Parent(declarator))
	if scopeEnd < p.first {
		return false
	}
	end, repeats := p.reach(declarator, scopeEnd)
	for i := declarator + 1; i <= end; i++ {
		switch {
		case p.Tokens[i].Directive == "include", !p.InDirective(i) && p.mayHideCode(i):
			return false
		case p.Word(i) != name || p.InDirective(i) || p.IsMemberAccess(i):
			// This is not the variable.
		case isScalar && (p.Is(p.Previous(i), "*", "return") && !p.Is(p.Next(i), "=") || p.Is(p.Next(i), "->")):
			// This only reads it.
		case isScalar && p.Is(p.Previous(i), "*") && p.Is(p.Previous(p.Previous(i)), ";", "{", "}"):
			// This writes through it.
		case i == p.first && !repeats && !p.stored && p.isAssignment():
			// The assignment is the last thing that the line does.
		default:
			return false
		}
	}
	return !p.isInMacro(name)
}

// isInMacro reports whether a macro of this file may stand for a variable.
func (p *passage) isInMacro(name string) bool {
	for i, t := range p.Tokens {
		if t.Directive == "define" && t.Text == name {
			if m, _ := p.MacroAround(i); !slices.Contains(m.Parameters, name) {
				return true
			}
		}
	}
	return false
}

// bareDeclarator returns the token that declares a name on a line, or -1 unless it has no initializer.
func (p *passage) bareDeclarator(name string, line int) int {
	i, last := p.tokensOf(line)
	for i <= last && p.Word(i) != name {
		i++
	}
	if i > last || p.Word(p.Parent(i)) != "{" {
		return -1
	}
	before, after := p.Previous(i), p.Next(i)
	for p.Word(after) == "[" {
		after = p.Next(p.End(after))
	}
	lasts := slices.ContainsFunc(p.Head(i), func(word string) bool {
		return slices.Contains([]string{"static", "extern", "thread_local", "_Thread_local", "__thread"}, word)
	})
	followsType := p.Is(before, "*", ",") || cxxlex.IsIdentifier(p.Word(before)) || p.endsClass(before)
	if lasts || !followsType || !p.Is(after, ";", ",") {
		return -1
	}
	return i
}

func (p *passage) endsClass(i int) bool {
	return p.Is(i, "}") && p.Partner(i) >= 0 && p.BlockAt(p.Partner(i)) == cxxlex.Class
}

// isAssignment reports whether the frame's line is one assignment to a name, and no more.
func (p *passage) isAssignment() bool {
	for i := p.first; i < p.last; i++ {
		if p.Is(i, ",", ";") && p.Parent(i) == p.Parent(p.first) {
			return false
		}
	}
	return p.Is(p.Next(p.first), "=") && p.Is(p.last, ";") && p.StatementStart(p.first) == p.first
}

// reach returns the last token that may have run since a declaration, and whether the frame's line may have repeated.
func (p *passage) reach(declarator, scopeEnd int) (end int, repeats bool) {
	end = p.StatementEnd(p.last)
	for i := declarator; i >= 0 && i <= end; i = p.Next(i) {
		isLabel := cxxlex.IsName(p.Word(i)) && p.Is(p.Next(i), ":") && !p.Is(p.Previous(i), "case", "?", "::")
		if isLabel || p.Is(i, "setjmp", "sigsetjmp") {
			return scopeEnd, true
		}
		if !p.Is(i, "for", "while", "do") {
			continue
		}
		body := p.Next(i)
		if p.Word(body) == "(" {
			body = p.Next(p.End(body))
		}
		loopEnd := p.DeclarationEnd(i)
		switch {
		case p.Is(body, "if", "try", "do"), p.Word(i) == "do" && p.Word(body) != "{":
			return scopeEnd, true // Where this body ends takes a parser to tell.
		case p.Word(i) == "do":
			loopEnd = p.StatementEnd(p.Next(loopEnd))
		}
		if loopEnd >= p.first {
			end, repeats = max(end, loopEnd), true
		}
	}
	startsStatement := p.StatementStart(p.first) == p.first && p.Is(p.last, ";", "{", "}")
	if p.entering && !repeats && startsStatement {
		return p.first - 1, false
	}
	return end, repeats
}

// mayHideCode reports whether a token opens a lambda, or may be a macro that is a call or a statement.
func (p *passage) mayHideCode(i int) bool {
	word, before := p.Word(i), p.Previous(i)
	switch {
	case word == "[":
		return !cxxlex.IsName(p.Word(before)) && !p.Is(before, "]", ")")
	case !cxxlex.IsName(word) || p.IsQualified(i) || p.endsClass(before):
		return false
	case p.Is(p.Next(i), "("):
		return word != "assert" && !p.isFunction(word)
	}
	startsStatement := p.Is(before, ";", "{", "}", ")", ":", "else", "do") && p.Word(p.Parent(i)) == "{"
	after := p.Word(p.Next(i))
	return startsStatement && (after == ";" || after == "{" || cxxlex.IsIdentifier(after) && p.isLineEnd(i))
}

func (p *passage) isLineEnd(i int) bool {
	return p.document.LineOf(p.Tokens[i].Offset) != p.document.LineOf(p.Tokens[p.Next(i)].Offset)
}
