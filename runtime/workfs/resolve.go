package workfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// processFiles is never reached, since it has the server's environment and memory.
const processFiles = "/proc"

// place is a path that the policy allows.
type place struct {
	rel    string // as the caller named it, in the disk's letter case on Windows
	target string // the rel that its links lead to
}

// Resolve applies the path policy to a path from a client, which need not
// exist, and returns its rel. The empty path is the root.
func (w *FS) Resolve(name string) (rel string, err error) {
	p, err := w.locate(name)
	return p.rel, err
}

// locate is reach for reading.
func (w *FS) locate(name string) (place, error) { return w.reach(name, "read", w.MayRead) }

// reach is the one place that decides what may be reached. inRoots is the test
// for this kind of access.
func (w *FS) reach(name, access string, inRoots func(rel string) bool) (place, error) {
	rel, err := w.relative(name)
	if err != nil {
		return place{}, err
	}
	if objection := windowsObjection(rel[len(filepath.VolumeName(rel)):]); onWindows && objection != "" {
		return place{}, fault.New(errcode.PathDenied, "%s %s", rel, objection)
	}
	resolved, err := followLinks(w.Abs(rel), limit.PathLinks)
	if err != nil {
		resolved = w.Abs(rel)
	}
	target := w.nameOf(resolved)
	switch admitted := inRoots(target); {
	case !admitted && isOutside(rel) && !w.MayRead(target):
		return place{}, outside(name)
	case hasFolder(rel, ".git"):
		return place{}, inGit(rel)
	case !admitted && isOutside(target) && !w.MayRead(target):
		return place{}, fault.New(errcode.PathOutsideWorkspace, "%s leads out of the workspace through a link", rel)
	case w.denies(w.Abs(rel)) || w.denies(resolved):
		return place{}, denied(rel)
	case !admitted:
		return place{}, OutsideRoots(rel, access)
	case err != nil:
		return place{}, ioError("reach", rel, err)
	case hasFolder(target, ".git"):
		return place{}, inGit(rel)
	case strings.HasPrefix(target+"/", processFiles+"/"):
		return place{}, fault.New(errcode.PathDenied, "%s is among the kernel's files about processes", rel)
	}
	if info, err := os.Stat(resolved); err == nil && isSpecial(info.Mode()) {
		return place{}, special(rel)
	}
	if w.isOtherSpelling(rel, target) {
		rel = target
	}
	return place{rel, target}, nil
}

// isOtherSpelling reports whether rel leads to another name without any link, as
// on Windows a name in another letter case does, or a short one such as PROGRA~1.
func (w *FS) isOtherSpelling(rel, target string) bool {
	isLink := func(rel string) bool {
		info, err := os.Lstat(w.Abs(rel))
		return err == nil && info.Mode()&fs.ModeSymlink != 0
	}
	return onWindows && rel != target && !isLink(rel) && !slices.ContainsFunc(slices.Collect(FoldersOf(rel)), isLink)
}

// relative turns any accepted spelling of a path into a rel.
func (w *FS) relative(name string) (string, error) {
	if len(name) > limit.PathLength {
		return "", fault.New(errcode.InputTooLarge, "a path has %d bytes; the limit is %d", len(name), limit.PathLength)
	}
	if strings.ContainsRune(name, 0) {
		return "", fault.New(errcode.InvalidArguments, "a path has a NUL character")
	}
	slashed := strings.ReplaceAll(name, `\`, "/")
	if !isRooted(slashed, onWindows) {
		switch rel := path.Clean(slashed); {
		case rel != ".." && !strings.HasPrefix(rel, "../"):
			return rel, nil
		case w.reachesOut() || w.inOutsideTree(w.Abs(rel)):
			return w.nameOf(w.Abs(rel)), nil
		}
		return "", outside(name)
	}
	abs := filepath.Clean(slashed)
	if rel, inside := w.Rel(abs); inside {
		return rel, nil
	}
	// Looking at a UNC path would contact its host.
	if filepath.IsAbs(abs) && !strings.HasPrefix(slashed, "//") {
		if rel, inside := w.throughAlias(abs); inside {
			return rel, nil
		}
		if w.reachesOut() || w.inOutsideTree(abs) {
			return w.nameOf(abs), nil
		}
	}
	return "", outside(name)
}

// RelOfAlias returns the rel of a path in any accepted spelling, such as one through
// another link to the root, or "" if it is not in the workspace. It applies no policy.
func (w *FS) RelOfAlias(name string) string {
	rel, err := w.relative(filepath.ToSlash(name))
	if err != nil || isOutside(rel) {
		return ""
	}
	if onWindows {
		if target := w.nameOf(Target(w.Abs(rel))); w.isOtherSpelling(rel, target) {
			return target
		}
	}
	return rel
}

func outside(name string) error {
	slashed := strings.ReplaceAll(name, `\`, "/")
	if isRooted(slashed, onWindows) {
		return fault.New(errcode.PathOutsideWorkspace, "the absolute path to %q is outside the workspace", path.Base(slashed))
	}
	return fault.New(errcode.PathOutsideWorkspace, "%s is outside the workspace", path.Clean(slashed))
}

// throughAlias finds the root among the folders of abs, under any other name.
func (w *FS) throughAlias(abs string) (rel string, inside bool) {
	root, err := os.Stat(w.root)
	if err != nil {
		return "", false
	}
	for dir := abs; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(root, info) {
			return below(dir, abs)
		}
	}
	return "", false
}

// followLinks is filepath.EvalSymlinks for a path whose end may not exist.
func followLinks(abs string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(abs)
	if !hostfs.IsMissing(err) || abs == filepath.Dir(abs) {
		return resolved, err
	}
	dir, err := followLinks(filepath.Dir(abs), links)
	if err != nil {
		return "", err
	}
	abs = filepath.Join(dir, filepath.Base(abs))
	target, err := os.Readlink(abs)
	if err != nil {
		return abs, nil
	}
	if links == 0 {
		return "", syscall.ELOOP
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return followLinks(filepath.Clean(target), links-1)
}

func isSpecial(mode fs.FileMode) bool {
	return mode&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0
}

func special(rel string) error {
	return fault.New(errcode.PathDenied, "%s is a device, FIFO or socket", rel)
}

func inGit(rel string) error {
	return fault.New(errcode.PathDenied, "%s leads into .git", rel).WithHint("git's own files are neither read nor written; use git for them")
}

func ioError(verb, rel string, err error) error {
	return IOError(err, "cannot %s %s: %v", verb, rel, hostfs.Cause(err))
}

// IOError returns an error with the message, and with a hint that suits what the system said.
func IOError(cause error, format string, args ...any) error {
	err := fault.New(errcode.IOError, format, args...)
	switch {
	case hostfs.IsInUse(cause):
		return err.WithHint("another program has it open, such as a build, a debugger or an editor; " +
			"call again when that has ended or closed it")
	case onWindows && errors.Is(cause, fs.ErrPermission):
		// That is also Windows' answer to replacing an open file, or moving its folder.
		return err.WithHint("another program may have it, or a file in it, open; if not, check the permissions")
	}
	return err
}
