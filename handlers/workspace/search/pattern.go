package search

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
)

// pattern is a compiled query.
type pattern struct {
	regex *regexp.Regexp
	tree  *syntax.Regexp
	// Every matching line holds one of the probes. Nil says nothing.
	probes []probe
	// plain means that the query is just one needle, so a line that holds it needs no regex.
	plain bool
	// sameBytes means that there are probes, and that they also find their lines in 8-bit text that is not decoded.
	sameBytes bool
}

func compile(q api.SearchQuery) (*pattern, error) {
	if q.Query == "" && !q.FilesOnly {
		return nil, fault.New(errcode.InvalidArguments, "query is required").WithHint("give the text to find; only files_only can do without")
	}
	source := q.Query
	if q.FixedString {
		source = regexp.QuoteMeta(source)
	}
	if !q.CaseSensitive {
		source = "(?i)" + source
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fault.New(errcode.InvalidArguments, "query is not a regex: %s in %.80q", bad.Code, strings.TrimPrefix(bad.Expr, "(?i)")).
			WithHint("the syntax is RE2, with no look-around or back-references; fixed_string: true takes the query as it is")
	}
	if !q.FilesOnly && needsLineBreak(tree) {
		return nil, fault.New(errcode.InvalidArguments, "query has a line break, but lines are searched one at a time").
			WithHint("search for one of its lines, with context_lines")
	}
	regex, err := regexp.Compile(source)
	plain := tree.Op == syntax.OpLiteral && len(tree.Rune) <= longestNeedle &&
		slices.Min(tree.Rune) >= ' ' && slices.Max(tree.Rune) < utf8.RuneSelf
	needles := needlesOf(tree)
	beyondASCII := func(n needle) bool { return slices.Max(n.text) >= utf8.RuneSelf }
	sameBytes := needles != nil && !slices.ContainsFunc(needles, beyondASCII)
	return &pattern{regex, tree, probesOf(needles), plain, sameBytes}, err
}

// longLine is the length from which a regex may run for long enough to need cancelling.
const longLine = 64 << 10

func (p *pattern) matchesLine(ctx context.Context, line []byte) bool {
	if len(line) < longLine {
		return p.regex.Match(line)
	}
	return p.find(ctx, line) != nil
}

// find returns the offsets of a line's first match, or nil. Ending ctx stops it, with any answer.
func (p *pattern) find(ctx context.Context, line []byte) []int {
	if len(line) < longLine || p.plain {
		return p.regex.FindIndex(line)
	}
	return p.regex.FindReaderIndex(cancellableRunes{ctx, bytes.NewReader(line)})
}

// cancellableRunes ends its text early when the context ends, which is the only way to stop a regex.
type cancellableRunes struct {
	ctx  context.Context
	text *bytes.Reader
}

func (c cancellableRunes) ReadRune() (r rune, size int, err error) {
	if err := c.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return c.text.ReadRune()
}

func needsLineBreak(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, needsLineBreak)
	}
	return false
}
