package cxxlex

import (
	"slices"
	"sort"
)

// Source is a text's tokens, with the nesting of its brackets and of its #if
// branches. Methods name a token by its index, and none by -1.
type Source struct {
	Text   string
	Tokens []Token
	links  []links
}

// links ties a token to others.
type links struct {
	// parent is the open bracket around the token, and partner the other one of a pair.
	parent, partner int32
	// branch is the "#" of the #if, #elif or #else whose branch holds the token.
	branch int32
}

// A conditional is an #if that is not yet closed.
type conditional struct {
	// before is the brackets that were open at the #if, and after those at the end of its first branch.
	before, after []int32
	hasElse       bool
	branch        int32
}

// Lex reads a text. Brackets that do not pair up are left without a partner.
func Lex(text string) *Source {
	s := &Source{Text: text, Tokens: slices.Collect(Tokens(text))}
	s.links = make([]links, len(s.Tokens))
	var code, directive []int32 // the open brackets
	var conditionals []conditional
	for i, t := range s.Tokens {
		open := &code
		if t.Index == 0 {
			directive = directive[:0]
			code, conditionals = s.followConditional(int32(i), code, conditionals)
		}
		if t.Index >= 0 {
			open = &directive
		}
		s.links[i] = links{parent: -1, partner: -1, branch: -1}
		if n := len(conditionals); n > 0 {
			s.links[i].branch = conditionals[n-1].branch
		}
		*open = s.nest(int32(i), *open)
	}
	return s
}

// followConditional handles the directive at a "#". Each branch of an #if starts
// with the same open brackets, since only one of them is compiled.
func (s *Source) followConditional(hash int32, open []int32, conditionals []conditional) ([]int32, []conditional) {
	last := len(conditionals) - 1
	switch s.Word(s.Next(int(hash))) {
	case "if", "ifdef", "ifndef":
		return open, append(conditionals, conditional{before: slices.Clone(open), branch: hash})
	case "elif", "elifdef", "elifndef", "else":
		if last >= 0 {
			c := &conditionals[last]
			if !c.hasElse {
				c.after = open
			}
			c.hasElse, c.branch = true, hash
			return slices.Clone(c.before), conditionals
		}
	case "endif":
		if last >= 0 && conditionals[last].hasElse {
			return conditionals[last].after, conditionals[:last]
		}
		return open, conditionals[:max(last, 0)]
	}
	return open, conditionals
}

// nest links a token to the open brackets, and returns those that are open after it.
func (s *Source) nest(i int32, open []int32) []int32 {
	text := s.Tokens[i].Text
	if opener := openerOf(text); opener != "" {
		// A brace closes its block even if a parenthesis in it was left open.
		depth := len(open) - 1
		for text == "}" && depth >= 0 && s.Tokens[open[depth]].Text != opener {
			depth--
		}
		if depth >= 0 && s.Tokens[open[depth]].Text == opener {
			s.links[i].partner, s.links[open[depth]].partner = open[depth], i
			open = open[:depth]
		}
	}
	if len(open) > 0 {
		s.links[i].parent = open[len(open)-1]
	}
	if text == "(" || text == "[" || text == "{" {
		open = append(open, i)
	}
	return open
}

func openerOf(closer string) string {
	switch closer {
	case ")":
		return "("
	case "]":
		return "["
	case "}":
		return "{"
	}
	return ""
}

// Word returns a token's text, or "" for none.
func (s *Source) Word(i int) string {
	if i < 0 || i >= len(s.Tokens) {
		return ""
	}
	return s.Tokens[i].Text
}

// Is reports whether a token has one of the texts.
func (s *Source) Is(i int, texts ...string) bool { return slices.Contains(texts, s.Word(i)) }

// At returns the token that holds the byte at an offset.
func (s *Source) At(offset int) int {
	i := s.From(offset+1) - 1
	if i >= 0 && offset < s.Tokens[i].Offset+len(s.Tokens[i].Text) {
		return i
	}
	return -1
}

// From returns how many tokens start before an offset, which is the index of the next one.
func (s *Source) From(offset int) int {
	return sort.Search(len(s.Tokens), func(i int) bool { return s.Tokens[i].Offset >= offset })
}

// InDirective reports whether a token is part of a preprocessor directive.
func (s *Source) InDirective(i int) bool { return i >= 0 && s.Tokens[i].Index >= 0 }

// Previous returns the token before another. In code it passes over
// directives, and in a directive it stays there.
func (s *Source) Previous(i int) int {
	switch {
	case i <= 0 || s.Tokens[i].Index == 0:
		return -1
	case s.InDirective(i):
		return i - 1
	}
	for i--; s.InDirective(i); {
		i--
	}
	return i
}

// Next is the opposite of Previous.
func (s *Source) Next(i int) int {
	if i < 0 {
		return -1
	}
	next := i + 1
	for !s.InDirective(i) && next < len(s.Tokens) && s.InDirective(next) {
		next++
	}
	if next == len(s.Tokens) || s.InDirective(i) && s.Tokens[next].Index <= 0 {
		return -1
	}
	return next
}

// Parent returns the open bracket around a token.
func (s *Source) Parent(i int) int {
	if i < 0 {
		return -1
	}
	return int(s.links[i].parent)
}

// Partner returns the other bracket of a pair.
func (s *Source) Partner(i int) int {
	if i < 0 {
		return -1
	}
	return int(s.links[i].partner)
}

// End returns the partner of an open bracket, or the last token if it has none.
func (s *Source) End(open int) int {
	if end := s.Partner(open); end > open {
		return end
	}
	return len(s.Tokens) - 1
}

// Joined joins the tokens from first to last, without space.
func (s *Source) Joined(first, last int) (text string) {
	for i := first; i >= 0 && i <= last; i = s.Next(i) {
		text += s.Word(i)
	}
	return text
}
