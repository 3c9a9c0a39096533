package cxxlex

import (
	"slices"
	"strings"
)

// A Block says what a pair of braces holds, as far as the tokens before it tell.
type Block int

// The kinds of block.
const (
	// Namespace is also an extern "C" block.
	Namespace Block = iota
	// Class is also a struct, a union or an enum.
	Class
	// Code is the body of a function or lambda, or a block with a condition.
	Code
	// Other is an initializer, or a block that has no head.
	Other
)

// StatementStart returns the first token of the statement or declaration that
// holds a token, passing out of any parentheses.
func (s *Source) StatementStart(i int) int {
	for s.Is(s.Parent(i), "(", "[") {
		i = s.Parent(i)
	}
	for {
		previous := s.Previous(i)
		switch s.Word(previous) {
		case "", ";", "{":
			return i
		case "}":
			// In "Box() : a{1}, b{2} {", braces end neither the head nor the statement.
			if !s.Is(i, ",", "{") || s.Word(i) == "{" && !s.isBracedValue(s.Partner(previous)) {
				return i
			}
			fallthrough
		case ")", "]":
			if partner := s.Partner(previous); partner >= 0 && partner < previous {
				previous = partner
			}
		}
		i = previous
	}
}

// isBracedValue reports whether a brace follows a name in a list of a constructor's initializers.
func (s *Source) isBracedValue(open int) bool {
	name := s.Previous(open)
	return s.Word(name) == ">" || IsIdentifier(s.Word(name)) && s.Is(s.Previous(name), ":", ",")
}

// StatementEnd returns the ";" that ends the statement around a token, or the
// brace that opens its block or closes the block around it.
func (s *Source) StatementEnd(i int) int {
	for s.Is(s.Parent(i), "(", "[") {
		i = s.Parent(i)
	}
	for {
		switch s.Word(i) {
		case ";", "}":
			return i
		case "{":
			if !s.isBracedValue(i) || !s.Is(s.Next(s.Partner(i)), ",", "{") {
				return i
			}
			fallthrough
		case "(", "[":
			i = max(i, s.Partner(i))
		}
		next := s.Next(i)
		if next < 0 {
			return i
		}
		i = next
	}
}

// DeclarationEnd returns the last token of the declaration around a token, with its body.
func (s *Source) DeclarationEnd(i int) int {
	end := s.StatementEnd(i)
	if s.Word(end) == "{" {
		return s.End(end)
	}
	return end
}

// Head returns the tokens of a statement up to a token, without those in
// brackets or in a template's parameter list. An open bracket stands for its pair.
func (s *Source) Head(end int) (words []string) {
	angles := 0
	for i := s.StatementStart(end); i >= 0 && i < end; i = s.Next(i) {
		switch word := s.Word(i); {
		case word == "<" && (angles > 0 || s.Word(s.Previous(i)) == "template"):
			angles++
		case word == ">" && angles > 0:
			angles--
		case angles == 0:
			words = append(words, word)
		}
		i = max(i, s.Partner(i))
	}
	return words
}

// BlockAt classifies an open brace.
func (s *Source) BlockAt(open int) Block {
	if s.Is(s.Parent(open), "(", "[") {
		if before := s.Previous(open); s.Is(before, ")", "]", "mutable", "noexcept") {
			return Code
		}
		return Other
	}
	head := s.Head(open)
	has := func(words ...string) bool {
		return slices.ContainsFunc(head, func(word string) bool { return slices.Contains(words, word) })
	}
	before := s.Word(s.Previous(open))
	switch {
	case has("namespace"), has("extern") && strings.HasPrefix(before, `"`):
		return Namespace
	case before == "=":
		return Other
	case has("class", "struct", "union", "enum") && before != ")" && !has("="):
		return Class
	case has("("), before == "]" && has("="):
		return Code
	}
	return Other
}

// Enclosing returns the open brace of the innermost block of a kind around a token.
func (s *Source) Enclosing(i int, kind Block) int {
	for i = s.Parent(i); i >= 0; i = s.Parent(i) {
		if s.Word(i) == "{" && s.BlockAt(i) == kind {
			break
		}
	}
	return i
}

// Function returns the open brace of the outermost function body around a token.
func (s *Source) Function(i int) int {
	body := -1
	for i = s.Enclosing(i, Code); i >= 0; i = s.Enclosing(i, Code) {
		body = i
	}
	return body
}

// InTemplate reports whether a token is in a template, which includes a function
// or lambda with an auto parameter.
func (s *Source) InTemplate(i int) bool {
	for ; i >= 0; i = s.Parent(i) {
		if s.Is(i, "(", "[") {
			continue
		}
		for t := s.StatementStart(i); t >= 0 && t < i; t = s.Next(t) {
			isList := s.Word(t) == "template" && s.Word(s.Next(t)) == "<" && s.Word(s.Next(s.Next(t))) != ">"
			inParameters := s.Word(s.Parent(t)) == "(" && !s.Is(s.Previous(s.Parent(t)), "for", "if", "while", "decltype")
			if isList || s.Word(t) == "auto" && inParameters {
				return true
			}
		}
	}
	return false
}
