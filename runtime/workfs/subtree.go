package workfs

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Subtree is a file, or a folder with all that is in it, ignored or not.
type Subtree struct {
	Rel  string
	Info fs.FileInfo
	// Members starts with the top. Each name is from there: "" or such as "/a/b".
	Members []Member
}

// A Member is a file, link or folder in a Subtree.
type Member struct {
	Name string
	Kind fs.FileMode
}

// survey lists a tree. If check objects to any member, all of it is refused.
func (w *FS) survey(ctx context.Context, rel string, check func(rel string, e fs.DirEntry) error) (t Subtree, err error) {
	top := w.Abs(rel)
	if t.Info, err = os.Lstat(top); hostfs.IsMissing(err) {
		return t, w.notFound(place{rel, rel})
	} else if err != nil {
		return t, ioError("reach", rel, err)
	}
	if Holds(top, w.root) || slices.Contains(w.rules().write, top) && t.Info.IsDir() {
		return t, fault.New(errcode.PathDenied, "%s is a root, or holds the workspace", rel).WithHint("name something inside it")
	}
	t.Rel = rel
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
		t.Members = append(t.Members, Member{name, e.Type()})
		return cmp.Or(ctx.Err(), check(rel+name, e))
	})
	return t, err
}

// SurveyToRemove lists a tree that is to leave its place, all of which must be writable.
func (w *FS) SurveyToRemove(ctx context.Context, name string) (Subtree, error) {
	rel, err := w.ResolveWritable(name)
	if err != nil {
		return Subtree{}, err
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
		return w.CheckPermission(rel, info)
	})
}

// Files returns the rels that the tree's files and links would have below top.
func (t Subtree) Files(top string) (rels []string) {
	for _, m := range t.Members {
		if !m.Kind.IsDir() {
			rels = append(rels, top+m.Name)
		}
	}
	return rels
}

// Destination resolves where a tree is to go, and holds each new name to the policy.
func (w *FS) Destination(t Subtree, name string) (rel string, err error) {
	if rel, err = w.ResolveWritable(name); err != nil {
		return "", err
	}
	// A new name that differs only in letter case has resolved to the old one.
	if base := path.Base(filepath.ToSlash(name)); rel == t.Rel && strings.EqualFold(base, path.Base(rel)) {
		rel = path.Join(path.Dir(rel), base)
	}
	info, _ := os.Lstat(w.Abs(rel))
	switch {
	case rel == t.Rel:
		return "", fault.New(errcode.InvalidArguments, "%s is both the path and the destination", rel)
	case strings.HasPrefix(folded(rel), folded(t.Rel)+"/"):
		return "", fault.New(errcode.InvalidArguments, "%s is inside %s", rel, t.Rel).WithHint("choose another destination")
	case info != nil && (info.IsDir() || t.Info.IsDir()) && !os.SameFile(info, t.Info):
		return "", fault.New(errcode.InvalidArguments, "%s exists, and only a file can replace a file", rel).
			WithHint("destination is the whole new path, such as %s", path.Join(rel, path.Base(t.Rel)))
	}
	for _, m := range t.Members {
		if err := w.checkName(rel + m.Name); err != nil {
			return "", err
		}
	}
	return rel, w.CheckParents(rel)
}

// SurveyToCopy lists a tree that is to be copied, all of which must be readable.
func (w *FS) SurveyToCopy(ctx context.Context, name string) (Subtree, error) {
	p, err := w.locate(name)
	if err != nil {
		return Subtree{}, err
	}
	var files, size int64
	return w.survey(ctx, p.target, func(rel string, e fs.DirEntry) error {
		info, err := e.Info()
		switch {
		case w.Hides(rel):
			return OutsideRoots("some of "+p.rel, "read")
		case err != nil:
			return ioError("reach", rel, err)
		case e.IsDir():
			return nil
		case !e.Type().IsRegular():
			return fault.New(errcode.PathDenied, "%s is a link or a special file; nothing was copied", rel).WithHint("copy the other files one by one")
		}
		if files, size = files+1, size+info.Size(); files > limit.CommitFiles || size > limit.CommitBytes || info.Size() > limit.FileSize {
			return fault.New(errcode.InputTooLarge, "one copy may have %d files of up to %d MiB, and %d MiB in all",
				limit.CommitFiles, limit.FileSize>>20, limit.CommitBytes>>20)
		}
		return nil
	})
}
