package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/git/porcelain"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// Diff implements git__diff.
func (h *Handler) Diff(ctx context.Context, in api.GitDiffInput) (out api.GitDiffOutput, err error) {
	var sides []string
	if in.Staged {
		sides = append(sides, "--cached")
	}
	if in.Revision != "" {
		commit, err := h.commit(ctx, in.Revision)
		if err != nil {
			return out, err
		}
		sides = append(sides, commit)
	}
	out, err = h.compare(ctx, "diff", sides, in.GitPatchIn)
	if err != nil {
		return out, err
	}
	var warnings []string
	if out.TotalFiles == 0 && in.Path != "" {
		warnings, err = h.untrackedWarning(ctx, in.Path)
	} else if !in.Staged {
		var paths []string
		for _, file := range out.Files {
			paths = append(paths, file.Path)
		}
		warnings, err = h.filterWarning(ctx, paths)
	}
	out.Warnings = append(out.Warnings, warnings...)
	return out, err
}

// untrackedWarning keeps an empty diff from passing for an unchanged file.
func (h *Handler) untrackedWarning(ctx context.Context, name string) ([]string, error) {
	path, err := h.files.Resolve(name)
	if err != nil {
		return nil, err
	}
	if tracked, err := h.git.Tracks(ctx, path); tracked || err != nil {
		return nil, err
	}
	if _, err := os.Lstat(h.files.Abs(path)); err != nil {
		return []string{path + " is neither on disk nor in the index"}, nil
	}
	return []string{path + " is untracked, so no diff shows it"}, nil
}

// DiffRefs implements git__diff_refs.
func (h *Handler) DiffRefs(ctx context.Context, in api.GitDiffRefsInput) (out api.GitDiffRefsOutput, err error) {
	from, err := h.commit(ctx, in.From)
	if err != nil {
		return out, err
	}
	to, err := h.commit(ctx, in.To)
	if err != nil {
		return out, err
	}
	sides := []string{from, to}
	if in.MergeBase {
		sides = []string{from + "..." + to}
	}
	diff, err := h.compare(ctx, "diff", sides, in.GitPatchIn)
	return api.GitDiffRefsOutput(diff), err
}

// compare lists the files of a diff, and reads one page of its patch. It runs
// git for each, since git interleaves the two where there are conflicts.
func (h *Handler) compare(ctx context.Context, subcommand string, sides []string, in api.GitPatchIn) (out api.GitDiffOutput, err error) {
	path, err := h.files.Resolve(in.Path)
	if err != nil {
		return out, err
	}
	repo, err := h.git.Repository(ctx)
	if err != nil {
		return out, err
	}
	// A conflict's combined diff ignores --relative, so a subfolder gets a plain one.
	if len(sides) == 0 && repo.Prefix != "" {
		sides = []string{"--ours"}
	}
	hidden, err := h.hiddenIn(ctx, subcommand, sides, path)
	if err != nil {
		return out, err
	}
	var except []string
	run := func(stdout io.Writer, format ...string) error {
		args := slices.Concat([]string{subcommand, "--relative", "--find-renames"}, format, sides)
		return h.git.Run(ctx, gitcmd.Command{Args: args, Paths: []string{path}, Except: except, Stdout: stdout})
	}
	contextLines := 3
	if in.ContextLines != nil {
		contextLines = *in.ContextLines
	}
	var files page[api.GitDiffFile]
	var patch lineWindow
	var secrets []string
	add := func(file api.GitDiffFile) {
		files.add(file)
		if h.files.WasSecret(file.Path) && !slices.Contains(secrets, file.Path) {
			secrets = append(secrets, file.Path)
		}
	}
	read := func() error {
		both := pool.New().WithErrors().WithFirstError()
		both.Go(func() error {
			return run(gitcmd.Fields((&porcelain.Diff{Prefix: repo.Prefix, File: add}).Field), "--raw", "--numstat", "-z")
		})
		both.Go(func() error { return run(&patch, "--patch", fmt.Sprintf("--unified=%d", contextLines)) })
		return both.Wait()
	}
	// Few diffs have a secret file, so only those are read again. Leaving out one end of a rename can bring up the other.
	for known := -1; known < len(secrets); {
		known, except = len(secrets), slices.Concat(hidden, secrets)
		files, patch = page[api.GitDiffFile]{size: limit.GitFiles}, lineWindow{skip: in.LineStart - 1}
		if err := read(); err != nil {
			return out, err
		}
	}
	if in.LineStart > max(patch.lines, 1) {
		return out, fault.New(errcode.InvalidArguments, "line_start is %d, but the patch has %d lines", in.LineStart, patch.lines).
			WithHint("line_start counts the lines of the patch, from 1")
	}

	out.GitPatch = api.GitPatch{TotalFiles: files.total, Patch: string(patch.text)}
	if !utf8.Valid(patch.text[:bytes.LastIndexByte(patch.text, '\n')+1]) {
		out.Warnings = []string{"bytes that are not UTF-8 are shown as U+FFFD"}
	}
	if len(hidden) > 0 {
		out.Warnings = append(out.Warnings, hiddenWarning)
	}
	if len(secrets) > 0 {
		out.Warnings = append(out.Warnings,
			"left out, as .env files or keys that git does not track now: "+bound.Few(secrets))
	}
	cut := &wire.Truncation{Omitted: map[string]int{}}
	if patch.after > 0 {
		cut.Omitted["patch"], cut.Hint = patch.after, fmt.Sprintf("call again with line_start %d", patch.lines-patch.after+1)
	}
	if in.LineStart == 1 {
		out.Files = files.items
		if more := files.total - len(files.items); more > 0 {
			// A full window is over every budget, so the runtime says where the patch resumes.
			cut.Omitted["files"], cut.Hint = more, "path narrows the list of files"
		}
	}
	if len(cut.Omitted) > 0 {
		out.Truncated = cut
	}
	return out, nil
}

// A lineWindow keeps, of the text written to it, what follows the first skip
// lines and fills the largest budget. It counts the rest.
type lineWindow struct {
	skip int
	text []byte
	// lines counts all that have begun, and after those of which nothing is kept.
	lines, after int
	midLine      bool
}

func (w *lineWindow) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		room := limit.MaxBudget - len(w.text)
		if !w.midLine {
			if w.lines++; room == 0 {
				w.after++
			}
		}
		if w.lines > w.skip {
			w.text = append(w.text, part[:min(len(part), room)]...)
		}
		w.midLine = part[len(part)-1] != '\n'
	}
	return len(p), nil
}
