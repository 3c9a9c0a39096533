package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A needle is a piece of text that is much faster to find than a regex.
type needle struct {
	// text has its ASCII letters in lower case if anyCase is set.
	text    []byte
	anyCase bool
	// rare is the offset of the byte to look for first.
	rare int
}

// byFrequency has the bytes that are common in C++, the commonest first.
const byFrequency = " et\n_sarinocld,p()um\t/f;:hE.TSg*ARIC-=0bLONy>vP1x\"DM{}FUk<2wB&GH#V3[]Kz4qXW+86Y5'j79\\!|"

func newNeedle(text []byte, anyCase bool) needle {
	rarity := func(b byte) uint { return uint(strings.IndexByte(byFrequency, b)) }
	n := needle{text: text, anyCase: anyCase}
	for i, b := range text {
		if anyCase {
			text[i] = lower(b)
		}
		if rarity(text[i]) > rarity(text[n.rare]) {
			n.rare = i
		}
	}
	return n
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// A probe finds a needle by one spelling of its rare byte.
type probe struct {
	needle
	sought byte
}

// probesOf returns probes of which one is found in each line that holds one of the needles.
func probesOf(needles []needle) (probes []probe) {
	// Without regard to case, k and s also match a sign beyond ASCII. A line with that sign is tried too.
	for _, twin := range []struct{ letter, sign string }{{"k", "\u212A"}, {"s", "ſ"}} {
		hasLetter := func(n needle) bool { return n.anyCase && bytes.Contains(n.text, []byte(twin.letter)) }
		if slices.ContainsFunc(needles, hasLetter) {
			needles = append(needles, newNeedle([]byte(twin.sign), false))
		}
	}
	for _, n := range needles {
		b := n.text[n.rare]
		probes = append(probes, probe{n, b})
		if n.anyCase && 'a' <= b && b <= 'z' {
			probes = append(probes, probe{n, b - 'a' + 'A'})
		}
	}
	return probes
}

// index returns the offset of the probe's first place in text, or the length of text.
func (p *probe) index(text []byte) int {
	for start, last := 0, len(text)-len(p.text); start <= last; start++ {
		skipped := bytes.IndexByte(text[start+p.rare:last+p.rare+1], p.sought)
		if skipped < 0 {
			break
		}
		if start += skipped; p.isStartOf(text[start:]) {
			return start
		}
	}
	return len(text)
}

func (n *needle) isStartOf(text []byte) bool {
	for i, b := range n.text {
		if text[i] != b && (!n.anyCase || lower(text[i]) != b) {
			return false
		}
	}
	return true
}

// These bound the passes over a file, and the work at each place in it.
const (
	mostNeedles   = 16
	longestNeedle = 64
)

// needlesOf returns needles of which each line that re matches holds one, or nil if there are none.
func needlesOf(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedle(re)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if found := needlesOf(part); shortest(found) > shortest(needles) {
				needles = found
			}
		}
	case syntax.OpAlternate:
		for _, branch := range re.Sub {
			found := needlesOf(branch)
			if needles = append(needles, found...); found == nil || len(needles) > mostNeedles {
				return nil
			}
		}
	}
	return needles
}

func shortest(needles []needle) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

// literalNeedle is the longest run of characters that are ASCII or have one spelling.
func literalNeedle(re *syntax.Regexp) []needle {
	var run, longest []byte
	for _, r := range re.Rune {
		if r >= utf8.RuneSelf && len(spellings(r, re.Flags)) > 1 {
			run = nil
		} else if run = utf8.AppendRune(run, r); len(run) > len(longest) {
			longest = run
		}
	}
	if longest == nil {
		return nil
	}
	return []needle{newNeedle(longest[:min(len(longest), longestNeedle)], re.Flags&syntax.FoldCase != 0)}
}

// spellings lists the characters that a literal r matches.
func spellings(r rune, flags syntax.Flags) []rune {
	forms := []rune{r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		forms = append(forms, other)
	}
	return forms
}
