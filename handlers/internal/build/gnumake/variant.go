package gnumake

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Variant implements [build.Varier]. The shims add the flags, so the Makefile need not honour CFLAGS.
// The workspace is copied, since Make builds among the sources and the autotools write there too.
func (t *Tree) Variant(v build.Variant) (build.Tree, error) {
	if runtime.GOOS == "windows" && len(v.CompileFlags)+len(v.LinkFlags) > 0 {
		return nil, build.Unsupported(t, "add flags on Windows")
	}
	base := cmp.Or(t.base, t)
	system, sel := t.system, build.Selection{SourceDir: base.folders.RelSource, BinaryDir: v.Dir(base.folders.RelDir)}
	if v.Elsewhere != nil {
		// Those sources are a copy already.
		if system = New(v.Elsewhere.Host); base.work == base.source || !base.configures {
			sel.BinaryDir = base.folders.RelDir
		}
	}
	folders, err := system.Folders(sel)
	if err != nil {
		return nil, err
	}
	twin := &Tree{
		system: system, folders: folders, source: folders.Source, work: folders.Dir,
		configures: base.configures, purpose: base.purpose, base: base, variant: v,
	}
	if v.Elsewhere == nil {
		top, work := filepath.Join(folders.Dir, buildtree.CopyDir), base.folders.RelDir
		if !filepath.IsLocal(work) {
			work = filepath.Base(work)
		}
		twin.source, twin.work = filepath.Join(top, folders.RelSource), filepath.Join(top, work)
		nameOriginals := "-ffile-prefix-map=" + top + "=" + t.system.FS.Root()
		twin.variant.CompileFlags = append(slices.Clone(v.CompileFlags), nameOriginals)
	}
	return twin, nil
}

// copyTop returns the folder of a variant's copy of the workspace, or "".
func (t *Tree) copyTop() string {
	if !t.isCopy() {
		return ""
	}
	return filepath.Join(t.folders.Dir, buildtree.CopyDir)
}

// prepareCopy starts a variant over if its flags or its layout have changed, and copies the sources.
func (t *Tree) prepareCopy(ctx context.Context) error {
	settings := fmt.Sprintf("%q %q %q %q %t\n",
		t.source, t.work, t.variant.CompileFlags, t.variant.LinkFlags, t.configures)
	if err := build.UseOwnFolder(t.folders, settings, false); err != nil {
		return err
	}
	// The marker keeps the folder out of other copies, and of this one.
	if !has(t.folders.Dir, buildtree.CopyMarker) {
		t.system.logs.Delete(t.folders.Dir)
		if err := treefile.Store(t.folders.Dir, buildtree.CopyMarker, []byte("{}")); err != nil {
			return err
		}
	}
	if err := t.copySources(ctx); err != nil {
		return err
	}
	return os.MkdirAll(t.work, 0o777)
}

func (t *Tree) isCopy() bool { return t.source != t.folders.Source }

// Compiler implements [build.Varier]. It goes by the name of a compiler that the build has run.
func (t *Tree) Compiler() build.Compiler {
	c := build.Compiler{Family: "GNU"}
	for _, step := range t.steps().Sorted() {
		if len(step.Sources) == 0 || len(step.Flags) == 0 {
			continue
		}
		c.Path = step.Flags[0]
		c.CXX = c.CXX || !cxxfile.HasExtension(step.Sources[0], ".c", ".s")
		switch name := filepath.Base(step.Flags[0]) + " " + filepath.Base(treefile.RealPath(step.Flags[0])); {
		case runtime.GOOS == "darwin" && strings.HasPrefix(step.Flags[0], "/usr/bin/"):
			c.Family = "AppleClang"
		case strings.Contains(name, "clang"):
			c.Family = "Clang"
		}
	}
	return c
}

// CompileFlags implements [build.Varier].
func (t *Tree) CompileFlags(name string) (groups [][]string, _ error) {
	file := filepath.Join(t.work, name)
	for _, output := range []string{file, filepath.Join(filepath.Dir(file), libtool.ObjectDir, filepath.Base(file))} {
		if step := t.steps().Steps[output]; step != nil {
			for _, compilation := range t.compilations(step) {
				groups = append(groups, compilation.Flags)
			}
		}
	}
	return groups, nil
}

