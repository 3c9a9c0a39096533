// Package meson is the driver for Meson.
//
// Meson sets a tree up, and Ninja is run directly to build it. What the tree holds
// is read from meson-info and build.ninja. Tests are run as plain commands, with
// the environment, limits and rules that `meson test` would apply.
package meson

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Name is the system's name in selections and results.
const Name = "meson"

// stateDir is where the server keeps its own files in a tree.
const stateDir = "meson-private/forgemcp"

// System implements [build.System].
type System struct {
	*build.Host

	mu sync.Mutex
	// models holds what was last read of each tree, by its folder.
	models map[string]*model
}

// New returns the driver. It reads and starts nothing.
func New(host *build.Host) *System { return &System{Host: host, models: map[string]*model{}} }

// About implements [build.System].
func (s *System) About() build.About {
	return build.About{
		Name: Name, Title: "Meson", BuildTool: "project__build",
		NoTests:   "tests need test() in a meson.build, and any option that turns them on",
		FlagsLost: "a target may override c_args or cpp_args, pass -fno-sanitize, or be native in a cross build",
	}
}

// Claim implements [build.System].
func (s *System) Claim(sel build.Selection, folders build.Folders) build.Claim {
	_, taken := buildtree.At(folders.Dir)
	switch {
	case isTree(folders.Dir):
		return build.HasTree
	case !isProject(folders.Source):
		return build.NoClaim
	case !taken && sel.BinaryDir+s.BuildDir == "" && s.findTree(folders.Source) != "":
		return build.HasTree
	}
	return build.HasProject
}

// IsProjectFile implements [build.System].
func (s *System) IsProjectFile(name string) bool {
	return slices.Contains([]string{"meson.build", "meson.options", "meson_options.txt"}, name) ||
		strings.HasSuffix(name, ".wrap")
}

// Open implements [build.System].
func (s *System) Open(_ context.Context, sel, current build.Selection) (build.Tree, error) {
	return s.Locate(sel, current)
}

// Locate implements [build.System].
func (s *System) Locate(sel, current build.Selection) (build.Tree, error) {
	if sel.Preset+sel.Kit != "" {
		return nil, fault.New(errcode.Unsupported, "a Meson project has no presets or kits").
			WithHint("choose a tree with binary_dir; a new one takes the options native_file and cross_file")
	}
	if sel.SourceDir+sel.BinaryDir == "" {
		sel.SourceDir, sel.BinaryDir = current.SourceDir, current.BinaryDir
	}
	folders, err := s.Folders(sel)
	if err == nil && sel.BinaryDir+s.BuildDir == "" && !isTree(folders.Dir) {
		if sel.BinaryDir = s.findTree(folders.Source); sel.BinaryDir == "" {
			sel.BinaryDir = s.FreeFolder("builddir", isTree)
		}
		folders, err = s.Folders(sel)
	}
	if err != nil {
		return nil, err
	}
	t := &Tree{system: s, Folders: folders, configuration: sel.Configuration}
	t.load()
	// A tree knows its project, which may be in any folder of the workspace.
	if home := t.summary.Directories.Source; home != "" && sel.SourceDir+s.SourceDir == "" {
		if rel, err := s.FS.Resolve(home); err == nil {
			t.RelSource, t.Source = rel, s.FS.Abs(rel)
		}
	}
	return t, nil
}

// findTree returns the project's tree that was used last, from the workspace, or "".
// It looks at the top, one level down in folders with a name such as build, and beside the workspace.
func (s *System) findTree(source string) (found string) {
	var latest time.Time
	consider := func(rel string) {
		dir := s.FS.Abs(rel)
		at := readSummary(dir).Directories
		if !sameFile(at.Source, source) || !sameFile(at.Build, dir) || buildtree.IsOwn(dir) {
			return
		}
		for _, name := range []string{"build.ninja", ".ninja_log"} {
			if used := treefile.ModTime(filepath.Join(dir, name)); used.After(latest) {
				found, latest = rel, used
			}
		}
	}
	var look func(rel string)
	look = func(rel string) {
		entries, _ := os.ReadDir(s.FS.Abs(rel))
		for _, entry := range entries {
			child := path.Join(rel, entry.Name())
			if entry.IsDir() && isTree(s.FS.Abs(child)) {
				consider(child)
			} else if entry.IsDir() && rel == "." && buildtree.IsUsualName(child) {
				look(child)
			}
		}
	}
	if look("."); found != "" {
		return found
	}
	for _, dir := range s.TreesBeside() {
		if rel, err := s.FS.ResolveTree(dir); err == nil {
			consider(rel)
		}
	}
	return found
}

func isProject(dir string) bool { return treefile.Exists(filepath.Join(dir, "meson.build")) }

func isTree(dir string) bool { return hostfs.HasEntry(filepath.Join(dir, "meson-private")) }

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}
