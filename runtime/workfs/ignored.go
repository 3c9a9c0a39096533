package workfs

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs/gitignore"
)

// An ignorer knows which entries of one folder are ignored. Each walk makes its
// own, so none is ever out of date.
type ignorer interface {
	ignores(name string, isDir bool) bool
	// child returns the ignorer of a subfolder.
	child(name string) ignorer
}

// ignoredNames is git's answer, as a tree. A name with nothing below it is ignored.
type ignoredNames map[string]ignoredNames

func (n ignoredNames) ignores(name string, _ bool) bool {
	below, listed := n[name]
	return listed && below == nil
}

func (n ignoredNames) child(name string) ignorer { return n[name] }

func (n ignoredNames) add(path string) {
	name, rest, _ := strings.Cut(path, "/")
	if n[name] == nil {
		n[name] = nil
		if rest != "" {
			n[name] = ignoredNames{}
		}
	}
	if rest != "" {
		n[name].add(rest)
	}
}

// ignoreFiles stands in where git has no answer. It goes by the .gitignore files alone.
type ignoreFiles struct {
	rules *gitignore.Rules
	abs   string
	dir   string // from the outermost folder that counts; "" or ending in a slash
}

func readIgnoreFiles(outer *gitignore.Rules, abs, dir string) ignoreFiles {
	return ignoreFiles{outer.With(dir, gitignore.ReadFile(filepath.Join(abs, ".gitignore"))), abs, dir}
}

func (f ignoreFiles) ignores(name string, isDir bool) bool { return f.rules.Ignores(f.dir+name, isDir) }

func (f ignoreFiles) child(name string) ignorer {
	return readIgnoreFiles(f.rules, filepath.Join(f.abs, name), f.dir+name+"/")
}

// ignorerByFiles returns the ignorer of the folder abs by the .gitignore files from top
// down, or nil if they ignore that folder.
func ignorerByFiles(top, abs string) ignorer {
	var found ignorer = readIgnoreFiles(nil, top, "")
	if rel, _ := below(top, abs); rel != "." {
		for name := range strings.SplitSeq(rel, "/") {
			if found.ignores(name, true) {
				return nil
			}
			found = found.child(name)
		}
	}
	return found
}

// startIgnorer returns the ignorer of the folder where a walk starts, or nil if that
// folder is itself ignored. A repository that ignores the whole workspace, as one for
// a home folder may, has no say.
func (k walker) startIgnorer(ctx context.Context, rel string) ignorer {
	start, root := k.fs.Abs(rel), k.fs.root
	if isOutside(rel) {
		root = start
	}
	top, found := workTreeOf(start)
	if !found {
		return ignorerByFiles(root, start)
	}
	var folders []string // the start, and then the root, as far as they are below the top
	for _, abs := range slices.Compact([]string{start, root}) {
		if folder, inside := below(top, abs); inside && folder != "." {
			folders = append(folders, folder)
		}
	}
	rootFromTop, _ := below(top, root)
	matching, err := k.fs.matchingIgnoreRules(ctx, top, folders)
	if err == nil {
		if slices.Contains(matching, rootFromTop) {
			return ignorerByFiles(root, start)
		}
		if len(matching) > 0 {
			return nil
		}
		var names ignoredNames
		if names, err = k.fs.ignoredBelow(ctx, start); err == nil {
			return names
		}
	}
	k.reportGitFailure(err)
	if Holds(top, root) && ignorerByFiles(top, root) == nil {
		top = root
	}
	return ignorerByFiles(top, start)
}

// nestedIgnorer returns the ignorer of a folder that has a .git of its own, such as a
// submodule. outer is the one that it would have otherwise.
func (k walker) nestedIgnorer(ctx context.Context, rel string, outer ignorer) ignorer {
	abs := k.fs.Abs(rel)
	names, err := k.fs.ignoredBelow(ctx, abs)
	if err == nil {
		return names
	}
	if fault.Is(err, errcode.NotARepository) {
		return outer
	}
	k.reportGitFailure(err)
	return ignorerByFiles(abs, abs)
}

// IgnoreState is for those who keep what a walk found. It changes when git may ignore
// other files for a reason that a watch on the workspace's files would not show.
func (w *FS) IgnoreState(ctx context.Context) string {
	if _, found := workTreeOf(w.root); !found || w.options.Git == nil {
		return ""
	}
	// While git fails, only the .gitignore files count.
	state, _ := w.options.Git.IgnoreState(ctx)
	return state
}

// workTreeOf returns the nearest folder at or above abs that has a .git.
func workTreeOf(abs string) (top string, found bool) {
	for top = abs; !hostfs.HasEntry(filepath.Join(top, ".git")); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return "", false
		}
	}
	return top, true
}

var errNoGit = errors.New("git is not used here")

func (w *FS) matchingIgnoreRules(ctx context.Context, top string, folders []string) ([]string, error) {
	if w.options.Git == nil || len(folders) == 0 {
		return nil, nil
	}
	return w.options.Git.MatchingIgnoreRules(ctx, top, folders...)
}

func (w *FS) ignoredBelow(ctx context.Context, abs string) (ignoredNames, error) {
	if w.options.Git == nil {
		return nil, errNoGit
	}
	names := ignoredNames{}
	return names, w.options.Git.Ignored(ctx, abs, names.add)
}

func (k walker) reportGitFailure(err error) {
	if k.GitFailed != nil && err != errNoGit && !fault.Is(err, errcode.NotARepository) {
		k.GitFailed(err)
	}
}
