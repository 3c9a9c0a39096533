package search

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// unmatched returns the rels of the files below the folder start in which ripgrep finds
// nothing. That is all that ripgrep is trusted with, so its ideas of regexes, encodings
// and ignore files cannot change a result: what it skips or fails on is left for the
// built-in search.
func (s *Searcher) unmatched(ctx context.Context, start string, p *pattern) map[string]bool {
	rg, err := s.Tools.Find(ctx, toolchain.Ripgrep)
	if err != nil {
		return nil
	}
	// Short paths open faster. The dot keeps a folder named "-" from meaning the input.
	const here = "./"
	if !filepath.IsAbs(start) {
		start = here + strings.TrimPrefix(start+"/", here)
	}
	var listed nameList
	_, _ = s.Runner.Run(ctx, proc.Command{
		Path: rg.Path, Dir: s.FS.Root(), Trusted: true, Timeout: limit.RipgrepTime,
		Args:  []string{"--no-config", "--no-messages", "--hidden", "--glob=!.git", "--files-without-match", "--null", "--file=-", "--", start},
		Stdin: strings.NewReader("(?-u)" + byteRegex(p.tree)), Stdout: &listed,
	})
	return listed.set(here)
}

// nameList collects paths that end in NUL.
type nameList struct{ text strings.Builder }

// ripgrep writes a few names at a time, and waking for each write slows it by a
// tenth. So after a small read, the pipe is left to fill for a moment.
const (
	smallRead = 16 << 10
	gather    = 2 * time.Millisecond
)

func (n *nameList) Write(p []byte) (int, error) {
	if len(p) < smallRead {
		time.Sleep(gather)
	}
	return n.text.Write(p)
}

// set returns the paths without their prefix. One that was cut short is left out.
func (n *nameList) set(prefix string) map[string]bool {
	rest := n.text.String()
	names := make(map[string]bool, strings.Count(rest, "\x00"))
	for {
		name, after, whole := strings.Cut(rest, "\x00")
		if !whole {
			return names
		}
		names[filepath.ToSlash(strings.TrimPrefix(name, prefix))], rest = true, after
	}
}

// byteRegex writes a regex over bytes that matches at least where re does, in
// UTF-8 and in 8-bit text. ripgrep turns UTF-16 into UTF-8 if it has a byte order
// mark, and otherwise skips it as binary. Anchors and boundaries are left out.
func byteRegex(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, byteRegex(sub))
	}
	switch re.Op {
	case syntax.OpLiteral:
		if slices.Max(re.Rune) < utf8.RuneSelf {
			// ripgrep is fastest when it folds the case itself.
			flags := "u"
			if re.Flags&syntax.FoldCase != 0 {
				flags = "ui"
			}
			return "(?" + flags + ":" + escaped([]byte(string(re.Rune))) + ")"
		}
		for _, r := range re.Rune {
			parts = append(parts, oneOf(spellings(r, re.Flags)))
		}
		return strings.Join(parts, "")
	case syntax.OpCharClass:
		return inRanges(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return inRanges([]rune{0, unicode.MaxRune})
	case syntax.OpConcat, syntax.OpCapture:
		return strings.Join(parts, "")
	case syntax.OpAlternate:
		return either(parts)
	case syntax.OpStar:
		return either(parts) + "*"
	case syntax.OpPlus:
		return either(parts) + "+"
	case syntax.OpQuest:
		return either(parts) + "?"
	case syntax.OpRepeat:
		return fmt.Sprintf("%s{%d,}", either(parts), re.Min)
	}
	return anyNumberOfX
}

// anyNumberOfX stands in for the empty regex, which older versions refuse as a branch.
const anyNumberOfX = "(?:x*)"

func either(branches []string) string { return "(?:" + strings.Join(branches, "|") + ")" }

func escaped(raw []byte) string {
	var text strings.Builder
	for _, b := range raw {
		fmt.Fprintf(&text, `\x%02X`, b)
	}
	return text.String()
}

func oneOf(runes []rune) string {
	var branches []string
	for _, r := range runes {
		branches = append(branches, escaped([]byte(string(r))))
		if b, err := textpos.Windows1252.Append(nil, string(r)); r >= utf8.RuneSelf && err == nil {
			branches = append(branches, escaped(b))
		}
	}
	return either(branches)
}

// inRanges takes pairs of bounds, and lets any character stand for one beyond ASCII.
func inRanges(bounds []rune) string {
	var branches []string
	for pair := range slices.Chunk(bounds, 2) {
		if low := pair[0]; low < utf8.RuneSelf && (low != '\n' || pair[1] != '\n') {
			branches = append(branches, fmt.Sprintf(`[\x%02X-\x%02X]`, low, min(pair[1], unicode.MaxASCII)))
		}
	}
	if branches == nil || bounds[len(bounds)-1] >= utf8.RuneSelf {
		branches = append(branches, `[\x80-\xFF]{1,4}`)
	}
	return either(branches)
}
