package workfs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func walked(t assert.TestingT, w *FS, dir string) []string {
	files := []string{}
	assert.NilError(t, w.Walk(context.Background(), dir, WalkOptions{}, func(e Entry) error {
		if !e.IsDir() {
			files = append(files, e.Path)
		}
		return nil
	}))
	slices.Sort(files)
	return files
}

// repository is a real one, with a home folder of its own.
type repository struct{ top, home string }

func newRepository(t *testing.T, files tree, init ...string) repository {
	r := repository{t.TempDir(), t.TempDir()}
	files.write(t, r.top)
	r.git(t, ".", append([]string{"init"}, init...)...)
	return r
}

func (r repository) git(t assert.TestingT, dir string, args ...string) string {
	command := exec.Command("git", args...)
	command.Dir, command.Env = filepath.Join(r.top, dir), []string{"HOME=" + r.home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := command.Output()
	assert.NilError(t, err)
	return string(out)
}

// open returns the workspace at dir, with the real git.
func (r repository) open(t assert.TestingT, dir string) *FS {
	root, env := filepath.Join(r.top, dir), []string{"HOME=" + r.home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	runner := proc.NewRunner(env)
	tools := toolchain.New(toolchain.Options{Workspace: root, Env: env, Runner: runner})
	w, err := Open(root, Options{Git: gitcmd.New(root, runner, tools)})
	assert.NilError(t, err)
	return w
}

// listed returns git's own list of the files in dir.
func (r repository) listed(t assert.TestingT, dir string) []string {
	out := r.git(t, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	files := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	slices.Sort(files)
	return files
}

// assertAgrees compares a walk of the workspace at dir with git's own list.
func (r repository) assertAgrees(t assert.TestingT, dir string) {
	assert.DeepEqual(t, walked(t, r.open(t, dir), "."), r.listed(t, dir))
}

func TestWalkAgreesWithGit(t *testing.T) {
	for _, c := range []struct{ format, version string }{{"sha1", "2"}, {"sha1", "4"}, {"sha256", "3"}} {
		r := newRepository(t, tree{
			".gitignore":     "\uFEFF*.o\r\n/top\n!keep.o\ngen/\n*.cmake\n\\#x\nspace\\ \n/src/deep/*.h\n",
			"src/.gitignore": "!local.o\n/only\n", "src/local.o": "", "src/only": "", "src/sub/only": "", "src/deep/a.h": "",
			"a.o": "", "keep.o": "", "top": "", "src/top": "", "#x": "", "space ": "", "src/a.swp": "", "private": "",
			"gen/kept.h": "", "gen/made.h": "", "src/gen": "", "src/find.cmake": "", "src/made.cmake": "",
			"link": "-> src", "src/.forgemcp-x": "",
		}, "--object-format="+c.format)
		tree{".git/info/exclude": "private\n"}.write(t, r.top)
		r.git(t, ".", "add", "-f", "gen/kept.h", "src/find.cmake", "keep.o")
		r.git(t, ".", "add", "-N", "src/top")
		r.git(t, ".", "update-index", "--index-version", c.version)
		tree{".config/git/ignore": "*.swp\n"}.write(t, r.home)
		r.assertAgrees(t, ".")
		r.assertAgrees(t, "src")
		tree{".gitconfig": "[include]\npath = more\n", "more": "[Core] excludesFile = \"~/my list\" ; mine\n", "my list": "only\n"}.write(t, r.home)
		r.assertAgrees(t, ".")
	}
}

func TestPatternsAgreeWithGit(t *testing.T) {
	files := tree{}
	for _, dir := range []string{"", "a/", "a/b/", "ab/a/b/"} {
		for _, name := range []string{"c", "b.c", "ba", "1", "[a]"} {
			files[dir+name] = ""
		}
	}
	r := newRepository(t, files)
	withGit := r.open(t, ".")
	withoutGit, err := Open(r.top, Options{})
	assert.NilError(t, err)
	name := rapid.SampledFrom([]string{"a", "b", "c", "*", "**", "?", "*.c", "b*", "*a*", "[a-b]", "[!a]*", "[[:digit:]]", `\[a]`, "[]a]", "{a,b}"})
	pattern := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "/", "!", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "names"), "/") + rapid.SampledFrom([]string{"", "", "/", " "}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, dir := range []string{".", "a"} {
			text := strings.Join(rapid.SliceOfN(pattern, 0, 4).Draw(t, dir), "\n")
			assert.NilError(t, os.WriteFile(filepath.Join(r.top, dir, ".gitignore"), []byte(text), 0o666))
		}
		want := r.listed(t, ".")
		assert.DeepEqual(t, walked(t, withGit, "."), want)
		assert.DeepEqual(t, walked(t, withoutGit, "."), want)
		assert.DeepEqual(t, walked(t, withGit, "a/b"), walked(t, withoutGit, "a/b"))
	})
}

func TestWalkSkipsBuildTrees(t *testing.T) {
	w := workspace(t, tree{
		"CMakeCache.txt": "", "CMakeFiles/x": "", "build/script.sh": "", "out/CMakeCache.txt": "", "out/x.h": "",
		".gitignore": "logs\n*.txt", "logs/a.txt": "", "vendor/.git/HEAD": "", "vendor/own.txt": "", ".forgemcp-X-0.new": "",
	})
	assert.DeepEqual(t, walked(t, w, "."), []string{".gitignore", "build/script.sh", "vendor/own.txt"})
	assert.DeepEqual(t, walked(t, w, "out"), []string{"out/CMakeCache.txt", "out/x.h"})
	assert.DeepEqual(t, walked(t, w, "logs"), []string{"logs/a.txt"})
}

func BenchmarkWalk(b *testing.B) {
	const count = 200_000
	files := tree{".gitignore": strings.Repeat("*.o\n/out\n**/cache/\nbuild-*/\n", 25)}
	for i := range count {
		files[fmt.Sprintf("lib%d/part%d/file%d.cpp", i/2000, i/25, i)] = ""
	}
	root := b.TempDir()
	files.write(b, root)
	w, err := Open(root, Options{})
	assert.NilError(b, err)
	for b.Loop() {
		assert.Equal(b, len(walked(b, w, ".")), count+1)
	}
}
