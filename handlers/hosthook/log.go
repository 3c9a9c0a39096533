package hosthook

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const logPattern = "build-*.log"

// afterCommand returns what should replace a shell command's output, or "" to leave it.
func (h Hook) afterCommand(ctx context.Context, e event, output string, exitCode int) (string, error) {
	b := parseBuild(e.Input.Command)
	if b.Command == nil || len(output) <= limit.HostHookShortOutput {
		return "", nil
	}
	e.Dir = hostfs.Abs(e.Dir, e.Input.Dir)
	b.Dir, b.ExitCode = hostfs.Abs(e.Dir, b.Dir), exitCode
	return h.shorten(ctx, b, io.NewSectionReader(strings.NewReader(output), 0, int64(len(output))))
}

// nativeBuild matches a log of C or C++ work. Make also drives projects in other languages.
var nativeBuild = lazy.Regexp(`\w\.(?:c|cc|cpp|cxx|o|obj|lo)\b|Built target |Test project |Testsuite summary `)

// shorten returns a log's short form, or "" if the log itself serves better: it is short already,
// it is about something else, or the command failed for a reason that the short form lacks.
// The log is stored only if there is a short form to name it.
func (h Hook) shorten(ctx context.Context, b Build, log *io.SectionReader) (string, error) {
	whole := func() *bufio.Reader { return bufio.NewReader(io.NewSectionReader(log, 0, log.Size())) }
	if log.Size() <= limit.HostHookShortOutput || !nativeBuild.Get().MatchReader(whole()) {
		return "", nil
	}
	kept, err := h.create(logPattern)
	if err != nil {
		return "", err
	}
	b.Log = kept.Name()
	text, explained, err := h.Condense(ctx, b, whole(), kept)
	err = errors.Join(err, kept.Close())
	if err != nil || text == "" || b.ExitCode != 0 && !explained || int64(len(text)) >= log.Size() {
		os.Remove(b.Log)
		return "", err
	}
	return strings.TrimSpace(text), nil
}

// create returns a new file that only the user can read.
func (h Hook) create(pattern string) (*os.File, error) {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return nil, err
	}
	h.prune()
	return os.CreateTemp(h.Dir, pattern)
}

// store writes a new file, and returns its path.
func (h Hook) store(pattern, content string) (string, error) {
	file, err := h.create(pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}

// prune removes the oldest files beyond the limits.
func (h Hook) prune() {
	entries, _ := os.ReadDir(h.Dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= limit.HostHookFiles || time.Since(file.ModTime()) > limit.HostHookFileLife {
			os.Remove(filepath.Join(h.Dir, file.Name()))
		}
	}
}
