package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/runtime/progress"
)

// printer returns what prints causes on stdout, with paths that start at the working folder.
func (inv *invocation) printer() *report.Printer {
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	root, _ := filepath.EvalSymlinks(inv.config.Workspace)
	colour := inv.config.Getenv("NO_COLOR") == "" && inv.takesEscapes(inv.stdout)
	return &report.Printer{Out: inv.stdout, Colour: colour, Root: root, Dir: dir}
}

// takesEscapes reports whether a stream is a terminal that can colour and redraw a line.
func (inv *invocation) takesEscapes(stream io.Writer) bool {
	return isTerminal(stream) && inv.config.Getenv("TERM") != "dumb" && enableEscapes(stream.(*os.File))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// showProgress keeps one line of progress on stderr, if that is a terminal.
func (inv *invocation) showProgress(ctx context.Context) (_ context.Context, stop func()) {
	if !inv.takesEscapes(inv.stderr) {
		return ctx, func() {}
	}
	const clearLine = "\r\x1b[K"
	started := time.Now()
	ctx, stopPacing := progress.Paced(ctx, func(update progress.Update) error {
		line := []rune(progressLine(update, time.Since(started)))
		// A line that wraps could not be drawn over.
		if width, _, _ := term.GetSize(int(inv.stderr.Fd())); width > 0 && len(line) >= width {
			line = line[:width-1]
		}
		_, err := fmt.Fprint(inv.stderr, clearLine, string(line))
		return err
	})
	return ctx, func() {
		stopPacing()
		fmt.Fprint(inv.stderr, clearLine)
	}
}

// progressLine returns such a line as "[=====     ] building 12/24, 3s".
func progressLine(update progress.Update, elapsed time.Duration) string {
	const width = 24
	line := report.Harmless(update.Message)
	if update.Total > 0 {
		filled := strings.Repeat("=", min(max(width*update.Done/update.Total, 0), width))
		line = fmt.Sprintf("[%-*s] %s %d/%d", width, filled, line, update.Done, update.Total)
	}
	if elapsed >= time.Second {
		line += ", " + elapsed.Truncate(time.Second).String()
	}
	return line
}
