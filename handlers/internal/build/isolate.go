package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/owntree"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/build/workcopy"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// copyFormat changes with the layout of a copy's folder or of its record.
const copyFormat = "1"

// Isolate returns a workspace in which a selection's variant builds and tests an up-to-date copy of the
// user's files, so that nothing which it writes among the sources reaches them. Only the variant's
// purpose and name count, and no other variant may be taken there. Paths in the answers are the
// workspace's, if a debugger is moved to the new workspace's files. release must be called once.
//
// It returns w itself where that has other sources already, or where the system makes its own copies
// or has no variants.
func (w *Workspace) Isolate(ctx context.Context, sel Selection, v Variant) (_ *Workspace, release func(), err error) {
	if w.sources != nil {
		return w, func() {}, nil
	}
	sel.Variant = nil
	tree, err := w.Open(ctx, sel)
	if err != nil {
		return nil, nil, err
	}
	base := tree.Info()
	if _, varies := tree.(Varier); !varies || base.System.VariantsCopy {
		return w, func() {}, nil
	}
	if _, inside := w.FS.Rel(base.Source); !inside {
		return nil, nil, fault.New(errcode.Unsupported,
			"this is built in a copy of the workspace, and the project's sources are outside it").
			WithHint("start the server in a folder that holds them")
	}
	// The folder has no word in its name, since scripts leave out the sources whose paths have one such as "build".
	dir := w.CopyFolder(fmt.Sprintf("%.4x", sha256.Sum256([]byte(v.Dir(base.RelDir)))))
	unlock, err := w.own.Take(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	copied := workcopy.New(workcopy.Options{
		Files: w.FS, Git: w.Git, Dir: dir, Source: base.Source, Base: base.Dir, Tree: w.FS.Abs(v.Dir(base.RelDir)),
		DescribesBuild: func(name string) bool { return w.IsProjectFile(name) || path.Ext(name) == ".cmake" },
	})
	other, err := w.openCopy(ctx, copied)
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return other, func() {
		_ = copied.KeepBuilt() // Or else the next update does it.
		unlock()
	}, nil
}

// CopyFolder returns the absolute folder, outside the workspace, that stands for a variant's.
func (h *Host) CopyFolder(relDir string) string {
	name := strings.TrimPrefix(strings.ReplaceAll(relDir, "/", "-"), ".forgemcp-")
	return workfs.Target(filepath.Join(h.CopiesDir, "copies", name))
}

func (w *Workspace) openCopy(ctx context.Context, copied *workcopy.Copy) (*Workspace, error) {
	// Other users must not read the copy of a private workspace.
	if err := os.MkdirAll(filepath.Dir(copied.Dir), 0o700); err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("%s %q %q\n", copyFormat, copied.Checkout, copied.Tree)
	if err := owntree.Use(copied.Dir, settings, true); err != nil {
		return nil, err
	}
	if err := copied.Update(ctx); err != nil {
		return nil, err
	}
	root := copied.Twin(w.FS.Root())
	files, err := w.FS.OpenCopy(root)
	if err != nil {
		return nil, err
	}
	w.FS.ScrubAlso(root)
	if !workfs.Holds(w.FS.Root(), root) {
		files.ScrubAlso(w.FS.Root())
	}
	w.FS.ScrubAs(copied.Twin(copied.Outermost()), copied.Outermost())
	files.ScrubAs(copied.Twin(copied.Outermost()), copied.Outermost())
	host := *w.Host
	host.FS, host.ChoiceFile, host.BuildDir = files, "", ""
	other := w.At(Elsewhere{Host: &host, From: copied.Checkout, To: copied.Twin(copied.Checkout), copied: copied})
	other.records = w.records
	return other, nil
}

// StoreReadable stores files that belong to a variant where tools can read them: in its tree, or if that is
// outside the workspace, in a folder of the server's inside. It returns that folder. Names start there.
func (w *Workspace) StoreReadable(
	ctx context.Context, tree Info, files func(dir string) map[string][]byte,
) (home Folders, err error) {
	if home = tree.Folders; filepath.IsAbs(home.RelDir) || w.FS.Abs(home.RelDir) != home.Dir {
		home.RelDir = ".forgemcp-" + strings.TrimPrefix(filepath.Base(home.Dir), ".forgemcp-")
		home.Dir = w.FS.Abs(home.RelDir)
		release, err := w.own.Take(ctx, home.Dir)
		if err != nil {
			return home, err
		}
		defer release()
		if err := UseOwnFolder(home, "results\n", false); err != nil {
			return home, err
		}
	}
	for name, data := range files(home.Dir) {
		if err := treefile.Store(home.Dir, name, data); err != nil {
			return home, err
		}
	}
	return home, nil
}
