package cxxlex

import "slices"

// Branch returns the "#" that starts the innermost branch of an #if around a
// token, and the token that follows the branch.
func (s *Source) Branch(i int) (hash, end int) {
	if hash = int(s.links[i].branch); hash < 0 {
		return -1, len(s.Tokens)
	}
	depth := 0
	for end = hash + 1; end < len(s.Tokens); end++ {
		if s.Tokens[end].Index != 0 {
			continue
		}
		switch s.Word(s.Next(end)) {
		case "if", "ifdef", "ifndef":
			depth++
		case "endif":
			if depth--; depth < 0 {
				return hash, end
			}
		case "elif", "elifdef", "elifndef", "else":
			if depth == 0 {
				return hash, end
			}
		}
	}
	return hash, end
}

// Alternatives returns the "#" of each branch that comes before one in the same #if, the nearest first.
func (s *Source) Alternatives(hash int) (earlier []int) {
	for !s.Is(hash+1, "if", "ifdef", "ifndef") {
		if hash = s.branchBefore(hash); hash < 0 {
			break
		}
		earlier = append(earlier, hash)
	}
	return earlier
}

// Conditions returns the words in the conditions that decide whether a token is compiled.
func (s *Source) Conditions(i int) (words []string) {
	for hash := int(s.links[i].branch); hash >= 0; {
		for t := s.Next(s.Next(hash)); t >= 0; t = s.Next(t) {
			if IsIdentifier(s.Word(t)) && s.Word(t) != "defined" {
				words = append(words, s.Word(t))
			}
		}
		hash = s.branchBefore(hash)
	}
	return words
}

// SwitchOn returns the text with the conditions replaced by constants, so that
// the branches around a token are compiled. isOff says which of them, named by
// their "#", need that. Every other #if with the same conditions changes in the same way. No offset moves.
func (s *Source) SwitchOn(i int, isOff func(hash int) bool) string {
	values := map[string]byte{} // by condition
	for hash := int(s.links[i].branch); hash >= 0; {
		off, value := isOff(hash), byte('1')
		for ; hash >= 0; value = '0' {
			if off {
				condition, negated := s.condition(hash)
				values[condition] = negate(value, negated)
			}
			opens := s.Is(hash+1, "if", "ifdef", "ifndef")
			if hash = s.branchBefore(hash); opens {
				break
			}
		}
	}
	text := []byte(s.Text)
	for hash, t := range s.Tokens {
		if t.Index != 0 || !s.Is(s.Next(hash), "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef") {
			continue
		}
		if condition, negated := s.condition(hash); condition != "" && values[condition] != 0 {
			s.replaceCondition(text, hash, negate(values[condition], negated))
		}
	}
	return string(text)
}

// branchBefore returns the branch before one of the same #if, or else the one around the #if.
func (s *Source) branchBefore(hash int) int {
	if hash == 0 {
		return -1
	}
	return int(s.links[hash-1].branch)
}

// condition returns that of a directive, in one form for #ifdef and defined(). It is empty for #else.
func (s *Source) condition(hash int) (text string, negated bool) {
	var words []string
	for i := s.Next(s.Next(hash)); i >= 0; i = s.Next(i) {
		words = append(words, s.Word(i))
	}
	if s.Is(hash+1, "ifdef", "ifndef", "elifdef", "elifndef") && len(words) > 0 {
		return "defined " + words[0], s.Is(hash+1, "ifndef", "elifndef")
	}
	bare := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "(" || word == ")" })
	if negated = len(bare) == 3 && bare[0] == "!"; negated {
		bare = bare[1:]
	}
	if len(bare) == 2 && bare[0] == "defined" {
		return "defined " + bare[1], negated
	}
	return s.Joined(s.Next(s.Next(hash)), len(s.Tokens)), false
}

func negate(value byte, negated bool) byte {
	if negated {
		return '0' + '1' - value
	}
	return value
}

func (s *Source) replaceCondition(text []byte, hash int, value byte) {
	last := 0
	for i := hash + 1; i >= 0; i = s.Next(i) {
		for at := range len(s.Word(i)) {
			last = s.Tokens[i].Offset + at
			text[last] = ' '
		}
	}
	keyword := "if"
	if s.Word(hash + 1)[0] == 'e' {
		keyword = "elif"
	}
	copy(text[s.Tokens[hash+1].Offset:], keyword)
	text[last] = value
}
