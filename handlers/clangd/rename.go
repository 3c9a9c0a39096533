package clangd

import (
	"context"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/nav"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// PrepareRename serves clangd__prepare_rename.
func (h *Handler) PrepareRename(ctx context.Context, in api.ClangdPrepareRenameInput) (out api.ClangdPrepareRenameOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, _ *nav.Navigator, target nav.Target) error {
		name, err := renamable(q, target)
		out = api.ClangdPrepareRenameOutput{Placeholder: name, Location: q.Location(target.At)}
		out.EndColumn = out.Column + textpos.CodePoints.Count(name)
		return err
	})
	return out, err
}

// renamable returns the identifier that a target has, or why it cannot be given another.
func renamable(q *session.Query, target nav.Target) (string, error) {
	if len(target.Symbols) == 0 {
		return "", nav.NoSymbolAt(q.Location(target.At))
	}
	s := target.Symbols[0]
	name, why := strings.TrimPrefix(s.Name, "~"), ""
	switch {
	case s.Kind == shard.Macro || s.Kind == shard.Namespace:
		why = "it is a " + s.Kind.String()
	case !cxxlex.IsIdentifier(name):
		why = "its name is not an identifier"
	case s.Library != nil:
		why = "a library declares it"
	case name == "main" && s.Scope == "" && s.Kind == shard.Function:
		why = "the program starts there"
	default:
		return name, nil
	}
	return "", fault.New(errcode.Unsupported, "%s cannot be renamed: %s", s.Name, why).
		WithHint("clangd__references lists the places to edit by hand")
}

// Rename serves clangd__rename.
func (h *Handler) Rename(ctx context.Context, in api.ClangdRenameInput) (out api.ClangdRenameOutput, err error) {
	if !cxxlex.IsName(in.NewName) {
		return out, fault.New(errcode.InvalidArguments, "new_name %q is a keyword, or not an identifier", bound.Text(in.NewName, 80)).
			WithHint("give the bare name, without a scope")
	}
	var plan renamePlan
	err = h.at(ctx, in.ClangdTarget, func(q *session.Query, n *nav.Navigator, target nav.Target) (err error) {
		plan, err = h.planRename(ctx, q, n, target, in)
		return err
	})
	switch {
	case err != nil:
		return out, err
	case len(plan.clashes) > 0 && !in.Force:
		return out, fault.New(errcode.RenameUnsafe, "the name %s is taken:%s", in.NewName, listNotes(plan.clashes)).
			WithHint("nothing was written; choose another name, or pass force: true")
	case len(plan.doubts) > 0 && !in.Force:
		return out, fault.New(errcode.RenameUnsafe, "the rename might miss a use:%s", listNotes(plan.doubts))
	}
	out.Edits, out.Complete, out.NotRenamed = plan.edits, len(plan.doubts) == 0, plan.doubts
	out.Refactored, err = h.commit(ctx, plan.writes, in.DryRun)
	return out, err
}

// A renamePlan is a rename that is not yet made.
type renamePlan struct {
	// writes holds the certain uses, of which there are edits.
	writes []edit.Write
	edits  int
	// doubts may be uses too, and clashes are where the new name already means something.
	doubts, clashes []wire.Note
}

func (h *Handler) planRename(ctx context.Context, q *session.Query, n *nav.Navigator, target nav.Target, in api.ClangdRenameInput) (plan renamePlan, err error) {
	if err := q.RequireComplete(); err != nil {
		return plan, err
	}
	oldName, err := renamable(q, target)
	if err != nil {
		return plan, err
	}
	if oldName == in.NewName {
		return plan, fault.New(errcode.InvalidArguments, "the symbol is already named %s", oldName).WithHint("choose another new_name")
	}
	if doc := q.Read(target.At.Path); doc != nil {
		if err := requireHash(doc, in.ExpectedSHA256); err != nil {
			return plan, err
		}
	}
	renaming, err := n.Rename(ctx, target, in.NewName)
	if err != nil {
		return plan, err
	}
	if err := q.RequireComplete(); err != nil {
		return plan, err
	}
	edits := map[*session.Document][]textpos.Edit{}
	var docs []*session.Document
	for _, at := range renaming.Places {
		doc := q.Read(at.Path)
		if why := h.whyNotEdited(doc, at, oldName); why != "" {
			renaming.Doubts = append(renaming.Doubts, nav.Doubt{Place: at, Reason: why})
			continue
		}
		if edits[doc] == nil {
			docs = append(docs, doc)
		}
		edits[doc] = append(edits[doc], textpos.Edit{Start: at.Offset, End: at.Offset + len(oldName), New: in.NewName})
		plan.edits++
	}
	for _, doc := range docs {
		plan.writes = append(plan.writes, writeOf(doc, edits[doc]))
	}
	plan.doubts, plan.clashes = notesOf(q, renaming.Doubts), notesOf(q, renaming.Clashes)
	return plan, nil
}

func (h *Handler) whyNotEdited(doc *session.Document, at nav.Place, oldName string) string {
	if doc == nil {
		return "the file may not be read"
	}
	if _, err := h.opts.FS.ResolveWritable(doc.Path); err != nil || doc.External {
		return "in a build tree, outside the workspace, or not writable"
	}
	if cxxlex.WordAt(doc.Text, min(at.Offset, len(doc.Text))) != oldName {
		return "the file changed during the search"
	}
	return ""
}

func notesOf(q *session.Query, doubts []nav.Doubt) (notes []wire.Note) {
	for _, d := range doubts {
		notes = append(notes, wire.Note{Message: d.Reason, Location: q.Location(d.Place)})
	}
	return notes
}

func listNotes(places []wire.Note) string {
	var list strings.Builder
	for _, p := range places[:min(len(places), limit.ClangdCandidates)] {
		fmt.Fprintf(&list, "\n%s:%d:%d: %s: %s", p.Path, p.Line, p.Column, p.Message, p.Text)
	}
	if more := len(places) - limit.ClangdCandidates; more > 0 {
		fmt.Fprintf(&list, "\nand %d more", more)
	}
	return list.String()
}