// A copied file is remembered by its size and times. Changed tells a replacement that has the other two the same.
type copied struct{ Size, Modified, Changed int64 }

// copySources brings the copy in step with the workspace. What a build has made there is left out.
func (t *Tree) copySources(ctx context.Context) error {
	before, now := map[string]copied{}, map[string]copied{}
	_ = treefile.ReadJSON(filepath.Join(t.folders.Dir, buildtree.CopyMarker), &before) // The first copy has none.
	tree, err := os.OpenRoot(t.folders.Dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	top := t.system.FS.Root()
	err = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err()
		}
		rel, _ := filepath.Rel(top, file)
		twin := filepath.Join(buildtree.CopyDir, rel)
		if entry.IsDir() {
			if file != top && record.IsForeignFolder(file) {
				return filepath.SkipDir
			}
			return tree.MkdirAll(twin, 0o777)
		}
		info, err := entry.Info()
		if err != nil || t.isProduct(file, entry) {
			return ctx.Err()
		}
		state := copied{info.Size(), info.ModTime().UnixNano(), freshness.Identify(file).Changed}
		if now[twin] = state; before[twin] == state && hostfs.HasEntry(filepath.Join(t.folders.Dir, twin)) {
			return ctx.Err()
		}
		// The first copy keeps the times, by which Make knows that generated files are up to date.
		modified := info.ModTime()
		if len(before) > 0 {
			modified = time.Now()
		}
		return t.copyFile(tree, rel, twin, info.Mode(), modified)
	})
	if err != nil || maps.Equal(before, now) {
		return err
	}
	for twin := range before {
		if _, kept := now[twin]; !kept {
			_ = tree.Remove(twin) // A build may have removed it.
		}
	}
	return treefile.StoreJSON(t.folders.Dir, buildtree.CopyMarker, now)
}

// isProduct recognises the files that would bring uninstrumented code, or the user's own tree, into the copy.
func (t *Tree) isProduct(file string, entry fs.DirEntry) bool {
	name := entry.Name()
	if t.configures && t.base.work != t.base.source {
		return buildtree.IsBookkeeping(name)
	}
	if wrapped, _ := libtool.Unwrap(file, nil); wrapped != file || buildtree.IsBookkeeping(name) {
		return true
	}
	if t.configures && (hostfs.IsFile(file+".in") && name != "configure" || name == "libtool" ||
		name == "configure.log" || strings.HasPrefix(name, "stamp-h")) {
		return true
	}
	return record.IsBinary(file, entry) || cxxfile.HasExtension(name, ".a", ".la", ".trs") ||
		t.base.steps().Steps[file] != nil
}

func (t *Tree) copyFile(tree *os.Root, rel, twin string, mode fs.FileMode, modified time.Time) error {
	_ = tree.Remove(twin) // It may not be there yet.
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(t.system.FS.Abs(rel))
		if err != nil {
			return err
		}
		// No link may lead back among the user's files, where a build would write through it.
		real := treefile.RealPath(t.system.FS.Abs(rel))
		if inner, inside := t.system.FS.Rel(real); !inside {
			target = real
		} else if filepath.IsAbs(target) {
			target = filepath.Join(t.folders.Dir, buildtree.CopyDir, inner)
		}
		return tree.Symlink(target, twin)
	}
	from, _, err := t.system.FS.OpenFile(filepath.ToSlash(rel))
	if err != nil {
		return nil // What tools may not read must not become readable as a copy.
	}
	defer from.Close()
	to, err := tree.OpenFile(twin, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o200)
	if err != nil {
		return err
	}
	if _, err := io.Copy(to, from); err != nil {
		to.Close()
		return err
	}
	if err := to.Close(); err != nil {
		return err
	}
	return tree.Chtimes(twin, time.Time{}, modified)
}
