package workfs

import (
	"iter"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Policy is what the operator lets tools reach. Its paths are absolute. The
// zero value allows the workspace and, for reading, its build trees.
type Policy struct {
	// Either list, when empty, is the workspace.
	ReadRoots, WriteRoots []string
	// Denied has paths and globs, each with all that is below it. A glob with
	// no slash after its first wildcard matches at any depth.
	Denied []string
	// BuildDir is the operator's build folder, which may start at the workspace.
	// It can be read wherever it is, unless there are ReadRoots.
	BuildDir string
	// FullAccess lifts the roots, but not Denied.
	FullAccess bool
	// AllowSecrets lets tools have the .env files and private keys that git does not track.
	AllowSecrets bool
	// Home is the folder that the policy was written for, if that is not the
	// workspace. What is denied below Home is denied below the workspace too.
	Home string
	// CopyOf is the folder that a worktree is a copy of. Each of its files is
	// judged as the one with the same name there.
	CopyOf string
}

// rules is a Policy with its links resolved.
type rules struct {
	read, write, protected []string
	denied                 []denial
}

// denial covers what glob matches below base, or with no glob all of base.
type denial struct{ base, glob string }

func (w *FS) newRules() rules {
	policy := w.options.Policy
	roots := func(named []string) []string {
		if len(named) == 0 {
			return []string{w.judged(".")}
		}
		resolved := make([]string, len(named))
		for i, abs := range named {
			resolved[i] = Target(abs)
		}
		return resolved
	}
	r := rules{read: roots(policy.ReadRoots), write: roots(policy.WriteRoots)}
	for _, name := range append([]string{w.options.StateDir}, w.options.Protected...) {
		if abs, err := filepath.Abs(name); err == nil && name != "" {
			r.protected = append(r.protected, spellingsOf(w.Abs(w.nameOf(abs)))...)
		}
	}
	for _, abs := range policy.Denied {
		name := w.nameOf(abs)
		if policy.Home != "" {
			if rel, inside := belowAny(spellingsOf(policy.Home), abs); inside {
				r.denyPattern(rel, func(rel string) string { return filepath.Join(policy.Home, rel) })
				name = rel
			}
		}
		r.denyPattern(name, w.judged)
	}
	return r
}

// denyPattern takes a rel, so that no character of the root's own name counts as a wildcard.
func (r *rules) denyPattern(name string, abs func(rel string) string) {
	r.deny(abs(name), "")
	if base, glob := doublestar.SplitPattern(name); strings.ContainsAny(glob, "*?[{") {
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		r.deny(abs(base), glob)
	}
}

// judged returns the path by which the policy knows a rel.
func (w *FS) judged(rel string) string {
	if w.options.CopyOf == "" || isOutside(rel) {
		return w.Abs(rel)
	}
	return filepath.Join(w.options.CopyOf, filepath.FromSlash(rel))
}

func (r *rules) deny(base, glob string) {
	for _, spelling := range spellingsOf(base) {
		r.denied = append(r.denied, denial{folded(spelling), folded(glob)})
	}
}

// spellingsOf returns where a path leads and, if that differs, the path itself.
func spellingsOf(abs string) []string {
	if resolved, err := followLinks(abs, limit.PathLinks); err == nil && resolved != abs {
		return []string{resolved, abs}
	}
	return []string{abs}
}

// Target returns where a clean absolute path leads. Its end need not exist.
func Target(abs string) string { return spellingsOf(abs)[0] }

// IsReserved reports whether a path with / leads into git's files, a project's
// settings for this server, or the kernel's files about processes.
func IsReserved(name string) bool {
	return hasFolder(name, ".git") || hasFolder(name, ".forgemcp") || strings.HasPrefix(name+"/", processFiles+"/")
}

// folded makes letter case irrelevant where file systems ignore it as a rule.
func folded(name string) string {
	if runtime.GOOS == "linux" {
		return name
	}
	return strings.ToLower(name)
}

func (d denial) covers(abs string) bool {
	rel, inside := below(d.base, abs)
	return inside && (d.glob == "" || doublestar.MatchUnvalidated(d.glob, rel) || doublestar.MatchUnvalidated(d.glob+"/**/*", rel))
}

func (w *FS) denies(abs string) bool {
	if w.options.CopyOf != "" {
		abs = w.judged(w.nameOf(abs))
	}
	abs = folded(abs)
	return slices.ContainsFunc(w.rules().denied, func(d denial) bool { return d.covers(abs) })
}

// Denies reports whether an absolute path, or what it links to, is a denied path.
func (w *FS) Denies(abs string) bool {
	return len(w.options.Denied) > 0 && slices.ContainsFunc(spellingsOf(abs), w.denies)
}

// Restricted reports whether Hides can be true of anything in the workspace.
func (w *FS) Restricted() bool { return len(w.options.Denied) > 0 || len(w.options.ReadRoots) > 0 }

// Hides reports whether the policy keeps a rel from being read. It goes by the
// name alone, so it also serves for files that only git remembers.
func (w *FS) Hides(rel string) bool {
	return w.Restricted() && (w.denies(w.Abs(rel)) || !w.MayRead(rel))
}

// MayRead reports whether a rel is under a root that may be read.
// It also admits the workspace's folders that lead to a read root, since
// listings and builds start there.
func (w *FS) MayRead(rel string) bool {
	abs := w.judged(rel)
	return w.options.FullAccess || slices.ContainsFunc(w.rules().read, func(root string) bool {
		return Holds(root, abs) || !isOutside(rel) && Holds(abs, root)
	}) || isOutside(rel) && w.inOutsideTree(abs)
}

// InWriteRoot reports whether a rel is under a root that may be written.
func (w *FS) InWriteRoot(rel string) bool {
	abs := w.judged(rel)
	return w.options.FullAccess || slices.ContainsFunc(w.rules().write, func(root string) bool { return Holds(root, abs) })
}

// reachesOut reports whether a path outside the workspace is worth a look.
func (w *FS) reachesOut() bool {
	return w.options.FullAccess || len(w.options.ReadRoots)+len(w.options.WriteRoots) > 0
}

// isProtected spares a workspace that is itself below a protected folder, as a worktree is.
func (w *FS) isProtected(rel string) bool {
	return slices.ContainsFunc(w.rules().protected, func(dir string) bool {
		_, covered := cutDir(filepath.ToSlash(dir), filepath.ToSlash(w.Abs(rel)), true)
		return covered && (isOutside(rel) || !Holds(dir, w.root))
	})
}

// nameOf returns the rel of a clean absolute path, wherever that is.
func (w *FS) nameOf(abs string) string {
	if rel, inside := w.Rel(abs); inside {
		return rel
	}
	return filepath.ToSlash(abs)
}

func isOutside(rel string) bool { return filepath.IsAbs(rel) }

// Holds reports whether abs is dir or below it. Both are clean and absolute.
func Holds(dir, abs string) bool {
	_, inside := below(dir, abs)
	return inside
}

// FoldersOf yields the folders above rel, innermost first, short of the
// workspace or the top of the disk.
func FoldersOf(rel string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(rel); dir != "." && dir != "/" && isOutside(dir) == isOutside(rel) && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

func denied(rel string) error {
	return fault.New(errcode.PathDenied, "%s is among the denied paths", rel).WithHint("only the operator can change denied_paths")
}

// OutsideRoots is the error for a rel that no root of a kind, "read" or "write", holds.
func OutsideRoots(rel, kind string) error {
	return fault.New(errcode.PathDenied, "%s is outside the %s roots", rel, kind).WithHint("only the operator can change allowed_%s_roots", kind)
}
