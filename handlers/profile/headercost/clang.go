package headercost

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// ClangVariable has every Clang in a build write a time trace beside its object. Other compilers do not read it.
const ClangVariable = "CCC_OVERRIDE_OPTIONS=# ^-ftime-trace ^-Qunused-arguments"

// An Instantiation is one that code outside any template asked for. Its time includes those that it brought about.
type Instantiation struct {
	// Template is the name without its arguments.
	Template string
	Time     time.Duration
}

// A span is an event of a trace. Its times are microseconds.
type span struct {
	Name  string  `json:"name"`
	Phase string  `json:"ph"`
	Start float64 `json:"ts"`
	Took  float64 `json:"dur"`
	Args  struct {
		Detail string `json:"detail"`
	} `json:"args"`
}

func (s span) end() float64 { return s.Start + s.Took }

func microseconds(n float64) time.Duration { return time.Duration(n * float64(time.Microsecond)) }

// ReadClangTrace reads what -ftime-trace wrote for a source. resolve brings a path of the trace to the source's form.
func ReadClangTrace(data []byte, source string, resolve func(string) string) (Unit, []Instantiation, error) {
	var trace struct {
		Events []span `json:"traceEvents"`
	}
	if err := json.Unmarshal(data, &trace); err != nil {
		return nil, nil, err
	}
	if trace.Events == nil {
		return nil, nil, errors.New("it is not a time trace")
	}
	files, work := splitSpans(trace.Events)
	r := clangReader{unit: Unit{{Path: source, Parent: -1}}, files: []span{{}}, resolve: resolve}
	r.nest(files)
	var instantiations []Instantiation
	var busyUntil, instantiatingUntil float64
	for _, s := range work {
		if (s.Name == "InstantiateClass" || s.Name == "InstantiateFunction") && s.Start >= instantiatingUntil {
			instantiations = append(instantiations, Instantiation{withoutArguments(s.Args.Detail), microseconds(s.Took)})
			instantiatingUntil = s.end()
		}
		if s.Start >= busyUntil {
			r.correctLookahead(s, busyUntil)
			busyUntil = s.end()
		}
	}
	return r.unit, instantiations, nil
}

// splitSpans returns the readings of files and the front end's other work, each with the outer ones first.
func splitSpans(events []span) (files, work []span) {
	for i, s := range events {
		// From version 19, a file has two events in a row, for its start and its end.
		if s.Phase == "b" && i+1 < len(events) && events[i+1].Phase == "e" {
			s.Took = events[i+1].Start - s.Start
		} else if s.Phase != "X" {
			continue
		}
		switch {
		case s.Took <= 0 || s.Start < 0:
		case s.Name == "Source":
			files = append(files, s)
		case s.Name != "Frontend" && s.Name != "ExecuteCompiler" && !strings.HasPrefix(s.Name, "Total "):
			work = append(work, s)
		}
	}
	outerFirst := func(a, b span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Took, a.Took)) }
	slices.SortStableFunc(files, outerFirst)
	slices.SortStableFunc(work, outerFirst)
	return files, work
}

type clangReader struct {
	unit Unit
	// files has the span of each inclusion.
	files   []span
	resolve func(string) string
}

func (r *clangReader) nest(files []span) {
	parent := 0
	for _, s := range files {
		for parent > 0 && s.Start >= r.files[parent].end() {
			parent = r.unit[parent].Parent
		}
		r.unit[parent].Self = max(0, r.unit[parent].Self-microseconds(s.Took))
		r.unit = append(r.unit, Inclusion{Path: r.resolve(s.Args.Detail), Parent: parent, Self: microseconds(s.Took)})
		r.files, parent = append(r.files, s), len(r.files)
	}
}

var evaluatedAt = lazy.Regexp(`^<(.+?):\d+:\d+[ ,>]`)

// correctLookahead mends a fault of the trace. Clang evaluates a static_assert only after it has read the next token,
// which may be in another file, and charges that file. s is work inside no other, and the last one ended at idleSince.
func (r *clangReader) correctLookahead(s span, idleSince float64) {
	m := evaluatedAt.Get().FindStringSubmatch(s.Args.Detail)
	if m == nil || !strings.HasPrefix(s.Name, "Evaluate") {
		return
	}
	path, charged, owner := r.resolve(m[1]), 0, -1
	for i, file := range r.files {
		if file.Start > s.Start {
			continue
		}
		// The trace has only the second of two evaluations, so the time counts from the last thing that it shows.
		if idleSince = max(idleSince, file.Start); file.end() <= s.Start {
			idleSince = max(idleSince, file.end())
		} else {
			charged = i
		}
		if r.unit[i].Path == path {
			owner = i
		}
	}
	if owner < 0 { // The file itself was too quick to be in the trace.
		owner, r.unit, r.files = len(r.unit), append(r.unit, Inclusion{Path: path}), append(r.files, span{})
	}
	took := microseconds(s.end() - idleSince)
	r.unit[charged].Self = max(0, r.unit[charged].Self-took)
	if owner != charged || charged > 0 {
		r.unit[owner].Self += took
	}
}

// withoutArguments turns "std::vector<int>::push_back<int>" into "std::vector<>::push_back<>".
func withoutArguments(name string) string {
	var short strings.Builder
	angles, parentheses := 0, 0
	for i := 0; i < len(name); i++ {
		if sign := operatorSign.Get().FindString(name[i:]); angles == 0 && sign != "" {
			short.WriteString(sign)
			i += len(sign) - 1
			continue
		}
		wasOutside := angles == 0
		switch c := name[i]; {
		case c == '(' && angles > 0:
			parentheses++
		case c == ')' && parentheses > 0:
			parentheses--
		case c == '<' && parentheses == 0:
			angles++
		case c == '>' && parentheses == 0 && angles > 0 && name[i-1] != '-':
			angles--
		}
		if wasOutside || angles == 0 {
			short.WriteByte(name[i])
		}
	}
	return short.String()
}

var operatorSign = lazy.Regexp(`^operator(?:<=>|<<=?|<=?)`)
