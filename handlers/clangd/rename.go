package clangd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/rename"
	"forgemcp.example/forgemcp/handlers/clangd/session"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// PrepareRename serves clangd__prepare_rename.
func (h *Handler) PrepareRename(ctx context.Context, in api.ClangdPrepareRenameInput) (out api.ClangdPrepareRenameOutput, err error) {
	err = h.at(ctx, in.ClangdTarget, session.File, func(q *session.Query, place session.Place) error {
		name, err := renamable(ctx, q, place)
		if err == nil {
			out = api.ClangdPrepareRenameOutput{Placeholder: name.text, Location: q.Locate(place.Doc.URI, name.start)}
			out.EndColumn = out.Column + textpos.CodePoints.Count(name.text)
		}
		return err
	})
	return out, err
}

type spelledName struct {
	text  string
	start lsp.Position
}

// renamable returns the name at a place, or why clangd will not rename it.
func renamable(ctx context.Context, q *session.Query, place session.Place) (spelledName, error) {
	// Older versions answer with a bare range.
	var answer struct {
		lsp.Range
		Nested *lsp.Range `json:"range"`
	}
	if err := q.Call(ctx, "textDocument/prepareRename", place.Params(), &answer); err != nil {
		return spelledName{}, renameRefusal(q, place, err)
	}
	if answer.Nested != nil {
		answer.Range = *answer.Nested
	}
	return spelledName{cxxlex.WordAt(place.Doc.Text, place.Doc.OffsetOf(answer.Start)), answer.Start}, nil
}

// renameRefusal gives a code to one of clangd's refusals, which differ only in their text.
func renameRefusal(q *session.Query, place session.Place, err error) error {
	refusal, refused := errors.AsType[*lsp.Error](err)
	if !refused {
		return err
	}
	switch says := func(text string) bool { return strings.Contains(refusal.Message, text) }; {
	case says("no symbol"):
		return noSymbolAt(q, place)
	case says("conflict"):
		return fault.New(errcode.RenameUnsafe, "%s", refusal.Message).WithHint("nothing was written; choose another name")
	case says("invalid name"), says("same as the old"):
		return fault.New(errcode.InvalidArguments, "%s", refusal.Message).WithHint("choose another new_name")
	}
	return fault.New(errcode.Unsupported, "%s", refusal.Message).WithHint("clangd__references lists the places to edit by hand")
}

// Rename serves clangd__rename.
func (h *Handler) Rename(ctx context.Context, in api.ClangdRenameInput) (out api.ClangdRenameOutput, err error) {
	if !cxxlex.IsIdentifier(in.NewName) {
		return out, fault.New(errcode.InvalidArguments, "new_name %q is not an identifier", bound.Text(in.NewName, 80)).
			WithHint("give the bare name, without a scope")
	}
	var plan rename.Plan
	err = h.at(ctx, in.ClangdTarget, session.Relations, func(q *session.Query, place session.Place) error {
		if err := q.RequireComplete(); err != nil {
			return err
		}
		if err := requireHash(place.Doc, in.ExpectedSHA256); err != nil {
			return err
		}
		name, err := renamable(ctx, q, place)
		if err != nil {
			return err
		}
		plan, err = rename.Make(ctx, h.opts.FS, q, place, name.text, in.NewName)
		return renameRefusal(q, place, err)
	})
	switch {
	case err != nil:
		return out, err
	case len(plan.Clashes) > 0 && !in.Force:
		return out, fault.New(errcode.RenameUnsafe, "the name %s is taken:%s", in.NewName, listPlaces(plan.Clashes)).
			WithHint("nothing was written; choose another name, or pass force: true")
	case len(plan.Doubts) > 0 && !in.Force:
		return out, fault.New(errcode.RenameUnsafe, "the rename might miss a use:%s", listPlaces(plan.Doubts))
	}
	var writes []workfs.Write
	for _, file := range plan.Files {
		writes = append(writes, writeOf(file.Doc, file.Edits))
		out.Edits += len(file.Edits)
	}
	out.Complete, out.NotRenamed = len(plan.Doubts) == 0, plan.Doubts
	out.Refactored, err = h.commit(ctx, writes, in.DryRun)
	return out, err
}

func listPlaces(places []wire.Note) string {
	var list strings.Builder
	for _, p := range places[:min(len(places), limit.ClangdCandidates)] {
		fmt.Fprintf(&list, "\n%s:%d:%d: %s: %s", p.Path, p.Line, p.Column, p.Message, p.Text)
	}
	if more := len(places) - limit.ClangdCandidates; more > 0 {
		fmt.Fprintf(&list, "\nand %d more", more)
	}
	return list.String()
}
