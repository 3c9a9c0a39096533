// Package gitcmd is the one way to run git.
//
// A repository's configuration can name programs that even `git status` runs.
// Through this package git runs none of them, fetches nothing, and writes
// nothing when asked only to read. Its output does not depend on the user's
// display settings. Filters are off too, so a command that stores or checks out
// files would take them as they are, without Git LFS for one. Command.Connects
// is the one exception.
package gitcmd

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// minimumVersion is the first to take settings from GIT_CONFIG_COUNT. The
// option -c cannot name a filter that has "=" in its name.
const minimumVersion = "2.31"

var hostFolders = lazy.Regexp(`(^|[\s"'])(?:[A-Za-z]:)?(?:/[^\s/"']+)+/`)

// movedRef is a fetch's line for a ref that went well. Many would hide the one that did not.
var movedRef = lazy.Regexp(`(?m)^ [ *+t=] .* -> .*\n?`)

// Git runs git in one workspace, which may be a subfolder of its repository.
// It is safe for concurrent use.
type Git struct {
	dir    string
	runner *proc.Runner
	tools  *toolchain.Finder

	mu    sync.Mutex
	known Repository
}

// New returns a Git for the absolute path dir. It reads and starts nothing.
func New(dir string, runner *proc.Runner, tools *toolchain.Finder) *Git {
	return &Git{dir: dir, runner: runner, tools: tools}
}

// A Command is one run of git, in the workspace's folder.
type Command struct {
	// Args starts with the subcommand. A revision from a client must have
	// passed CheckRevision.
	Args []string
	// Paths follow "--". They are relative to the workspace, and never patterns.
	// Most subcommands look outside the workspace unless there is one, such as ".".
	Paths []string
	// Except takes files and folders out of Paths.
	Except []string
	// Env adds NAME=value entries, such as GIT_INDEX_FILE.
	Env   []string
	Stdin io.Reader
	// Stdout gets the output as it comes. Its error ends git, and is returned.
	Stdout io.Writer
	// Connects lets git reach a remote, through the programs that the
	// configuration names for that. Only an execute tool may set it.
	Connects bool
}

// An ExitError says that git ran and failed. It wraps a coded error, so it can
// be returned from a handler as it is.
type ExitError struct {
	Status int
	coded  *fault.Error
}

func (e *ExitError) Error() string { return e.coded.Error() }
func (e *ExitError) Unwrap() error { return e.coded }

// Run runs a command. As a rule that takes one process.
func (g *Git) Run(ctx context.Context, c Command) error {
	repo, err := g.Repository(ctx)
	if err != nil {
		return err
	}
	return g.run(ctx, repo, c)
}

// Output is Run for a command whose output is known to be small.
func (g *Git) Output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Run(ctx, Command{Args: args, Stdout: &out})
	return out.String(), err
}

// CheckRevision refuses a revision that git would take for an option, or for a
// file such as HEAD:other/file, which may lie outside the workspace.
func CheckRevision(revision string) error {
	if revision == "" || revision[0] == '-' || strings.ContainsAny(revision, ":\x00\r\n") {
		return fault.New(errcode.InvalidArguments, "%.100q is not a revision", revision).
			WithHint("use a branch, a tag, a commit's hash or a form such as HEAD~2")
	}
	return nil
}

func (g *Git) run(ctx context.Context, repo Repository, c Command) error {
	stderr := &head{room: limit.ErrorText / 2}
	env := environment
	if c.Connects {
		env, stderr.room = remoteEnvironment, 1<<20
	}
	result, err := g.runner.Run(ctx, proc.Command{
		Path: repo.program, Args: arguments(c), Dir: g.dir,
		Env: slices.Concat(env(g.runner.Env(), repo), c.Env), ReplaceEnv: true,
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: stderr,
		Timeout: limit.GitTimeout, Trusted: !c.Connects,
	})
	switch {
	case err != nil || result.OK():
		return err
	case result.TimedOut:
		return fault.New(errcode.Timeout, "git %s ran past %v and was ended", c.Args[0], limit.GitTimeout).WithHint("ask for less at once")
	}
	complaint := stderr.String()
	if c.Connects {
		complaint = bound.Text(movedRef.Get().ReplaceAllString(complaint, ""), limit.ErrorText/2)
	}
	return &ExitError{Status: result.ExitCode, coded: g.explain(repo, c.Args[0], cmp.Or(complaint, result.Signal, "no message"))}
}

// explain gives git's complaint a code.
func (g *Git) explain(repo Repository, subcommand, stderr string) *fault.Error {
	switch lower := strings.ToLower(stderr); {
	case strings.Contains(lower, "dubious ownership"), strings.Contains(lower, "unsafe repository"):
		return fault.New(errcode.DubiousOwnership, "the repository belongs to another user")
	case strings.Contains(lower, "not a git repository"), strings.Contains(lower, "must be run in a work tree"):
		return notARepository()
	}
	return fault.New(errcode.ToolFailed, "git %s failed: %s", subcommand,
		withoutHostPaths(quotedURL.Get().ReplaceAllStringFunc(strings.TrimSpace(stderr), PublicURL), g.dir, repo)).
		WithHint("the message is git's own")
}

// withoutHostPaths covers the folders outside the workspace that git may name.
func withoutHostPaths(text, dir string, repo Repository) string {
	pairs := []string{dir + "/", ""}
	for _, folder := range []string{repo.GitDir, repo.CommonDir} {
		if folder != "" {
			pairs = append(pairs, folder, ".git")
		}
	}
	return hostFolders.Get().ReplaceAllString(strings.NewReplacer(pairs...).Replace(text), "$1.../")
}

func notARepository() *fault.Error {
	return fault.New(errcode.NotARepository, "the workspace is not in a git working tree")
}

// head keeps the start of what is written to it.
type head struct {
	kept []byte
	room int
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.room-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string { return strings.ToValidUTF8(string(h.kept), "\uFFFD") }

// Fields returns a writer for the output of -z, which calls emit with each
// field. An error from emit ends the command.
func Fields(emit func(field string) error) io.Writer { return &fieldWriter{emit: emit} }

type fieldWriter struct {
	emit    func(string) error
	partial []byte
}

func (w *fieldWriter) Write(p []byte) (int, error) {
	for rest := p; ; {
		field, after, ended := bytes.Cut(rest, []byte{0})
		if w.partial = append(w.partial, field...); !ended {
			return len(p), nil
		}
		if err := w.emit(string(w.partial)); err != nil {
			return 0, err
		}
		w.partial, rest = w.partial[:0], after
	}
}

// Records is Fields for output that has the same number of fields in each
// record. The slice is valid only during the call.
func Records(size int, emit func(record []string) error) io.Writer {
	record := make([]string, 0, size)
	return Fields(func(field string) error {
		if record = append(record, field); len(record) < size {
			return nil
		}
		record = record[:0]
		return emit(record[:size])
	})
}
