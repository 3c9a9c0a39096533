// Package layout takes the unasked-for formatting out of a refactoring. clangd runs clang-format around what it
// changes, in the LLVM style if the project has none, and that reaches lines which the refactoring has no business
// with.
package layout

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/textpos"
)

const space = " \t\r\n"

var (
	// Besides white space, clang-format adds the marks that continue a comment, a string or a macro on another line,
	// and comments that name the namespace which a brace closes.
	continuation     = lazy.Regexp(`^[\s/*!\\"]*\n[\s/*!\\"]*$`)
	namespaceComment = lazy.Regexp(`^(//|/\*)\s*((end|of|anonymous|unnamed) +)*namespace\b[^\n]*$`)
	// sortable matches what clang-format puts in order.
	sortable = lazy.Regexp(`using [\w:]+;|#include ["<][^">\n]+[">]`)
)

// change is an edit that takes in the white space on both sides, with where its new text is once all are applied.
type change struct {
	textpos.Edit
	old      string
	newStart int
}

// Keep returns edits that change the same code as the given ones, which are in order and do not overlap, but leave
// the layout of the other lines as it is. New lines are indented like the line that they start from.
func Keep(text string, edits []textpos.Edit) []textpos.Edit {
	changes := widen(text, edits)
	var all, kept []textpos.Edit
	broken := map[int]bool{} // The starts of the lines to which new code adds line breaks.
	for _, c := range changes {
		all = append(all, c.Edit)
		if !c.isCosmetic() && strings.Count(c.New, "\n") > strings.Count(c.old, "\n") {
			broken[lineStart(text, c.firstToken())] = true
		}
	}
	formatted := apply(text, all)
	for _, c := range changes {
		addsBreak := isBlank(c.New) && strings.Contains(c.New, "\n") && !strings.Contains(c.old, "\n")
		if c.isCosmetic() && !(addsBreak && broken[lineStart(text, c.Start)]) {
			continue
		}
		line := lineStart(text, c.firstToken())
		from := indentation(formatted, firstTokenAfter(formatted, changes, skipSpace(text, line)))
		kept = append(kept, textpos.Edit{Start: c.Start, End: c.End, New: c.refit(from, indentation(text, line))})
	}

	result := apply(text, kept)
	unsorted := inOldOrder(text, result)
	if unsorted == result {
		return kept
	}
	kept = nil
	for _, e := range udiff.Lines(text, unsorted) {
		kept = append(kept, textpos.Edit{Start: e.Start, End: e.End, New: e.New})
	}
	return kept
}

// widen extends each edit over the white space around it, and joins those that then touch.
func widen(text string, edits []textpos.Edit) (changes []change) {
	growth := 0
	for i := 0; i < len(edits); {
		start := len(strings.TrimRight(text[:edits[i].Start], space))
		var added strings.Builder
		at := start
		for first := i; i < len(edits) && (i == first || edits[i].Start <= skipSpace(text, at)); i++ {
			added.WriteString(text[at:edits[i].Start] + edits[i].New)
			at = edits[i].End
		}
		end := skipSpace(text, at)
		edit := textpos.Edit{Start: start, End: end, New: added.String() + text[at:end]}
		changes = append(changes, change{edit, text[start:end], start + growth})
		growth += len(edit.New) - (end - start)
	}
	return changes
}

func (c change) isCosmetic() bool {
	before, after := strings.Trim(c.old, space), strings.Trim(c.New, space)
	switch {
	case before == after:
		return true
	case namespaceComment.Get().MatchString(after):
		return before == "" || namespaceComment.Get().MatchString(before)
	}
	return (before == "" || continuation.Get().MatchString(c.old)) && (after == "" ||
		continuation.Get().MatchString(c.New))
}

// firstToken returns an offset on the old line that the change belongs to.
func (c change) firstToken() int {
	if isBlank(c.old) && !strings.Contains(leadOf(c.New), "\n") {
		return c.Start
	}
	return c.Start + len(leadOf(c.old))
}

// refit returns the change's new text with the old text's white space around it, and its lines moved from one
// indentation to another.
func (c change) refit(from, to string) string {
	oldLead, oldCode, oldTrail := split(c.old)
	lead, code, trail := split(c.New)
	shift := func(text string) string { return strings.ReplaceAll(text, "\n"+from, "\n"+to) }
	if oldCode == "" {
		oldTrail = oldLead
	}
	if code == "" {
		lead, trail = "", lead
	}
	// A line break inside a raw or continued string is part of its value.
	if !strings.Contains(code, `R"`) && !strings.Contains(textpos.ToLF(code), "\\\n") {
		lines := strings.Split(code, "\n")
		for i := 1; i < len(lines); i++ {
			if rest, indented := strings.CutPrefix(lines[i], from); indented && !isBlank(rest) {
				lines[i] = to + rest
			}
		}
		code = strings.Join(lines, "\n")
	}

	switch {
	case code == "":
	case strings.Contains(oldLead, "\n") && strings.Contains(lead, "\n"):
		lead = oldLead
	default:
		lead = shift(lead)
	}
	switch newBreak := strings.LastIndexByte(trail, '\n'); {
	case !strings.Contains(oldTrail, "\n"):
		trail = shift(trail)
	case oldCode != "" && code != "", newBreak < 0 && !strings.Contains(lead, "\n"):
		trail = oldTrail
	case newBreak >= 0:
		trail = trail[:newBreak] + oldTrail[strings.LastIndexByte(oldTrail, '\n'):]
	}
	return lead + code + trail
}

// firstTokenAfter returns where the token at an old offset, or the new code that took its place, is in the new text.
func firstTokenAfter(formatted string, changes []change, offset int) int {
	moved := offset
	for _, c := range changes {
		if c.Start > offset {
			break
		}
		if offset <= c.End {
			return skipSpace(formatted, c.newStart)
		}
		moved = c.newStart + len(c.New) + offset - c.End
	}
	return moved
}

// inOldOrder undoes the sorting of the using-declarations and includes that both texts have.
func inOldOrder(before, after string) string {
	old := sortable.Get().FindAllString(before, -1)
	count := map[string]int{}
	for _, item := range old {
		count[item]++
	}
	for _, item := range sortable.Get().FindAllString(after, -1) {
		count[item]--
	}
	// One that was added or removed stays where it is.
	stays := func(item string) bool { return count[item] != 0 }
	old = slices.DeleteFunc(old, stays)
	return sortable.Get().ReplaceAllStringFunc(after, func(item string) string {
		if !stays(item) {
			item, old = old[0], old[1:]
		}
		return item
	})
}

func apply(text string, edits []textpos.Edit) string {
	var result strings.Builder
	at := 0
	for _, e := range edits {
		result.WriteString(text[at:e.Start] + e.New)
		at = e.End
	}
	return result.String() + text[at:]
}

// split returns the white space before some code, the code, and the white space after it. A blank text is all lead.
func split(text string) (lead, code, trail string) {
	lead, code = leadOf(text), strings.Trim(text, space)
	return lead, code, text[len(lead)+len(code):]
}

func leadOf(text string) string { return text[:skipSpace(text, 0)] }

func isBlank(text string) bool { return skipSpace(text, 0) == len(text) }

func skipSpace(text string, offset int) int {
	return len(text) - len(strings.TrimLeft(text[offset:], space))
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// indentation returns that of the line around an offset.
func indentation(text string, offset int) string {
	line := text[lineStart(text, offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
