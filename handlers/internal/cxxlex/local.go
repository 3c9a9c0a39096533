package cxxlex

import "strings"

const keywords = " alignas alignof and asm auto bool break case catch char char8_t char16_t char32_t class co_await" +
	" co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete" +
	" do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable" +
	" namespace new noexcept not nullptr operator or private protected public register reinterpret_cast requires" +
	" return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true" +
	" try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor "

// typeKeywords are those that can be part of a local variable's type.
const typeKeywords = " auto bool char char8_t char16_t char32_t class const constexpr double enum float int long" +
	" register short signed static struct thread_local typename union unsigned void volatile wchar_t "

// IsKeyword reports whether C++ reserves a word.
func IsKeyword(word string) bool { return strings.Contains(keywords, " "+word+" ") }

// IsName reports whether a word is an identifier and no keyword.
func IsName(word string) bool { return IsIdentifier(word) && !IsKeyword(word) }

// IsMemberAccess reports whether a token follows "." or "->".
func (s *Source) IsMemberAccess(i int) bool {
	before := s.Previous(i)
	if s.Is(before, "template", "~") {
		before = s.Previous(before)
	}
	if s.Word(before) != "->" {
		return s.Word(before) == "."
	}
	// The arrow may come before a return type, which a body or the end of a declaration follows.
	after := s.Next(i)
	mayBeType := s.Is(s.Previous(before), ")", "const", "noexcept", "&", "mutable", "}")
	return !mayBeType || s.Function(i) >= 0 && !s.Is(after, "{", "::", "<", "*", "&") || s.Word(after) == "("
}

// IsQualified reports whether a token follows ".", "->" or "::".
func (s *Source) IsQualified(i int) bool { return s.IsMemberAccess(i) || s.Word(s.Previous(i)) == "::" }

// LocalScope returns the last token of the scope of a name, if the name surely
// declares a parameter or a local variable. It gives -1 where that takes a parser to tell.
func (s *Source) LocalScope(name int) (end int) {
	if !s.Is(s.Next(name), "=", ";", ",", ")", "[", "(", "{", ":") {
		return -1
	}
	before, ok := s.beforeType(name)
	parent := s.Parent(name)
	switch {
	case !ok:
		return -1
	case s.Word(parent) == "{" && s.Is(before, ";", "{", "}"):
		inCode := s.Function(name) >= 0 || s.Word(s.Previous(parent)) == "do"
		mayBeList := s.Is(s.Previous(parent), "=", ",", "(", "{") && !s.Is(s.Next(name), "=", ";")
		if inCode && s.BlockAt(parent) != Class && !mayBeList {
			return s.End(parent)
		}
	case s.Word(parent) == "(" && s.Is(before, "(", ","):
		// "f(a * name)" is a call, so a pointer or reference must be in what is surely a list of parameters.
		owner := s.Previous(parent)
		after := s.Next(s.Partner(parent))
		sure := !s.Is(s.Previous(name), "*", "&", ">") || s.Is(owner, "]", "catch") || s.Is(s.Next(name), ":", "=") ||
			s.Function(name) < 0 && !s.InDirective(name) && s.Is(after, "{", "const", "override", "noexcept", ":")
		if sure && s.Word(s.Next(name)) != "(" {
			return s.scopeAfter(parent)
		}
	}
	return -1
}

// scopeAfter returns the end of the block or statement that follows a list of parameters or a loop's head.
func (s *Source) scopeAfter(open int) int {
	for i := s.Next(s.End(open)); i >= 0; i = s.Next(i) {
		switch s.Word(i) {
		case ";", ")", "}":
			return i
		case "{":
			if !s.isBracedValue(i) || !s.Is(s.Next(s.Partner(i)), ",", "{") {
				return s.End(i)
			}
			fallthrough
		case "(", "[":
			i = s.End(i)
		}
	}
	return s.End(open)
}

// beforeType returns the token before the type that precedes a name, if what precedes it has a type's form.
func (s *Source) beforeType(name int) (before int, ok bool) {
	i := s.Previous(name)
	for s.Is(i, "*", "&", "...") || s.Word(i) == "const" && s.Word(s.Previous(i)) == "*" {
		i = s.Previous(i)
	}
	if s.Is(i, "::", "struct", "class", "union", "enum") {
		return i, false
	}
	for ; ; i = s.Previous(i) {
		switch word := s.Word(i); {
		case word == ">":
			if i = s.OpenAngle(i); i < 0 {
				return -1, false
			}
		case word == "::":
		case IsName(word), word != "" && strings.Contains(typeKeywords, " "+word+" "):
			// A macro that stands for nothing, such as Qt's emit, can precede a call.
			if word == "emit" || word == "Q_EMIT" {
				return -1, false
			}
			ok = true
		default:
			return i, ok
		}
	}
}

// OpenAngle returns the "<" of the template arguments that a token is in, or that it closes.
func (s *Source) OpenAngle(i int) int {
	depth := 1
	for i = s.Previous(i); i >= 0 && !s.Is(i, ";", "{", "}", "(", "[", "?", "|"); i = s.Previous(i) {
		switch s.Word(i) {
		case ")", "]":
			if partner := s.Partner(i); partner >= 0 && partner < i {
				i = partner
			}
		case ">":
			depth++
		case "<":
			if depth--; depth == 0 {
				if IsIdentifier(s.Word(s.Previous(i))) {
					return i
				}
				return -1
			}
		}
	}
	return -1
}

// Parameters returns the tokens of each parameter in the list that follows a
// function's name, without default values, and whether the function is const.
func (s *Source) Parameters(name int) (parameters [][]string, isConst bool) {
	open := s.Next(name)
	if s.Word(name) == "operator" && s.Word(open) == "(" {
		open = s.Next(s.Next(open))
	}
	for open >= 0 && !s.Is(open, "(", ";", "{") {
		open = s.Next(open)
	}
	if s.Word(open) != "(" {
		return nil, false
	}
	var words []string
	angles, inDefault := 0, false
	for i := s.Next(open); i >= 0 && i < s.End(open); i = s.Next(i) {
		switch word, direct := s.Word(i), s.Parent(i) == open; {
		case direct && word == "," && angles <= 0:
			parameters, words, inDefault, angles = append(parameters, words), nil, false, 0
			continue
		case word == "<":
			angles++
		case word == ">":
			angles--
		case direct && word == "=":
			inDefault = true
		}
		if !inDefault {
			words = append(words, s.Word(i))
		}
	}
	if len(words) > 1 || len(words) == 1 && words[0] != "void" {
		parameters = append(parameters, words)
	}
	return parameters, s.Word(s.Next(s.End(open))) == "const"
}
