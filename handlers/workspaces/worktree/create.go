package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

var unfitForNames = lazy.Regexp(`[^A-Za-z0-9_]+`)

// Create makes a worktree at baseRef, or at HEAD. Its target is baseRef if that
// is a local branch of the user's, and otherwise the source's branch. The warnings say how it
// differs from the source.
func (source *Source) Create(ctx context.Context, baseRef string) (_ Worktree, warnings []string, err error) {
	s, err := source.begin(ctx)
	if err != nil {
		return Worktree{}, nil, err
	}
	r := &record{Worktree: Worktree{Source: s.FS.Root(), BaseRef: cmp.Or(baseRef, "HEAD")}}
	if err := gitcmd.CheckRevision(r.BaseRef); err != nil {
		return Worktree{}, nil, err
	}
	if err := s.place(r); err != nil {
		return Worktree{}, nil, err
	}
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Worktree{}, nil, err
	}
	defer release()
	if warnings, err = s.chooseBase(ctx, r); err != nil {
		return Worktree{}, nil, err
	}
	if err := s.enter(r, creating); err != nil {
		return Worktree{}, nil, err
	}
	ctx = context.WithoutCancel(ctx) // a git that is ended leaves its locks
	lacking, err := s.make(ctx, r)
	if err != nil {
		s.clearLocks(ctx, r)
		s.undoCreate(ctx, r) // if this fails too, the record is left for Recover
		return Worktree{}, nil, err
	}
	return r.Worktree, append(warnings, lacking...), nil
}

// place gives a new worktree its names.
func (s *session) place(r *record) error {
	if err := os.MkdirAll(s.Folders, 0o700); err != nil {
		return err
	}
	folders, err := filepath.EvalSymlinks(s.Folders)
	if err != nil {
		return err
	}
	if workfs.Holds(s.source.dir, folders) {
		return fault.New(errcode.Unsupported, "the state folder is inside the repository, and so a worktree would be too").
			WithHint("the operator can move it with --state-dir")
	}
	var id [4]byte
	rand.Read(id[:])
	r.Name = fmt.Sprintf("%s-%x", label(filepath.Base(s.source.dir)), id)
	r.Branch, r.Folder = branchPrefix+r.Name, filepath.Join(folders, r.Name)
	r.Root = filepath.Join(r.Folder, filepath.FromSlash(s.prefix))
	return nil
}

// label makes a folder's name fit for a branch, and for a file on any system.
func label(folder string) string {
	name := unfitForNames.Get().ReplaceAllString(folder, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 24)], "-"), "repo")
}

func (s *session) chooseBase(ctx context.Context, r *record) (warnings []string, err error) {
	current, err := s.source.branch(ctx)
	if err != nil {
		return nil, err
	}
	r.Target = current
	if named := strings.TrimPrefix(r.BaseRef, heads); r.BaseRef != "HEAD" && !strings.HasPrefix(named, branchPrefix) {
		if _, local, err := s.source.ask(ctx, "show-ref", "--quiet", "--verify", heads+named); err != nil {
			return nil, err
		} else if local {
			r.Target, r.BaseRef = named, heads+named
		}
	}
	if r.Target == "" {
		return nil, fault.New(errcode.NoTargetBranch, "the source is on no branch, so a worktree would have none to return to")
	}
	if r.TargetSHA, err = s.source.tip(ctx, r.Target); err != nil {
		return nil, err
	} else if r.TargetSHA == "" {
		return nil, fault.New(errcode.NoTargetBranch, "the branch %s has no commit yet", r.Target).WithHint("make a first commit in the source")
	}
	r.BaseSHA, _, err = s.source.ask(ctx, "rev-parse", "--quiet", "--verify", r.BaseRef+"^{commit}")
	if _, refused := errors.AsType[*gitcmd.ExitError](err); err != nil && !refused {
		return nil, err
	} else if refused || !hash.Get().MatchString(r.BaseSHA) {
		return nil, fault.New(errcode.InvalidArguments, "base_ref %.100q names no commit", r.BaseRef).
			WithHint("use a branch, a tag, a commit's hash or a form such as HEAD~2")
	}
	if s.prefix != "" && s.source.run(ctx, "cat-file", "-e", r.BaseSHA+":"+s.prefix) != nil {
		return nil, fault.New(errcode.InvalidArguments, "%s has nothing in the workspace's folder, %s", r.BaseRef, s.prefix).
			WithHint("commit the folder first, or give another base_ref")
	}

	if r.Target != current {
		warnings = append(warnings, fmt.Sprintf("the source is on %s, and must be on %s for worktree__finish", where(current), r.Target))
	}
	if ahead, err := s.source.contains(ctx, r.BaseSHA, r.TargetSHA); err != nil {
		return nil, err
	} else if !ahead {
		warnings = append(warnings, fmt.Sprintf("%s has commits that the base lacks, so new work must be rebased before worktree__finish", r.Target))
	}
	edits, _, err := s.source.uncommitted(ctx, r.TargetSHA, "normal")
	if len(edits) > 0 {
		warnings = append(warnings, "the source's uncommitted changes are not in the worktree: "+bound.Few(pathsOf(edits)))
	}
	return warnings, err
}

