package cmake

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/cmake/ctest"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// testFolders returns the tree's folders in which testing is enabled, parents first.
func (t *Tree) testFolders() []string {
	folders := []string{t.dir}
	if model, err := t.model(); err == nil {
		folders = slices.Clone(model.Folders)
	}
	return slices.DeleteFunc(folders, func(dir string) bool {
		return !treefile.Exists(filepath.Join(dir, ctest.FileName))
	})
}

// testSubfolders returns where CTest has to start in a project that does not enable testing at
// its top. The tests of fetched dependencies are not the project's.
func (t *Tree) testSubfolders() (tops []string) {
	if treefile.Exists(filepath.Join(t.dir, ctest.FileName)) {
		return nil
	}
	for _, dir := range t.testFolders() {
		holds := func(top string) bool { return workfs.Holds(top, dir) }
		if !holds(filepath.Join(t.dir, "_deps")) && !slices.ContainsFunc(tops, holds) {
			tops = append(tops, dir)
		}
	}
	return tops
}

var addsTests = lazy.Regexp(`(?im)^\s*(add_test|include)\s*\(`)

// MayHaveTests implements [build.TestPredictor].
func (t *Tree) MayHaveTests() bool {
	return slices.ContainsFunc(t.testFolders(), func(dir string) bool {
		script, err := treefile.Read(filepath.Join(dir, ctest.FileName))
		return err != nil || !isGeneratedTestFile(script) || addsTests.Get().Match(script)
	})
}

func isGeneratedTestFile(script []byte) bool {
	return bytes.HasPrefix(script, []byte("# CMake generated Testfile"))
}

// removeTestFiles deletes the lists of tests before CMake writes them again. CMake leaves a folder's
// old list when testing is turned off, and CTest would go on running programs that are no longer built.
func (t *Tree) removeTestFiles() {
	for _, dir := range t.testFolders() {
		file := filepath.Join(dir, ctest.FileName)
		script, _ := treefile.Read(file)
		if isGeneratedTestFile(script) && workfs.Holds(workfs.Target(t.dir), workfs.Target(dir)) {
			os.Remove(file)
		}
	}
}

// checkNotSubfolder refuses a folder that an enclosing tree builds a part of the
// project in. A tree there would share its files, and run the other's old programs.
func (t *Tree) checkNotSubfolder() error {
	for top := filepath.Dir(t.dir); top != filepath.Dir(top); top = filepath.Dir(top) {
		name, known := t.system.FS.Name(top)
		if !known {
			break
		}
		folders, err := treefile.Read(filepath.Join(top, "CMakeFiles", "TargetDirectories.txt"))
		if err != nil {
			continue
		}
		// The list may spell the way to the tree through a link.
		suffix := filepath.Base(top) + filepath.ToSlash(strings.TrimPrefix(t.dir, top)) + "/CMakeFiles/"
		if bytes.Contains(folders, []byte("/"+suffix)) {
			return t.conflict("is a part of the build tree %s", name).
				WithHint("pass %s as binary_dir; the tests of its subfolders are found from there", name)
		}
	}
	return nil
}
