package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/workspace/search"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const namedUnreadable = 5

// ListFiles walks the whole folder for the total, and holds only one page.
func (h *Handler) ListFiles(ctx context.Context, in api.WorkspaceListFilesInput) (out api.WorkspaceListFilesOutput, err error) {
	dir, err := h.files.Resolve(in.Path)
	if err != nil {
		return out, err
	}
	glob, err := search.NewGlob(in.Glob, dir)
	if err != nil {
		return out, err
	}
	recursive := in.Recursive || in.Glob != ""
	options := workfs.WalkOptions{Ignored: in.IncludeIgnored, Unreadable: func(rel string) {
		if len(out.Unreadable) < namedUnreadable {
			out.Unreadable = append(out.Unreadable, rel)
		}
	}}
	var gitFailure error
	options.GitFailed = func(err error) { gitFailure = err }
	err = h.files.Walk(ctx, in.Path, options, func(e workfs.Entry) error {
		if recursive && e.IsDir() || in.Glob != "" && !glob.Matches(e.Path) {
			return nil
		}
		if out.Total++; out.Total > in.Offset && len(out.Files) < in.Limit {
			out.Files = append(out.Files, listed(e))
		}
		if e.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	shown := slices.Clone(out.Unreadable)
	for _, file := range out.Files {
		shown = append(shown, file.Path)
	}
	out.Warning = search.Warning(shown, gitFailure)
	if next := in.Offset + len(out.Files); next < out.Total {
		out.Truncated = &wire.Truncation{Omitted: map[string]int{"files": out.Total - next}, Hint: fmt.Sprintf("call again with offset %d", next)}
	}
	return out, err
}

func listed(e workfs.Entry) api.ListedFile {
	file := api.ListedFile{Path: e.Path}
	if e.IsDir() {
		file.Kind = "directory"
	} else if !e.Type().IsRegular() {
		file.Kind = "link"
	} else if info, err := e.Info(); err == nil {
		file.SizeBytes = new(int(info.Size()))
	}
	return file
}
