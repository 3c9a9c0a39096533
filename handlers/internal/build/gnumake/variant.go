package gnumake

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/mirror"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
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
	if v.Elsewhere == nil && !base.configures && system.searchesWorkspace() {
		// The user's own build would take the files of a copy in the workspace for its sources.
		folders.Dir = system.CopyFolder(folders.RelDir)
		folders.RelDir = filepath.ToSlash(folders.Dir)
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
		twin.variant.CompileFlags = append(slices.Clone(v.CompileFlags), mirror.Flag(t.system.FS, folders.Dir))
	}
	return twin, nil
}

var (
	makefileName = lazy.Regexp(`(?i)^(?:gnu)?makefile|\.(?:mk|mak|make)$`)
	// searchesDeep matches the ways in which a Makefile lists files at any depth below a folder that may be its own.
	searchesDeep = lazy.Regexp(`(?:(?:shell|!=|` + "`" + `|\$\$\()\s*find\s+(?:-[HLP]\s+)?|` +
		`call\s+\w*(?:wildcard|find|search)\w*\s*,\s*)["']?(?:[./]+[\s"',]|[$*,-])|\*/\*/\*`)
)

// searchesWorkspace reports whether a Makefile is seen to look for files in every folder, as with "find .".
func (s *System) searchesWorkspace() (searches bool) {
	// What cannot be read shows nothing.
	_ = s.FS.Walk(context.Background(), ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
		if e.IsDir() || !makefileName.Get().MatchString(e.Name()) {
			return nil
		}
		text, _ := treefile.Read(s.FS.Abs(e.Path))
		if searches = searchesDeep.Get().Match(text); searches {
			return fs.SkipAll
		}
		return nil
	})
	return searches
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
	if filepath.IsAbs(t.folders.RelDir) {
		// Other users must not read the copy of a private workspace.
		if err := os.MkdirAll(filepath.Dir(t.folders.Dir), 0o700); err != nil {
			return err
		}
	}
	if err := build.UseOwnFolder(t.folders, settings, false); err != nil {
		return err
	}
	if !has(t.folders.Dir, buildtree.CopyMarker) {
		t.system.logs.Delete(t.folders.Dir)
	}
	if err := mirror.Update(ctx, t.system.FS, t.folders.Dir, t.isProduct); err != nil {
		return err
	}
	if err := mirror.UpdateRepository(t.system.FS, t.folders.Dir); err != nil {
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
