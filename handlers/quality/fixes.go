package quality

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// A fix is the edits that cure one finding, by path and then by offset.
type fix []fixEdit

// A fixEdit holds only for the content that has the hash.
type fixEdit struct {
	textpos.Edit
	path, sha256 string
	id           string // of its fix, while it is being applied
}

// fixOf returns nil unless all of a finding's fix can be applied as clang-tidy meant it.
func (r *tidyReport) fixOf(f *finding) (edits fix) {
	if f.unsound {
		return nil
	}
	for _, e := range f.edits {
		file := r.file(e.File)
		// clang-tidy cuts a replacement off at a byte that is not UTF-8.
		if !file.own || file.moved || e.Offset < 0 || e.Length < 0 || e.Offset+e.Length > len(file.Raw) || strings.Contains(e.Text, "\uFFFD") {
			return nil
		}
		edit := textpos.Edit{Start: file.FromRaw(e.Offset), End: file.FromRaw(e.Offset + e.Length), New: e.Text}
		edits = append(edits, fixEdit{Edit: edit, path: file.Path, sha256: file.SHA256})
	}
	slices.SortStableFunc(edits, inFileOrder)
	edits, _, _ = withoutRepeats(edits) // nil if the sources disagree
	return edits
}

func inFileOrder(a, b fixEdit) int {
	return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

// withoutRepeats takes sorted edits. It drops those that several fixes share,
// or returns the first two that cannot both be made.
func withoutRepeats(edits []fixEdit) (kept []fixEdit, first, second *fixEdit) {
	for _, e := range edits {
		if len(kept) == 0 || kept[len(kept)-1].path != e.path {
			kept = append(kept, e)
			continue
		}
		last := kept[len(kept)-1]
		samePoint := e.Start == e.End && last.Start == e.Start && last.End == e.End
		switch {
		case samePoint && isInclude(e) && isInclude(last):
			if e.New == last.New {
				continue
			}
		case samePoint:
			// Nested statements each need their brace. Unlike texts have no known order.
			if e.id != last.id && strings.TrimSpace(e.New) != strings.TrimSpace(last.New) {
				return nil, &last, &e
			}
		case e.Edit == last.Edit:
			continue
		case e.Start < last.End:
			return nil, &last, &e
		}
		kept = append(kept, e)
	}
	return kept, nil, nil
}

func isInclude(e fixEdit) bool { return strings.HasPrefix(strings.TrimSpace(e.New), "#include") }

// preview shows the lines of the edit at the finding, else of the first, as they would be.
func (f fix) preview(at wire.Location, files map[string]*analysedFile) string {
	first := max(0, slices.IndexFunc(f, func(e fixEdit) bool {
		return e.path == at.Path && files[e.path].LineOf(e.End) >= at.Line
	}))
	path, file := f[first].path, files[f[first].path]
	line := file.LineOf(f[first].Start)
	var text strings.Builder
	from, end, shown := file.LineStart(line), file.LineStart(line+1), 0
	for _, e := range f[first:] {
		if e.path != path || shown > 0 && e.Start >= end {
			break
		}
		text.WriteString(file.Text[from:e.Start] + e.New)
		from, shown = e.End, shown+1
		end = max(end, file.LineStart(file.LineOf(max(e.Start, e.End-1))+1), from)
	}
	text.WriteString(file.Text[from:end])
	preview := cmp.Or(bound.Text(strings.Join(strings.Fields(text.String()), " "), limit.FixPreview), "(removed)")
	if path != at.Path || line != at.Line {
		preview = fmt.Sprintf("%s:%d: %s", path, line, preview)
	}
	if shown < len(f) {
		preview += fmt.Sprintf(" (+%d elsewhere)", len(f)-shown)
	}
	return preview
}

// A storedFix is a fix that waits to be applied.
type storedFix struct {
	edits fix
	// rename is nil unless the edits change a name.
	rename *rename
}

// A fixStore keeps the latest fixes by id. The zero value is ready, and safe for concurrent use.
type fixStore struct {
	mu sync.Mutex
	// Two generations bound the memory without an order to maintain.
	recent, older map[string]storedFix
}

// keep derives the id from the edits, so two findings with one cure share it.
func (s *fixStore) keep(f storedFix) (id string) {
	id = "fix-" + workfs.Hash(fmt.Appendf(nil, "%#v", f.edits))[:10]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent == nil || len(s.recent) >= limit.TidyFixes {
		s.recent, s.older = map[string]storedFix{}, s.recent
	}
	s.recent[id] = f
	return id
}

func (s *fixStore) find(id string) storedFix {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.recent[id]; f.edits != nil {
		return f
	}
	return s.older[id]
}

// TidyApplyFixes serves clang_tidy__apply_fixes.
func (h *Handler) TidyApplyFixes(ctx context.Context, in api.ClangTidyApplyFixesInput) (out api.ClangTidyApplyFixesOutput, err error) {
	const rerun = "call clang_tidy__run again, and pass all of a file's fixes in one call"
	var edits []fixEdit
	var renames []*rename
	hashes := map[string]string{}
	ids := slices.Compact(slices.Sorted(slices.Values(in.FixIDs)))
	out.Fixes = len(ids)
	for _, id := range ids {
		f := h.fixes.find(id)
		if f.edits == nil {
			return out, fault.New(errcode.HandleExpired, "there is no fix %.40q; nothing was written", id).WithHint("clang_tidy__run gives each fix_id; ids last as long as the server, so not from one `forgemcp call` to the next")
		}
		if f.rename != nil {
			renames = append(renames, f.rename)
		}
		for _, e := range f.edits {
			if cmp.Or(hashes[e.path], e.sha256) != e.sha256 {
				return out, fault.New(errcode.SnapshotConflict, "the fixes are for different states of %s; nothing was written", e.path).WithHint(rerun)
			}
			e.id, hashes[e.path] = id, e.sha256
			edits = append(edits, e)
		}
	}
	slices.SortStableFunc(edits, inFileOrder)
	edits, first, second := withoutRepeats(edits)
	if first != nil {
		return out, fault.New(errcode.InvalidArguments, "%s and %s overlap in %s; nothing was written", first.id, second.id, first.path).
			WithHint("leave one out, then call clang_tidy__run again to see what remains")
	}
	// In a file that has changed, a rename's own edits would look like leftovers. The commit reports that.
	if len(renames) > 0 && h.unchanged(hashes) {
		if err := h.checkRenames(ctx, edits, renames); err != nil {
			return out, err
		}
	}
	byPath := map[string][]textpos.Edit{}
	for _, e := range edits {
		byPath[e.path] = append(byPath[e.path], e.Edit)
	}
	var writes []edit.Write
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		writes = append(writes, edit.Write{Path: path, Expect: hashes[path], Content: func(old *workfs.File) ([]byte, error) {
			return old.ApplyFitted(byPath[path])
		}})
	}
	if out.Edited, err = h.commit(ctx, writes, in.DryRun); fault.Is(err, errcode.SnapshotConflict) {
		err = fault.From(err).WithHint(rerun)
	}
	return out, err
}

// unchanged reports whether each file still has its hash.
func (h *Handler) unchanged(hashes map[string]string) bool {
	for path, hash := range hashes {
		if file, err := h.opts.FS.Read(path); err != nil || file.SHA256 != hash {
			return false
		}
	}
	return true
}
