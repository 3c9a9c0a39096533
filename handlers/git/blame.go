package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/git/porcelain"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Blame implements git__blame.
func (h *Handler) Blame(ctx context.Context, in api.GitBlameInput) (out api.GitBlameOutput, err error) {
	path, err := h.files.Resolve(in.Path)
	if err != nil {
		return out, err
	}
	var text lineCounter
	args := []string{"blame", "--porcelain"}
	if in.Revision == "" {
		path, err = h.readTracked(ctx, path, &text)
	} else {
		var commit string
		commit, err = h.readCommitted(ctx, path, in.Revision, &text)
		args = append(args, commit)
	}
	switch out.TotalLines = text.lines(); {
	case err != nil:
		return out, err
	case text.binary:
		return out, fault.New(errcode.EncodingError, "git takes %s for binary", path).WithHint("git__log with a path lists the commits that changed it")
	case in.LineEnd != 0 && in.LineEnd < in.LineStart:
		return out, fault.New(errcode.InvalidArguments, "line_end %d is before line_start %d", in.LineEnd, in.LineStart)
	case in.LineStart > max(out.TotalLines, 1):
		return out, fault.New(errcode.InvalidArguments, "line_start is %d, but %s has %d lines", in.LineStart, path, out.TotalLines)
	case out.TotalLines == 0:
		return out, nil
	}

	wanted, most := out.TotalLines, limit.BlameLines
	if in.LineEnd != 0 {
		wanted, most = min(in.LineEnd, wanted), limit.MaxBlameLines
	}
	last := min(wanted, in.LineStart+most-1)
	if last < wanted {
		out.Truncated = &wire.Truncation{Omitted: map[string]int{"lines": wanted - last}, Hint: fmt.Sprintf("call again with line_start %d", last+1)}
	}
	var parser porcelain.Blame
	lines := proc.NewLineWriter(2*limit.GitLine, func(line []byte) { parser.Line(bound.Text(string(line), limit.GitLine)) })
	err = h.git.Run(ctx, gitcmd.Command{Args: append(args, fmt.Sprintf("-L%d,%d", in.LineStart, last)), Paths: []string{path}, Stdout: lines})
	lines.Close()
	out.Lines = parser.Lines
	return out, err
}

// readTracked copies a file on disk, and returns the path that its links lead to.
func (h *Handler) readTracked(ctx context.Context, path string, to io.Writer) (string, error) {
	file, _, err := h.files.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if target, err := filepath.EvalSymlinks(h.files.Abs(path)); err == nil {
		path, _ = h.files.Rel(target)
	}
	if tracked, err := h.git.Tracks(ctx, path); err != nil {
		return "", err
	} else if !tracked {
		return "", fault.New(errcode.FileNotFound, "git does not track %s", path).WithHint("an untracked file has no history")
	}
	if _, err := h.commit(ctx, "HEAD"); err != nil {
		return "", err
	}
	_, err = io.Copy(to, file)
	return path, err
}

// readCommitted copies a file as it was at a revision, and returns that commit.
func (h *Handler) readCommitted(ctx context.Context, path, revision string, to io.Writer) (string, error) {
	if h.files.WasSecret(path) {
		return "", workfs.SecretError(path)
	}
	commit, err := h.commit(ctx, revision)
	if err != nil {
		return "", err
	}
	err = h.git.Run(ctx, gitcmd.Command{Args: []string{"cat-file", "blob", commit + ":./" + path}, Stdout: to})
	if fault.Is(err, errcode.ToolFailed) {
		err = fault.New(errcode.FileNotFound, "%.100q has no file %s, or it was never fetched", revision, path).WithHint("git__log with a path lists the commits that changed it")
	}
	return commit, err
}

// lineCounter counts lines as git does.
type lineCounter struct {
	ended           int
	unended, binary bool
}

func (c *lineCounter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		c.ended += bytes.Count(p, []byte("\n"))
		c.unended = p[len(p)-1] != '\n'
		c.binary = c.binary || bytes.IndexByte(p, 0) >= 0
	}
	return len(p), nil
}

func (c *lineCounter) lines() int {
	if c.unended {
		return c.ended + 1
	}
	return c.ended
}
