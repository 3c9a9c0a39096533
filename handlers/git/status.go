package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/git/porcelain"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// Status implements git__status.
func (h *Handler) Status(ctx context.Context, in api.GitStatusInput) (out api.GitStatusOutput, err error) {
	path, err := h.files.Resolve(in.Path)
	if err != nil {
		return out, err
	}
	repo, err := h.git.Repository(ctx)
	if err != nil {
		return out, err
	}
	seen := h.newSighting(repo)
	found, err := h.readStatus(ctx, repo, path, in.Offset, in.Path != "")
	if err == nil && found.allUntracked {
		found, err = h.readStatus(ctx, repo, path, in.Offset, true)
	}
	if err != nil {
		return out, err
	}
	operation, err := h.git.Operation(ctx)
	if err != nil {
		return out, err
	}

	files := page[api.GitFile]{offset: in.Offset, size: limit.GitFiles}
	for _, file := range slices.Concat(found.conflicts, found.others) {
		files.add(file)
	}
	files.total = found.total
	branch := found.branch
	out = api.GitStatusOutput{
		Branch: cmp.Or(branch.Name, "HEAD"), Detached: branch.Name == "", Head: branch.Head, Upstream: branch.Upstream,
		Operation: operation, Clean: found.total == 0 && !found.hidden, Counts: found.counts, Files: files.items, Truncated: files.rest("files"),
	}
	if branch.Compared {
		out.Ahead, out.Behind = &branch.Ahead, &branch.Behind
	} else if branch.Upstream != "" && branch.Head != "" {
		out.Warnings = []string{fmt.Sprintf("the upstream %s is gone", branch.Upstream)}
	}
	if found.hidden {
		out.Warnings = append(out.Warnings, hiddenWarning)
	}
	if slices.ContainsFunc(out.Files, func(file api.GitFile) bool { return !utf8.ValidString(file.Path) || !utf8.ValidString(file.OldPath) }) {
		out.Warnings = append(out.Warnings, "in a file name, bytes that are not UTF-8 are shown as U+FFFD; no path argument can name that file, but its folder can be named")
	}
	var modified []string
	for _, file := range out.Files {
		if file.Unstaged == "modified" {
			modified = append(modified, file.Path)
		}
	}
	warnings, err := h.filterWarning(ctx, modified)
	out.Warnings = append(out.Warnings, warnings...)
	if path == "." {
		h.remember(seen, out)
	}
	return out, err
}

// changes is a status, with no more entries than one page can need.
type changes struct {
	branch            porcelain.Branch
	counts            api.GitCounts
	total             int
	conflicts, others []api.GitFile
	// allUntracked is set when git named the workspace itself as an untracked folder.
	allUntracked bool
	// hidden is set when the policy kept a change out.
	hidden bool
}

func (h *Handler) readStatus(ctx context.Context, repo gitcmd.Repository, path string, offset int, openFolders bool) (found changes, err error) {
	parser := porcelain.Status{File: func(file api.GitFile) {
		var inside bool
		if file.Path, inside = repo.Rel(file.Path); !inside || file.Path == "" {
			found.allUntracked = found.allUntracked || file.Untracked
			return
		}
		if file.OldPath, _ = repo.Rel(file.OldPath); h.files.Hides(file.OldPath) {
			file.OldPath = ""
		}
		if h.files.Hides(file.Path) {
			found.hidden = true
			return
		}
		found.count(file)
		list := &found.others
		if file.Conflicted != "" {
			list = &found.conflicts
		}
		if len(*list)-limit.GitFiles < offset {
			*list = append(*list, file)
		}
	}}
	command := gitcmd.Command{
		Args:   []string{"status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--renames"},
		Stdout: gitcmd.Fields(parser.Field),
	}
	if openFolders {
		command.Args = append(command.Args, "--untracked-files=all")
	}
	// Any path at all stops git from using its cache of untracked files.
	if path != "." || repo.Prefix != "" {
		command.Paths = []string{path}
	}
	err = h.git.Run(ctx, command)
	found.branch = parser.Branch
	return found, err
}

func (c *changes) count(file api.GitFile) {
	c.total++
	if file.Staged != "" {
		c.counts.Staged++
	}
	switch {
	case file.Unstaged != "":
		c.counts.Unstaged++
	case file.Untracked:
		c.counts.Untracked++
	case file.Conflicted != "":
		c.counts.Conflicted++
	}
}

// filterWarning says which of the files on disk were compared without their filter.
func (h *Handler) filterWarning(ctx context.Context, paths []string) ([]string, error) {
	filtered, err := h.git.Filtered(ctx, paths)
	if len(filtered) == 0 {
		return nil, err
	}
	names := strings.Join(filtered[:min(len(filtered), 3)], ", ")
	if len(filtered) > 3 {
		names += fmt.Sprintf(" and %d more", len(filtered)-3)
	}
	return []string{"a read runs no filter, such as Git LFS, so these may only look modified: " + names}, err
}
