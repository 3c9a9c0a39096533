package build

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A build may write a file of any name in its tree, and the tree's files cannot be edited.
// So a new tree is made only in a folder that holds nothing of the user's.

// FreeFolder returns build if a tree can be made there, and else the first of other, other-2 and so on where one can.
// isOwn recognises the absolute folder of a tree of the caller's system, which will do too.
func (h *Host) FreeFolder(other string, isOwn func(dir string) bool) string {
	isFree := func(name string) bool {
		dir := h.FS.Abs(name)
		_, isTree := buildtree.At(dir)
		return isOwn(dir) || !isTree && !hostfs.IsFile(dir) && h.usersFileIn(name, isIncidental) == ""
	}
	name := "build"
	for i := 1; !isFree(name) && i < 100; i++ {
		if name = other; i > 1 {
			name += "-" + strconv.Itoa(i)
		}
	}
	return name
}

// CheckNewFolder refuses to make a tree where it could overwrite something.
func (h *Host) CheckNewFolder(f Folders) error {
	refuse := func(why string) error {
		return fault.New(errcode.InvalidArguments, "%q cannot be the build tree: %s", f.RelDir, why).
			WithHint("nothing was changed; pass a binary_dir of its own, such as build-debug")
	}
	switch {
	case workfs.Holds(workfs.Target(f.Dir), workfs.Target(f.Source)):
		return refuse("it holds the project's sources")
	case slices.Contains(strings.Split(strings.ToLower(f.RelDir), "/"), ".forgemcp"):
		return refuse("that folder is for settings")
	case hostfs.IsFile(f.Dir):
		return refuse("it is a file")
	}
	// A README often keeps the folder in version control, and whoever names the folder means that one.
	isHarmless := func(name string) bool {
		return isIncidental(name) || strings.HasPrefix(strings.ToLower(name), "readme")
	}
	if file := h.usersFileIn(f.RelDir, isHarmless); file != "" {
		return refuse("it holds " + file + ", which a build could overwrite")
	}
	return nil
}

// isIncidental recognises what gathers in a build folder before there is a tree: .gitkeep,
// an IDE's queries and caches, a package manager's downloads, and logs.
func isIncidental(name string) bool {
	return strings.HasPrefix(name, ".") || filepath.Ext(name) == ".log" || slices.Contains([]string{
		"vcpkg_installed", "full_deploy", "direct_deploy", "_deps", "CMakeFiles", "Testing", "compile_commands.json",
		"CMakeCache.txt.prev", "qtcsettings.cmake",
	}, name)
}

// usersFileIn returns the path, from a folder, of a file in it that no tool has generated, or "".
func (h *Host) usersFileIn(rel string, isHarmless func(name string) bool) string {
	budget := limit.BuildTreeScan
	var search func(sub string) string
	search = func(sub string) string {
		dir := filepath.Join(h.FS.Abs(rel), sub)
		entries, _ := os.ReadDir(dir)
		if budget--; budget < 0 {
			return sub
		}
		if sub != "" && buildtree.IsOutput(dir) {
			return ""
		}
		// In a tree that has lost its cache, only git can tell the user's files from the generated ones.
		wasTree := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return e.Name() == "CMakeFiles" || e.Name() == "cmake_install.cmake"
		})
		conan := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isConans(e.Name()) })
		for _, entry := range entries {
			name, file := entry.Name(), path.Join(sub, entry.Name())
			switch {
			case isHarmless(name):
			case wasTree || conan && (isConans(name) || describesPackage(name)):
				if h.FS.Tracks(path.Join(rel, file)) {
					return file
				}
			case !entry.IsDir():
				return file
			default:
				if found := search(file); found != "" {
					return found
				}
			}
		}
		return ""
	}
	return search("")
}

// isConans recognises the files that Conan generates under its own name, such as conan_toolchain.cmake.
func isConans(name string) bool {
	name = strings.TrimPrefix(name, "deactivate_")
	return strings.HasPrefix(name, "conan") && !strings.HasPrefix(name, "conanfile")
}

// describesPackage recognises the other files that Conan's generators write beside those.
func describesPackage(name string) bool {
	return cxxfile.HasExtension(name, ".cmake", ".pc", ".props") || name == "CMakePresets.json" ||
		name == "graph_info.json"
}

// TreesBeside returns the absolute folders of the workspace's trees in and just below folders such as ../build.
func (h *Host) TreesBeside() (dirs []string) {
	budget := limit.BuildTreeScan
	var scan func(parent string, top bool)
	scan = func(parent string, top bool) {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			dir := filepath.Join(parent, entry.Name())
			if !entry.IsDir() || dir == h.FS.Root() || top && !buildtree.IsUsualName(entry.Name()) {
				continue
			}
			if budget--; budget < 0 {
				return
			}
			if h.FS.IsBuiltIn(dir) {
				dirs = append(dirs, dir)
			} else if top {
				scan(dir, false)
			}
		}
	}
	scan(filepath.Dir(h.FS.Root()), true)
	return dirs
}
