// Package workfs is the only way to the workspace's files. It holds the path
// policy, reads and walks. Package edit, below it, changes the files.
//
// A "rel" is a clean path below the root with forward slashes, or "." for the
// root itself. Only for what a Policy admits from outside the workspace is it
// the absolute path. Errors are coded, and name no other absolute path.
package workfs

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Options configures an FS. The zero value is usable.
type Options struct {
	Policy
	// MaxEditBytes refuses text edits of larger files. Zero leaves limit.FileSize.
	MaxEditBytes int
	// StateDir keeps the journal. Without it a commit cannot be repaired after a crash.
	StateDir string
	// LockDir keeps the locks on files. All workspaces share it, since one may lie
	// in another. The default is a folder in StateDir.
	LockDir string
	// Protected names files and folders, such as the user's settings, that are never
	// written even if they lie in the workspace.
	Protected []string
	// ReadOnly leaves an interrupted commit for a server that may write.
	ReadOnly bool
	// Git tells a walk what is ignored. Without it the .gitignore files alone decide.
	Git *gitcmd.Git
	// Tracks reports whether git tracks the file at an absolute path, or any in the folder there. It is
	// asked only about what looks secret, or would be skipped. Nil means that nothing is tracked.
	Tracks func(abs string) bool
	// Log hears of repairs after a crash. It may be nil.
	Log *slog.Logger
}

// FS is one workspace. It is safe for concurrent use and needs no closing.
type FS struct {
	root       string   // with links resolved
	spellings  []string // root and the name it was opened by, longest first
	options    Options
	generation atomic.Uint64
	turns      func() *turns
	rules      func() rules
	nearTop    secretFolders
	copies     sync.Map // keyed by the roots that ScrubAlso was given
	twins      sync.Map // what ScrubAs was given
}

// Open returns the workspace in the folder root, which may be reached through a link.
func Open(root string, options Options) (*FS, error) {
	given, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(given)
	if err != nil {
		return nil, fmt.Errorf("the workspace folder cannot be opened: %w", hostfs.Cause(err))
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, errors.New("the workspace is not a folder")
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	w := &FS{root: resolved, spellings: slices.Compact([]string{resolved, given}), options: options}
	slices.SortFunc(w.spellings, func(a, b string) int { return len(b) - len(a) })
	w.turns = sync.OnceValue(newTurns)
	w.rules = sync.OnceValue(w.newRules)
	return w, nil
}

// OpenCopy returns a read-only workspace for a copy of this one, whose files are judged as their originals are.
func (w *FS) OpenCopy(root string) (*FS, error) {
	policy := w.options.Policy
	policy.BuildDir, policy.CopyOf = "", cmp.Or(policy.CopyOf, w.root)
	return Open(root, Options{Policy: policy, ReadOnly: true, Tracks: func(abs string) bool {
		rel, err := filepath.Rel(root, abs)
		return err == nil && w.Tracks(filepath.ToSlash(rel))
	}})
}

// Root is the workspace's absolute path, with links resolved.
func (w *FS) Root() string { return w.root }

// Options returns what the workspace was opened with.
func (w *FS) Options() Options { return w.options }

// Abs returns the absolute path of rel. It checks nothing.
func (w *FS) Abs(rel string) string {
	if isOutside(rel) {
		return filepath.Clean(rel)
	}
	return filepath.Join(w.root, filepath.FromSlash(rel))
}

// Rel returns the rel of an absolute path under either spelling of the root.
// It does not look at the disk.
func (w *FS) Rel(abs string) (rel string, inside bool) {
	return belowAny(w.spellings, filepath.Clean(abs))
}

func belowAny(roots []string, abs string) (rel string, inside bool) {
	for _, root := range roots {
		if rel, inside := below(root, abs); inside {
			return rel, true
		}
	}
	return "", false
}

// below returns the rel of abs in dir. Both are clean and absolute.
func below(dir, abs string) (rel string, inside bool) {
	return cutDir(filepath.ToSlash(dir), filepath.ToSlash(abs), onWindows)
}

const onWindows = runtime.GOOS == "windows"

// FoldCase returns the form in which two names of one file are equal: on Windows, lower case.
func FoldCase(name string) string {
	if onWindows {
		return strings.ToLower(name)
	}
	return name
}

func cutDir(dir, abs string, ignoreCase bool) (rel string, inside bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(abs) < len(dir) || abs == "" {
		return "", false
	}
	head, rest := abs[:len(dir)], abs[len(dir):]
	switch {
	case head != dir && !(ignoreCase && strings.EqualFold(head, dir)):
		return "", false
	case rest == "" || rest == "/":
		return ".", true
	case rest[0] == '/':
		return rest[1:], true
	}
	return "", false
}
