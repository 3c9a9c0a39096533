package workfs

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// subtree is a file, or a folder with all that is in it, ignored or not.
type subtree struct {
	rel  string
	info fs.FileInfo
	// members starts with the top. Each name is from there: "" or such as "/a/b".
	members []member
}

type member struct {
	name string
	kind fs.FileMode
}

// survey lists a tree. If check objects to any member, all of it is refused.
func (w *FS) survey(ctx context.Context, rel string, check func(rel string, e fs.DirEntry) error) (t subtree, err error) {
	top := w.Abs(rel)
	if t.info, err = os.Lstat(top); hostfs.IsMissing(err) {
		return t, w.notFound(place{rel, rel})
	} else if err != nil {
		return t, ioError("reach", rel, err)
	}
	if Holds(top, w.root) || slices.Contains(w.rules().write, top) && t.info.IsDir() {
		return t, fault.New(errcode.PathDenied, "%s is a root, or holds the workspace", rel).WithHint("name something inside it")
	}
	t.rel = rel
	err = filepath.WalkDir(top, func(abs string, e fs.DirEntry, err error) error {
		name := filepath.ToSlash(abs[len(top):])
		switch {
		case w.denies(abs):
			return fault.New(errcode.PathDenied, "%s holds a denied path; nothing was changed", rel).WithHint("name the other files one by one")
		case err != nil:
			return ioError("list", rel+name, err)
		case strings.EqualFold(e.Name(), ".git"):
			return fault.New(errcode.PathDenied, "%s holds a git repository (%s); nothing was changed", rel, rel+name).WithHint("ask the user to do it")
		}
		t.members = append(t.members, member{name, e.Type()})
		return firstError(ctx.Err(), check(rel+name, e))
	})
	return t, err
}

// surveyToRemove is survey for a tree that is to leave its place.
func (w *FS) surveyToRemove(ctx context.Context, name string) (subtree, error) {
	rel, err := w.ResolveWritable(name)
	if err != nil {
		return subtree{}, err
	}
	return w.survey(ctx, rel, func(rel string, e fs.DirEntry) error {
		if err := w.checkName(rel); err != nil || e.Type() == fs.ModeSymlink {
			return err
		}
		if buildtree.IsMarker(e.Name()) {
			if _, err := w.ResolveWritable(rel); err != nil {
				return err
			}
		}
		info, err := e.Info()
		if err != nil {
			return ioError("reach", rel, err)
		}
		return w.checkPermission(rel, info)
	})
}

// files returns the rels that the tree's files and links would have below top.
func (t subtree) files(top string) (rels []string) {
	for _, m := range t.members {
		if !m.kind.IsDir() {
			rels = append(rels, top+m.name)
		}
	}
	return rels
}

func (t subtree) changes(top, kind string) (changes []wire.Change) {
	for _, rel := range t.files(top) {
		changes = append(changes, wire.Change{Path: rel, Kind: kind})
	}
	return changes
}

func (t subtree) needsRecursive() error {
	return fault.New(errcode.InvalidArguments, "%s is a folder (files in it: %d); nothing was changed", t.rel, len(t.files(""))).
		WithHint("pass recursive: true to include all of it")
}

// destination resolves where a tree is to go, and holds each new name to the policy.
func (w *FS) destination(t subtree, name string) (rel string, err error) {
	if rel, err = w.ResolveWritable(name); err != nil {
		return "", err
	}
	info, _ := os.Lstat(w.Abs(rel))
	switch {
	case rel == t.rel:
		return "", fault.New(errcode.InvalidArguments, "%s is both the path and the destination", rel)
	case strings.HasPrefix(folded(rel), folded(t.rel)+"/"):
		return "", fault.New(errcode.InvalidArguments, "%s is inside %s", rel, t.rel).WithHint("choose another destination")
	case info != nil && (info.IsDir() || t.info.IsDir()) && !os.SameFile(info, t.info):
		return "", fault.New(errcode.InvalidArguments, "%s exists, and only a file can replace a file", rel).
			WithHint("destination is the whole new path, such as %s", path.Join(rel, path.Base(t.rel)))
	}
	for _, m := range t.members {
		if err := w.checkName(rel + m.name); err != nil {
			return "", err
		}
	}
	return rel, w.checkParents(rel)
}

// checkHash holds a file to a guard.
func (w *FS) checkHash(ctx context.Context, rel, expect string) error {
	hash, err := w.hashOf(ctx, place{rel, rel})
	if err == nil && hash != expect {
		return stale(rel)
	}
	return err
}

// Occupied is the error for replacing a file without giving its hash.
func Occupied(rel string) error {
	return fault.New(errcode.SnapshotConflict, "%s exists; nothing was written", rel).
		WithHint("to replace it, pass its hash as expected_sha256; workspace__stat gives that")
}
