package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Span is the lines from First to Last, both included.
type Span struct{ First, Last int }

// Lines are the lines of a file on disk that differ from HEAD. There are none
// in a file that only lost lines, or was only renamed.
type Lines struct {
	// Whole is set for a file that is untracked, or that git takes for binary.
	Whole bool
	// Spans is in file order.
	Spans []Span
}

// Has reports whether a line differs.
func (l Lines) Has(line int) bool {
	i := sort.Search(len(l.Spans), func(i int) bool { return l.Spans[i].Last >= line })
	return l.Whole || i < len(l.Spans) && l.Spans[i].First <= line
}

// Changed returns the workspace's files that differ from HEAD, staged or not,
// by their paths from the workspace. Deleted files are left out. So are ignored
// files and those in submodules, unless they are among named: those are whole.
func (g *Git) Changed(ctx context.Context, named ...string) (map[string]Lines, error) {
	return g.changed(ctx, "HEAD", named)
}

// ChangedSince is Changed for the files that differ from a commit, HEAD if since is empty.
func (g *Git) ChangedSince(ctx context.Context, since string) (map[string]Lines, error) {
	if since == "" {
		return g.Changed(ctx)
	}
	base, err := g.commit(ctx, since)
	if err != nil {
		return nil, err
	}
	return g.changed(ctx, base, nil)
}

func (g *Git) changed(ctx context.Context, base string, named []string) (map[string]Lines, error) {
	diff := diffParser{files: map[string]Lines{}}
	lines := proc.NewLineWriter(16*limit.PathLength, diff.line) // two names, each byte quoted
	err := g.Run(ctx, Command{Paths: []string{"."}, Stdout: lines, Args: []string{
		"diff", "--unified=0", "--inter-hunk-context=0", "--relative", "--no-prefix", "--find-renames", "--diff-filter=d", base}})
	lines.Close()
	list := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if err != nil {
		if !errors.As(err, new(*ExitError)) || !g.unborn(ctx) {
			return nil, err
		}
		list = append(list, "--cached")
	}
	err = g.Run(ctx, Command{Args: list, Paths: []string{"."}, Stdout: Fields(func(name string) error {
		if !strings.HasSuffix(name, "/") { // a repository of its own
			diff.files[name] = Lines{Whole: true}
		}
		return nil
	})})
	if err != nil {
		return nil, err
	}
	return diff.files, g.addUnwatched(ctx, diff.files, named)
}

// unborn reports whether the branch has no commit yet.
func (g *Git) unborn(ctx context.Context) bool {
	_, err := g.Output(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	var exit *ExitError
	return errors.As(err, &exit) && exit.Status == 1
}

// addUnwatched adds, whole, the named files whose changes git would not report.
func (g *Git) addUnwatched(ctx context.Context, files map[string]Lines, named []string) error {
	var unknown []string
	for _, name := range named {
		if _, changed := files[name]; !changed {
			files[name], unknown = Lines{Whole: true}, append(unknown, name)
		}
	}
	for some := range slices.Chunk(unknown, 100) { // a command line is finite
		err := g.Run(ctx, Command{Args: []string{"ls-files", "-z", "-v"}, Paths: some, Stdout: Fields(func(entry string) error {
			// Other tags stand for assume-unchanged and skip-worktree.
			if name, watched := strings.CutPrefix(entry, "H "); watched {
				delete(files, name)
			}
			return nil
		})})
		if err != nil {
			return err
		}
	}
	return nil
}

// diffParser reads a diff without prefixes. It never looks at the "+++" line,
// which an added line can imitate.
type diffParser struct {
	files map[string]Lines
	path  string
}

func (p *diffParser) line(raw []byte) {
	if len(raw) == 0 || raw[0] == '+' || raw[0] == '-' {
		return
	}
	if names, ok := bytes.CutPrefix(raw, []byte("diff --git ")); ok {
		p.path = ""
		if half := len(names) / 2; half > 0 && bytes.Equal(names[:half], names[half+1:]) {
			p.start(names[:half])
		}
	} else if name, ok := bytes.CutPrefix(raw, []byte("rename to ")); ok {
		p.start(name)
	} else if bytes.HasPrefix(raw, []byte("Binary files ")) && p.path != "" {
		p.files[p.path] = Lines{Whole: true}
	} else if span, ok := addedBy(raw); ok && p.path != "" {
		p.files[p.path] = Lines{Spans: append(p.files[p.path].Spans, span)}
	}
}

func (p *diffParser) start(name []byte) {
	p.path = string(name)
	if strings.HasPrefix(p.path, `"`) {
		p.path = unquote(p.path)
	}
	p.files[p.path] = Lines{}
}

// unquote undoes git's C-style quoting, and keeps bytes that are not UTF-8.
func unquote(quoted string) string {
	var name []byte
	for rest := strings.TrimSuffix(quoted[1:], `"`); rest != ""; {
		if rest[0] == '\\' {
			if c, _, tail, err := strconv.UnquoteChar(rest, '"'); err == nil {
				name, rest = append(name, byte(c)), tail
				continue
			}
		}
		name, rest = append(name, rest[0]), rest[1:]
	}
	return string(name)
}

// addedBy reads a hunk's header, such as "@@ -3,0 +4,2 @@".
func addedBy(header []byte) (Span, bool) {
	words := strings.SplitN(string(header), " ", 4)
	if len(words) < 4 || words[0] != "@@" {
		return Span{}, false
	}
	from, length, counted := strings.Cut(words[2], ",")
	first, _ := strconv.Atoi(from)
	count := 1
	if counted {
		count, _ = strconv.Atoi(length)
	}
	return Span{first, first + count - 1}, first > 0 && count > 0
}
