package buildout

import (
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
)

// How an entry's place relates to the line that the user must change.
type route int

const (
	direct     route = iota // the message is at that line
	viaCall                 // in a library, reached from that line
	viaInclude              // in a library that the line only includes
	unreached               // in a library, with no line of the user's in sight
)

// site returns the line that the user must change.
func (e *entry) site() (place, route) {
	// GCC points into a macro's definition where Clang points at its use.
	for _, r := range slices.Backward(e.macros) {
		if !r.at.own() {
			continue
		}
		// A definition comes before its use, so this is one of the macro's arguments.
		if e.at.path() == r.at.path() && e.at.line >= r.at.line {
			return e.at, direct
		}
		return r.at, direct
	}
	if e.at.own() {
		return e.at, direct
	}
	if i := slices.IndexFunc(e.callers, isOwn); i >= 0 {
		return e.callers[i].at, viaCall
	}
	if e.at.file != nil && e.at.file.vendored {
		return e.at, direct // nothing of the user's called it, so the copy itself is broken
	}
	if i := slices.IndexFunc(e.includes, isOwn); i >= 0 {
		return e.includes[i].at, viaInclude
	}
	if e.at.file == nil {
		return e.at, direct
	}
	return e.at, unreached
}

func isOwn(r remark) bool { return r.at.own() }

// chooseNotes returns the few notes that help to fix an entry shown at site,
// the most useful first.
func (e *entry) chooseNotes(site place) []remark {
	var notes []remark
	if e.at != site && e.at.file != nil {
		notes = append(notes, remark{e.at, e.originText()})
	}
	if e.definition.at.own() {
		notes = append(notes, e.definition)
	}
	elsewhere := func(r remark) bool { return r.at.own() && (r.at.path() != site.path() || r.at.line != site.line) }
	notes = append(notes, ends(filter(e.callers, elsewhere))...)

	// A library's overloads help only when there is one, or the user called one of a few.
	const fewCandidates = 3
	candidates := filter(e.candidates, isOwn)
	if len(e.candidates) == 1 || len(e.candidates) <= fewCandidates && e.at.own() {
		candidates = e.candidates
	}
	candidates = candidates[:min(len(candidates), max(0, limit.DiagnosticNotes-len(notes)))]
	notes = append(notes, candidates...)

	notes = append(notes, filter(e.notes, func(r remark) bool { return r.at.own() || r.at.file == nil })...)
	notes = append(notes, ends(filter(e.notes, func(r remark) bool { return !r.at.own() && r.at.file != nil }))...)
	if n := len(e.includes); n > 0 && e.at == site && len(e.callers) == 0 && e.includes[n-1].at.file != site.file {
		notes = append(notes, e.includes[n-1])
	}
	notes = notes[:min(len(notes), limit.DiagnosticNotes)]

	if omitted := len(e.candidates) + e.dropped - len(candidates); omitted > 0 && e.at.own() {
		notes = append(notes, remark{text: fmt.Sprintf("%s not shown", bound.Count(omitted, "candidate"))})
	}
	return slices.Clone(notes)
}

const raisedHere = "raised here"

// originText describes the place that the tool itself pointed at.
func (e *entry) originText() string {
	if len(e.macros) > 0 {
		return e.macros[0].text
	}
	return raisedHere
}

func filter(list []remark, keep func(remark) bool) []remark {
	var kept []remark
	for _, r := range list {
		if keep(r) && !slices.Contains(kept, r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// ends returns the first and last of a chain.
func ends(list []remark) []remark {
	if len(list) <= 2 {
		return list
	}
	return []remark{list[0], list[len(list)-1]}
}
