package quality

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// FormatCheck serves clang_format__check.
func (h *Handler) FormatCheck(ctx context.Context, in api.ClangFormatCheckInput) (out api.ClangFormatCheckOutput, err error) {
	results, err := h.format(ctx, in.Paths, in.Changed, in.FallbackStyle)
	if err != nil {
		return out, err
	}
	var untidy, failed, rest []api.FormatCheck
	for _, r := range results {
		file := api.FormatCheck{Path: r.path, SnapshotSHA256: r.sha256, WouldChange: r.after != nil, Skipped: r.skipped, Error: r.incomplete, Warning: r.warning}
		if r.err != nil {
			file.Error = r.err.Message + "; " + r.err.Hint
		} else if r.skipped == "" {
			out.Checked++
		}
		switch {
		case file.WouldChange:
			file.Diff = edit.Diff(r.path, r.before, r.after)
			untidy = append(untidy, file)
		case file.Error != "":
			failed = append(failed, file)
		case r.named || r.skipped != "" || r.warning != "":
			rest = append(rest, file)
		}
	}
	out.Files = slices.Concat(untidy, failed, rest)
	if i := slices.IndexFunc(results, func(r formatted) bool { return r.unstyled }); i >= 0 {
		out.Warning = "files with no .clang-format, such as " + results[i].path + ", were compared with the LLVM style; fallback_style chooses another"
	}
	out.Clean = len(untidy)+len(failed) == 0 && (out.Checked > 0 || in.Changed)
	h.remember(&h.lastFormat, fmt.Sprintf("last format check: %d of %d files would change", len(untidy), out.Checked))
	return out, nil
}

// FormatApply serves clang_format__apply.
func (h *Handler) FormatApply(ctx context.Context, in api.ClangFormatApplyInput) (out api.ClangFormatApplyOutput, err error) {
	paths := in.Paths
	for _, file := range in.Files {
		rel, err := h.checkGuard(file)
		if err != nil {
			return out, err
		}
		paths = append(paths, rel)
	}
	results, err := h.format(ctx, paths, in.Changed, in.FallbackStyle)
	if err != nil {
		return out, err
	}
	guards := map[string]string{}
	for i, file := range in.Files {
		guards[paths[len(in.Paths)+i]] = strings.ToLower(file.ExpectedSHA256)
	}
	var writes []edit.Write
	var incomplete []string
	for _, r := range results {
		switch {
		case r.err != nil:
			return out, r.err
		case r.unstyled && r.after != nil && guards[r.path] == "":
			// A hash shows that the caller has seen the check's diff and warning.
			return out, fault.New(errcode.InvalidConfig, "no .clang-format applies to %s; nothing was written", r.path).
				WithHint(`add one, or pass fallback_style; "LLVM" is clang-format's own default`)
		case r.skipped != "":
			out.Skipped = append(out.Skipped, api.PassedOver{Path: r.path, Reason: r.skipped})
		case r.incomplete != "":
			incomplete = append(incomplete, r.path+": "+r.incomplete)
		}
		if r.after == nil {
			continue
		}
		writes = append(writes, edit.Write{Path: r.path, Expect: cmp.Or(guards[r.path], r.sha256), Content: func(old *workfs.File) ([]byte, error) {
			if !bytes.Equal(old.Raw, r.before) {
				return nil, conflict(r.path)
			}
			return r.after, nil
		}})
	}
	if out.Edited, err = h.commit(ctx, writes, false); err != nil {
		return out, err
	}
	if len(incomplete) > 0 {
		out.Warning = strings.TrimSuffix(fewOf(incomplete, "; ")+"; "+out.Warning, "; ")
	}
	h.remember(&h.lastFormat, fmt.Sprintf("last format: %d files changed", len(out.Changes)))
	return out, nil
}

// checkGuard refuses a stale hash even for a file that will need no change.
func (h *Handler) checkGuard(guard api.GuardedFile) (rel string, err error) {
	file, err := h.opts.FS.Read(guard.Path)
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(file.SHA256, guard.ExpectedSHA256) {
		return "", conflict(file.Path)
	}
	return file.Path, nil
}

func conflict(rel string) error {
	return fault.New(errcode.SnapshotConflict, "%s has changed since it was checked; nothing was written", rel).
		WithHint("call clang_format__check for its new hash")
}

func (h *Handler) commit(ctx context.Context, writes []edit.Write, dryRun bool) (api.Edited, error) {
	if len(writes) == 0 {
		return api.Edited{Applied: !dryRun}, nil
	}
	do := edit.New(h.opts.FS).Commit
	if dryRun {
		do = edit.New(h.opts.FS).Preview
	}
	outcome, err := do(ctx, writes)
	return api.Edited{Applied: !dryRun, Changes: outcome.Changes, Diff: outcome.Diff, Warning: outcome.Warning}, err
}

// fewOf joins the first items, and counts the rest.
func fewOf(items []string, separator string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:shown], separator), separator, len(items)-shown)
}
