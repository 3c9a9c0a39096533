package coverage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"forgemcp.example/forgemcp/gen/api"
)

// A Span is a range of lines, which count from 1. It includes both ends.
type Span struct{ Start, End int }

// A File holds the counts of one source or header, summed over all the programs and all of a template's instances.
type File struct {
	// Path starts at the workspace.
	Path string
	// Lines has how often each line with code ran.
	Lines map[int]uint64
	// functions are keyed by their first line.
	functions map[int]function
	// uncompiled are the lines that would have code, had the compiler made any.
	uncompiled []int
	// text is nil until the file has been read.
	text *text
}

type function struct {
	symbol string
	calls  uint64
}

func newFile(path string) *File {
	return &File{Path: path, Lines: map[int]uint64{}, functions: map[int]function{}}
}

// addFunction counts the functions that start on one line as one, under the first of their symbols.
func (f *File) addFunction(line int, symbol string, calls uint64) {
	old := f.functions[line]
	f.functions[line] = function{min(cmp.Or(old.symbol, symbol), symbol), old.calls + calls}
}

func (f *File) add(other *File) {
	for line, count := range other.Lines {
		f.Lines[line] += count
	}
	for line, fn := range other.functions {
		f.addFunction(line, fn.symbol, fn.calls)
	}
}

// Compiled reports whether the compiler made code for any of the file.
func (f *File) Compiled() bool { return len(f.Lines) > 0 }

// Totals returns the file's entry in an answer.
func (f *File) Totals() api.FileCoverage {
	out := api.FileCoverage{
		Path: f.Path, Lines: cmp.Or(len(f.Lines), len(f.uncompiled)), Functions: len(f.functions),
		NotCompiled: len(f.uncompiled),
	}
	for _, count := range f.Lines {
		out.Covered += int(min(count, 1))
	}
	for _, fn := range f.functions {
		out.FunctionsCovered += int(min(fn.calls, 1))
	}
	return out
}

// sortFiles puts the least covered first. Of two with the same share, the larger comes first.
func sortFiles(files []*File) {
	share, size := map[*File]float64{}, map[*File]int{}
	for _, f := range files {
		size[f] = len(f.Lines) + len(f.uncompiled)
		share[f] = float64(f.Totals().Covered) / float64(size[f])
	}
	slices.SortFunc(files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(share[a], share[b]), size[b]-size[a], cmp.Compare(a.Path, b.Path))
	})
}

// A state is what is known of a line.
type state int

const (
	ran state = iota
	notRun
	notCompiled
)

// states has the lines that have code or would have it.
func (f *File) states() map[int]state {
	states := map[int]state{}
	for line, count := range f.Lines {
		states[line] = ran
		if count == 0 {
			states[line] = notRun
		}
	}
	for _, line := range f.uncompiled {
		states[line] = notCompiled
	}
	return states
}

// Uncovered returns the lines that did not run.
func (f *File) Uncovered() []api.UncoveredRange { return f.ranges(f.states()) }

// uncoveredIn returns those of the spans' lines that hold a statement, or a part of one, that did not run.
func (f *File) uncoveredIn(spans []Span) []api.UncoveredRange {
	known := f.states()
	states := maps.Clone(known)
	for line := range states {
		// GCC gives a closing brace the code that only an exception runs, and Clang one that follows a return.
		if !slices.ContainsFunc(spans, func(s Span) bool { return s.Start <= line && line <= s.End }) ||
			!f.text.hasWords(line) {
			states[line] = ran
		}
	}
	for _, span := range spans {
		for line := span.Start; line <= min(span.End, f.text.lines()); line++ {
			if _, hasOwn := known[line]; !hasOwn && f.text.hasWords(line) {
				if s := stateOf(f.text.statementAt(line), known); s != ran {
					states[line] = s
				}
			}
		}
	}
	return f.ranges(states)
}

// stateOf returns the state of a statement, which ran if any of its lines did or none has code.
func stateOf(statement Span, states map[int]state) state {
	found := ran
	for line := statement.Start; line <= statement.End; line++ {
		if s, known := states[line]; known && s == ran {
			return ran
		} else if known {
			found = s
		}
	}
	return found
}

// ranges joins the lines that did not run across those without code. Each function starts a new range.
func (f *File) ranges(states map[int]state) (out []api.UncoveredRange) {
	previous := ran
	for _, line := range slices.Sorted(maps.Keys(states)) {
		s := states[line]
		fn, starts := f.functions[line]
		switch {
		case s == ran:
		case s == previous && !starts:
			out[len(out)-1].LineEnd = line
		default:
			r := api.UncoveredRange{NotCompiled: s == notCompiled}
			r.Path, r.LineStart, r.LineEnd = f.Path, line, line
			if starts && fn.calls == 0 {
				r.Function = demangle.Filter(fn.symbol, demangle.NoParams, demangle.NoTemplateParams)
			}
			out = append(out, r)
		}
		previous = s
	}
	return out
}
