package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const (
	heads   = "refs/heads/"
	gitlink = "160000"
	symlink = "120000"
	absent  = "000000"
	// settings has git flush a commit, since the files that it stands for are
	// then deleted, and take a message for the UTF-8 that it is.
	settings = "GIT_CONFIG_PARAMETERS='core.fsync=committed,reference' 'i18n.commitEncoding=UTF-8'"
)

// A checkout is the top of a working tree: the source's, or a worktree's. Paths
// are from there, with forward slashes.
type checkout struct {
	dir, gitDir string
	git         *gitcmd.Git
}

func (c checkout) abs(path string) string { return filepath.Join(c.dir, filepath.FromSlash(path)) }

// line runs a command, and returns its output without the last line break.
func (c checkout) line(ctx context.Context, command gitcmd.Command) (string, error) {
	var out strings.Builder
	command.Stdout, command.Env = &out, append(command.Env, settings)
	err := c.git.Run(ctx, command)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (c checkout) run(ctx context.Context, args ...string) error {
	_, err := c.line(ctx, gitcmd.Command{Args: args})
	return err
}

// ask runs a command whose exit status 1 means no.
func (c checkout) ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	answer, err = c.line(ctx, gitcmd.Command{Args: args})
	if exit, failed := errors.AsType[*gitcmd.ExitError](err); failed && exit.Status == 1 {
		return "", false, nil
	}
	return answer, err == nil, err
}

// fields returns the output of a command with -z.
func (c checkout) fields(ctx context.Context, command gitcmd.Command) (fields []string, err error) {
	command.Stdout = gitcmd.Fields(func(field string) error {
		fields = append(fields, field)
		return nil
	})
	err = c.git.Run(ctx, command)
	return fields, err
}

// branch is "" when HEAD is detached.
func (c checkout) branch(ctx context.Context) (string, error) {
	ref, _, err := c.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, heads), err
}

// tip returns a branch's last commit, or "" if there is no such branch.
func (c checkout) tip(ctx context.Context, branch string) (string, error) {
	commit, _, err := c.ask(ctx, "rev-parse", "--quiet", "--verify", heads+branch)
	return commit, err
}

// contains reports whether a commit is, or descends from, another.
func (c checkout) contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == ancestor || commit == "" {
		return commit != "", nil
	}
	_, yes, err := c.ask(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return yes, err
}

// underWay names the git command that has stopped halfway, if one has.
func (c checkout) underWay(ctx context.Context) (string, error) {
	command, err := c.git.Operation(ctx)
	if command == gitcmd.Bisect {
		return "", err
	}
	return command, err
}

// A statusLine is a line of `git status`.
type statusLine struct {
	path           string
	staged, onDisk byte
}

func (e statusLine) untracked() bool { return e.staged == '?' }

func (e statusLine) unmerged() bool {
	return e.staged == 'U' || e.onDisk == 'U' || e.staged == e.onDisk && (e.staged == 'A' || e.staged == 'D')
}

// status takes git's word for which untracked files to list: no, normal or all.
func (c checkout) status(ctx context.Context, untracked string) (edits []statusLine, err error) {
	lines, err := c.fields(ctx, gitcmd.Command{Args: []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=" + untracked}})
	for _, line := range lines {
		if len(line) > 3 {
			edits = append(edits, statusLine{line[3:], line[0], line[1]})
		}
	}
	return edits, err
}

func pathsOf(edits []statusLine) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.path)
	}
	return paths
}

// A change is one path that differs between two commits.
type change struct {
	path     string
	old, new object
}

type object struct{ mode, hash string }

func (c checkout) diff(ctx context.Context, from, to string) (changes []change, err error) {
	err = c.git.Run(ctx, gitcmd.Command{
		Args: []string{"diff-tree", "-r", "-z", "--no-renames", from, to},
		Stdout: gitcmd.Records(2, func(record []string) error {
			words := strings.Fields(strings.TrimPrefix(record[0], ":"))
			if len(words) < 4 {
				return fmt.Errorf("git diff-tree printed %q", record[0])
			}
			changes = append(changes, change{record[1], object{words[0], words[2]}, object{words[1], words[3]}})
			return nil
		}),
	})
	return changes, err
}

// command spells a git command in this checkout, for a hint.
func (c checkout) command(args ...string) string {
	words := []string{"git", "-C", quoted(c.dir)}
	for _, arg := range args {
		words = append(words, quoted(arg))
	}
	return "`" + strings.Join(words, " ") + "`"
}

var plainWord = lazy.Regexp(`^[\w./:@+=-]+$`)

// quoted makes one word of a shell's command.
func quoted(word string) string {
	if plainWord.Get().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func short(commit string) string { return commit[:min(len(commit), 12)] }

func where(branch string) string {
	if branch == "" {
		return "no branch"
	}
	return "the branch " + branch
}