func (s *session) make(ctx context.Context, r *record) (warnings []string, err error) {
	if err := s.source.run(ctx, "update-ref", "-m", "forgemcp: create", heads+r.Branch, r.BaseSHA, ""); err != nil {
		return nil, err
	}
	if err := s.register(ctx, r); err != nil {
		return nil, err
	}
	tree := s.tree(r)
	if err := tree.fill(ctx, r.Name); err != nil {
		return nil, err
	}
	// A sparse checkout may leave the workspace's folder out.
	if err := os.MkdirAll(r.Root, 0o777); err != nil {
		return nil, err
	}
	if warnings, err = tree.lacking(ctx); err != nil {
		return nil, err
	}
	return warnings, s.enter(r, open)
}

// register leaves the files to fill. Git would check them out in a process of
// its own, under settings that gitcmd has not seen.
func (s *session) register(ctx context.Context, r *record) error {
	return s.source.run(ctx, "worktree", "add", "--quiet", "--no-checkout", r.Folder, r.Branch)
}

// fill writes the files of the index, or of HEAD if there is no index.
func (c checkout) fill(ctx context.Context, owner string) error {
	index, err := c.lockIndex(ctx, owner)
	if err != nil {
		return err
	}
	defer index.unlock()
	args := []string{"read-tree", "--reset", "-u", "HEAD"}
	if hostfs.HasEntry(index.draftFile()) {
		args = []string{"checkout-index", "--all", "--force", "--index"}
	}
	if _, err := index.apply(ctx, nil, args...); err != nil {
		return err
	}
	return index.install()
}

// An entry is a file of the index.
type entry struct {
	path, mode string
	// watched is false for assume-unchanged and skip-worktree.
	watched bool
}

func (c checkout) entries(ctx context.Context) (entries []entry, err error) {
	lines, err := c.fields(ctx, gitcmd.Command{Args: []string{"ls-files", "-z", "-v", "--stage"}})
	for _, line := range lines {
		facts, path, _ := strings.Cut(line, "\t")
		if words := strings.Fields(facts); len(words) > 1 {
			entries = append(entries, entry{path, words[1], words[0] == "H"})
		}
	}
	return entries, err
}

// lacking tells of what only a program that the repository names could check out.
func (c checkout) lacking(ctx context.Context) (warnings []string, err error) {
	entries, err := c.entries(ctx)
	if err != nil {
		return nil, err
	}
	var files, submodules []string
	for _, e := range entries {
		if e.mode == gitlink {
			submodules = append(submodules, e.path)
		} else {
			files = append(files, e.path)
		}
	}
	if len(submodules) > 0 {
		warnings = append(warnings, fmt.Sprintf("submodules are empty until you run %s: %s", c.command("submodule", "update", "--init", "--recursive"), bound.Few(submodules)))
	}
	filtered, err := c.git.Filtered(ctx, files)
	if len(filtered) > 0 {
		warnings = append(warnings, "no filter was run, so these are as git stores them (for Git LFS, run `git lfs checkout` there): "+bound.Few(filtered))
	}
	return warnings, err
}

// undoCreate deletes a worktree that was never handed out.
func (s *session) undoCreate(ctx context.Context, r *record) error {
	tip, err := s.source.tip(ctx, r.Branch)
	if err != nil {
		return err
	}
	if tip != "" && tip != r.BaseSHA {
		return s.enter(r, open) // someone found it, and has worked in it
	}
	if err := os.RemoveAll(r.Folder); err != nil {
		return err
	}
	if err := s.unregister(r); err != nil {
		return err
	}
	if tip != "" {
		if err := s.source.run(ctx, "update-ref", "-d", heads+r.Branch, tip); err != nil {
			return err
		}
	}
	return s.forget(r)
}
