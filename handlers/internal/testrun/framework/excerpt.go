package framework

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// An excerpt chooses, in bounded memory, the lines of an output that are worth
// showing when no framework explains a failure. It passes over empty lines.
type excerpt struct {
	count int
	// last holds the latest lines, each at its number modulo the length.
	last [40]string
	// notable holds the numbers of the first lines of each rank, and kept the text of those and their neighbours.
	notable [ranks][]int
	kept    map[int]string
	// keepUntil is the number of the first line that is not a neighbour.
	keepUntil int
}

const (
	linesOfRank = 6
	longestLine = 240
	// The context of a notable line, and the last lines that are shown beside it.
	linesBefore, linesAfter, lastLines = 1, 2, 2
)

func (e *excerpt) add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(line) > longestLine {
		line = strings.Clone(bound.Text(line, longestLine))
	}
	n := e.count
	e.count++
	e.last[n%len(e.last)] = line
	if len(e.notable[saysFailed]) < linesOfRank {
		if r := rankOf(line); r != plain && len(e.notable[r]) < linesOfRank {
			if e.kept == nil {
				e.kept = map[int]string{}
			}
			e.notable[r], e.keepUntil = append(e.notable[r], n), n+1+linesAfter
			for i := max(0, n-linesBefore); i < n; i++ {
				e.kept[i] = e.last[i%len(e.last)]
			}
		}
	}
	if n < e.keepUntil {
		e.kept[n] = line
	}
}

// text returns a line, if it is still known.
func (e *excerpt) text(n int) (string, bool) {
	if n >= max(0, e.count-len(e.last)) && n < e.count {
		return e.last[n%len(e.last)], true
	}
	line, ok := e.kept[n]
	return line, ok
}

// String returns the chosen lines in their order, with a mark for each cut.
func (e *excerpt) String() string {
	const markSize = len("[… 1000000000 lines …]\n")
	chosen := map[int]string{}
	// Each run of lines has at most one mark before it, and the last line is always chosen.
	room := limit.TestOutputTail
	choose := func(n int) bool {
		line, known := e.text(n)
		if _, has := chosen[n]; has || !known {
			return has
		}
		size := len(line) + 1 + markSize
		for _, neighbour := range []int{n - 1, n + 1} {
			if _, has := chosen[neighbour]; has {
				size -= markSize
			}
		}
		if size > room {
			return false
		}
		chosen[n], room = line, room-size
		return true
	}
	choose(e.count - 1)
	notable := slices.Concat(e.notable[saysFailed], e.notable[namesPlace])
	if len(notable) == 0 {
		notable = e.notable[complains]
	}
	for i, n := range notable {
		// The first failure's context is worth more than further failures.
		for after := 0; choose(n+after) && i == 0 && after < linesAfter; after++ {
		}
	}
	for n := e.count - 1; n >= e.count-lastLines; n-- {
		choose(n)
	}
	for _, n := range notable[:min(len(notable), 3)] {
		if _, has := chosen[n]; has {
			choose(n - linesBefore)
			choose(n + 1)
		}
	}
	// An output that says nothing of a failure is shown from its end, and a short one whole.
	if len(e.notable[saysFailed]) == 0 || e.count <= 10 {
		for n := e.count - 1; choose(n); n-- {
		}
	}

	var out strings.Builder
	next := 0
	for _, n := range slices.Sorted(maps.Keys(chosen)) {
		if cut := n - next; cut == 1 {
			out.WriteString("[… 1 line …]\n")
		} else if cut > 1 {
			fmt.Fprintf(&out, "[… %d lines …]\n", cut)
		}
		out.WriteString(chosen[n] + "\n")
		next = n + 1
	}
	return strings.TrimSpace(out.String())
}

const anyValue = `("[^"]*"|'[^']*'|[^\s,;]*[^\s,;.)])`

var (
	expectedFirst = lazy.Regexp(`(?i)\b(?:expected|want|wanted)[:=]? *` + anyValue +
		`[,;]? +(?:but )?(?:got|actual|was|found|received)[:=]? *` + anyValue)
	actualFirst = lazy.Regexp(`(?i)\b(?:got|actual|is|was)\b[:=]? *` + anyValue +
		`[,;]? +(?:but )?\(?(?:expected|want|wanted)[:=]? *` + anyValue)
	sourcePlace = lazy.Regexp(`((?:[A-Za-z]:)?[^\s:"'(\[=]+\.(?:` + strings.Join(sourceExtensions, "|") +
		`))(?::|\(|"?,? line )(\d+)`)
	// A compiler's, a sanitizer's or a stack's line is no assertion.
	toolLine = lazy.Regexp(`:\d+:\d+: |Sanitizer|^\s*#\d+ `)
)

// suspect returns what the first line that tells of a failure says. Its Kind is Assertion if that line names a place.
func (e *excerpt) suspect() (f Failure) {
	var near []int
	switch failures, places := e.notable[saysFailed], e.notable[namesPlace]; {
	case len(failures) > 0:
		near = slices.Concat(failures[:1], []int{failures[0] + 1, failures[0] - 1, failures[0] + 2}, failures[1:])
		line := e.kept[failures[0]]
		if m := expectedFirst.Get().FindStringSubmatch(line); m != nil {
			f.Expected, f.Actual = m[1], m[2]
		} else if m := actualFirst.Get().FindStringSubmatch(line); m != nil {
			f.Expected, f.Actual = m[2], m[1]
		}
		if len(places) < linesOfRank {
			near = append(near, places...)
		}
	case len(places) < linesOfRank: // More would be a log that names the place of each entry.
		near = places
	}
	for _, n := range near {
		line := e.kept[n]
		m := sourcePlace.Get().FindStringSubmatchIndex(line)
		if m == nil || rankOf(line) < namesPlace || toolLine.Get().MatchString(line) {
			continue
		}
		f.File, f.Line = line[m[2]:m[3]], printed.Number(line[m[4]:m[5]])
		if slices.Index(e.notable[saysFailed], n) == 0 {
			f.Kind, f.Message = Assertion, strings.TrimSpace(line)
			if m[0] == 0 {
				f.Message = cmp.Or(strings.TrimLeft(line[m[1]:], "): "), line)
			}
		}
		break
	}
	return f
}
