package workfs

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func (r repository) commit(t *testing.T, dir string, forced ...string) {
	r.git(t, dir, append([]string{"add", "-f"}, forced...)...)
	r.git(t, dir, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Add files")
}

func TestWalkFollowsGitsIndexAndSettings(t *testing.T) {
	r := newRepository(t, tree{
		".gitignore": "*.gen\n*.LOG\n", "a.gen": "", "d/b.gen": "", "c.gen": "", "x.log": "", "mine": "",
	})
	w := r.open(t, ".")
	assert.DeepEqual(t, walked(t, w, "."), []string{".gitignore", "mine", "x.log"})
	r.git(t, ".", "add", "-f", "a.gen")
	r.git(t, ".", "update-index", "--split-index")
	r.git(t, ".", "add", "-f", "d/b.gen")
	assert.DeepEqual(t, walked(t, w, "."), []string{".gitignore", "a.gen", "d/b.gen", "mine", "x.log"})
	r.git(t, ".", "config", "core.ignoreCase", "true")
	tree{
		".gitconfig": "[includeIf \"gitdir:**\"]\npath = more\n", "more": "[core]\nexcludesFile = ~/list\n",
		"list": "mine\n",
	}.write(t, r.home)
	assert.DeepEqual(t, walked(t, w, "."), []string{".gitignore", "a.gen", "d/b.gen"})
}

func TestIgnoreStateFollowsGit(t *testing.T) {
	r := newRepository(t, tree{"src/a.c": ""})
	w := r.open(t, "src")
	for i, change := range []func(){
		func() { r.git(t, ".", "add", "src") },
		func() { tree{".git/info/exclude": "a\n"}.write(t, r.top) },
		func() { tree{".gitignore": "a\n"}.write(t, r.top) },
		func() { tree{".config/git/ignore": "a\n"}.write(t, r.home) },
		func() { r.git(t, ".", "config", "core.excludesFile", "~/list") },
		func() { tree{"list": "a\n"}.write(t, r.home) },
	} {
		before := w.IgnoreState(t.Context())
		assert.Equal(t, w.IgnoreState(t.Context()), before)
		change()
		assert.Assert(t, w.IgnoreState(t.Context()) != before, "change %d", i)
	}
}

func TestWalkInOtherCheckouts(t *testing.T) {
	r := newRepository(t, tree{
		".gitignore": "*.o\n/skipped\n/linked\nmodule\n", "kept.o": "",
		"src/a.c": "", "far/.gitignore": "*.tmp\n", "far/b.c": "",
		"module/.gitignore": "*.x\n", "module/kept.x": "", "module/made.x": "", "module/own.o": "",
		"new/nested/.gitignore": "*.y\n", "new/nested/made.y": "", "new/nested/own.o": "", "skipped/a.c": "",
		"copied/.git": "gitdir: ../gone\n", "copied/a.c": "", "copied/a.o": "",
	})
	for _, dir := range []string{"module", "new/nested", "skipped"} {
		r.git(t, dir, "init")
	}
	r.commit(t, "module", "kept.x")
	r.commit(t, ".", ".gitignore", "kept.o", "src", "far", "module")
	assert.DeepEqual(t, walked(t, r.open(t, "."), "."), []string{
		".gitignore", "copied/a.c", "far/.gitignore", "far/b.c", "kept.o",
		"module/.gitignore", "module/kept.x", "module/own.o",
		"new/nested/.gitignore", "new/nested/own.o", "src/a.c",
	})
	r.assertAgrees(t, "module")

	// In a sparse checkout, far/.gitignore counts although it is not on the disk.
	r.git(t, ".", "worktree", "add", "linked")
	r.git(t, "linked", "sparse-checkout", "set", "--cone", "src")
	tree{"linked/far/a.tmp": "", "linked/far/new.c": "", "linked/made.o": ""}.write(t, r.top)
	assert.DeepEqual(t, walked(t, r.open(t, "linked"), "."), []string{".gitignore", "far/new.c", "kept.o", "src/a.c"})
}

func TestWalkVisitsFoldersThatAreNotThemselvesIgnored(t *testing.T) {
	odd := ":odd" // Git could take it for a pathspec's magic.
	if onWindows {
		odd = "@odd" // No name has a colon there.
	}
	r := newRepository(t, tree{
		".gitignore": "*.o\nout/\n", "objects/deep/a.o": "", "objects/out/a.c": "", odd + "/out/a.c": "",
	})
	assert.NilError(t, os.Mkdir(filepath.Join(r.top, "empty"), 0o777))
	w := r.open(t, ".")
	var seen []string
	assert.NilError(t, w.Walk(t.Context(), ".", WalkOptions{}, func(e Entry) error {
		seen = append(seen, e.Path)
		return nil
	}))
	assert.DeepEqual(t, seen, []string{".gitignore", odd, "empty", "objects", "objects/deep"})
	assert.DeepEqual(t, walked(t, w, "objects/deep"), []string{})
	assert.DeepEqual(t, walked(t, w, odd+"/out"), []string{odd + "/out/a.c"})
}

func TestWalkInAnIgnoredWorkspace(t *testing.T) {
	r := newRepository(t, tree{
		".gitignore": "*", "project/a.c": "", "project/.gitignore": "*.o\n", "project/src/a.o": "",
	})
	withoutGit, err := Open(filepath.Join(r.top, "project"), Options{})
	assert.NilError(t, err)
	for _, w := range []*FS{r.open(t, "project"), withoutGit} {
		assert.DeepEqual(t, walked(t, w, "."), []string{".gitignore", "a.c"})
		assert.DeepEqual(t, walked(t, w, "src"), []string{})
	}
}

func TestWalkRunsNoProgramAndLeavesTheIndex(t *testing.T) {
	r := newRepository(t, tree{".gitattributes": "* filter=x\n", "src/a.c": "a", "src/nested/b.c": "b"})
	r.git(t, "src/nested", "init")
	r.commit(t, "src/nested", "b.c")
	r.commit(t, ".", "src/a.c")
	ran := filepath.Join(r.home, "ran")
	for _, dir := range []string{".", "src/nested"} {
		for _, key := range []string{"core.fsmonitor", "filter.x.clean"} {
			r.git(t, dir, "config", key, "echo >'"+filepath.ToSlash(ran)+"'")
		}
		r.git(t, dir, "config", "core.untrackedCache", "true")
	}
	tree{"src/a.c": "c"}.write(t, r.top)
	index := filepath.Join(r.top, ".git", "index")
	before, err := os.Stat(index)
	assert.NilError(t, err)
	assert.DeepEqual(t, walked(t, r.open(t, "."), "src"), []string{"src/a.c", "src/nested/b.c"})
	after, err := os.Stat(index)
	assert.NilError(t, err)
	assert.Assert(t, os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()))
	_, err = os.Stat(ran)
	assert.ErrorIs(t, err, os.ErrNotExist)
}
