//go:build unix

package checkpoints_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
)

// saved lists the files of the repository's only checkpoint.
func (p project) saved() string {
	return p.sh(`git ls-tree -r --full-tree --name-only $(git for-each-ref --format='%(refname)' refs/forgemcp) | xargs`)
}

func TestIgnoredFilesStay(t *testing.T) {
	t.Parallel()
	p := serve(t, repository(t, `printf '*.log\nout/\n' >.gitignore; echo local >.git/info/exclude
		mkdir out sub; for f in a.log out/x local later same file sub/f; do echo old >$f; done`))
	id := p.create()
	assert.Equal(t, p.saved(), ".gitignore file later same sub/f\n")
	p.sh(`printf 'later\nsame\n*.o\n/sub\n' >.gitignore; : >.git/info/exclude; rm -r file sub; mkdir file
		for f in a.log b.log out/x out/y local later file/a.o sub; do echo new >$f; done`)
	want := onDisk(t, p.Workspace)
	p.restore(id).Want(`{"complete":false,"changes":[{"path":".gitignore"}],"left_alone":[
		{"path":"file","reason":"~a folder now"},{"path":"later","reason":"ignored now"},{"path":"sub/f","reason":"~in the way"},
		{"path":"a.log"},{"path":"b.log"},{"path":"local"},{"path":"out/x"},{"path":"out/y"}]}`)
	got := onDisk(t, p.Workspace)
	want["/.gitignore"] = got["/.gitignore"]
	assert.DeepEqual(t, got, want)
}

func TestOtherRepositoriesAndBuildTreesStay(t *testing.T) {
	t.Parallel()
	p := serve(t, repository(t, `mkdir -p build/CMakeFiles CMakeFiles plain
		for d in module nested; do git init -q $d; (cd $d; echo old >f; commit); done; git add module
		for f in build/CMakeCache.txt build/a.o CMakeCache.txt CMakeFiles/x plain/f; do echo old >$f; done`))
	id := p.Call("checkpoint__create", nil).Want(`{"files":1,"left_alone":[{"path":"CMakeCache.txt"},{"path":"CMakeFiles"},
		{"path":"build","reason":"a build tree"},{"path":"module","reason":"a submodule"},{"path":"nested","reason":"another git repository"}]}`).Get("checkpoint_id")
	p.sh("rm -rf nested/.git plain/f; git init -q plain; for f in module/f module/g nested/f build/a.o build/b.o CMakeFiles/y; do echo new >$f; done")
	want := onDisk(t, p.Workspace)
	p.restore(id).Want(`{"complete":false,"changes":[],"left_alone":[{"path":"plain/f","reason":"~another git repository"},"..."]}`)
	assert.DeepEqual(t, onDisk(t, p.Workspace), want)
}

func TestSparseCheckout(t *testing.T) {
	t.Parallel()
	p := serve(t, repository(t, "mkdir in out; echo 1 | tee in/f out/f; commit"))
	whole := p.create()
	p.sh("git sparse-checkout set --cone in")
	narrow := p.create()
	p.sh("rm -r in")
	p.restore(whole).Want(`{"changes":[{"path":"in/f"}],"left_alone":[{"path":"out/f","reason":"outside the sparse checkout"}]}`)
	p.sh("git sparse-checkout disable")
	p.restore(narrow).Want(`{"changes":[]}`)
}

func TestSubfolder(t *testing.T) {
	t.Parallel()
	top := repository(t, "mkdir -p lib/a tmp/deep/er; echo tmp >.gitignore; echo 1 | tee top lib/a/f tmp/deep/er/f; commit")
	p := serve(t, filepath.Join(top, "lib"))
	id := p.create()
	assert.Equal(t, p.saved(), "lib/a/f\n")
	current := p.inspect(id).Get("current")
	p.sh("echo 2 | tee ../top ../new")
	assert.Equal(t, p.inspect(id).Get("current"), current)
	p.sh("rm -r a")
	p.restore(id).Want(`{"changes":[{"path":"a/f"}]}`)
	assert.Equal(t, p.sh("cat a/f ../top ../new"), "1\n2\n2\n")

	serve(t, top).Call("checkpoint__list", nil).Want(`{"total":0}`)
	for _, dir := range []string{filepath.Join(top, "tmp"), filepath.Join(top, "tmp/deep/er"), t.TempDir()} {
		serve(t, dir).Fail(errcode.NotARepository, "checkpoint__create", nil)
	}
}

func TestWorktreesSurviveGarbageCollection(t *testing.T) {
	t.Parallel()
	linked := filepath.Join(t.TempDir(), "linked")
	first := serve(t, repository(t, "echo 1 >a; commit; git worktree add -q "+linked))
	second := serve(t, linked)
	first.sh("echo first >a")
	second.sh("echo second >a")
	one, two := first.create(), second.create()
	for _, p := range []project{first, second} {
		p.sh("rm a; git gc -q --prune=now")
		p.Call("checkpoint__list", nil).Want(`{"total":1}`)
	}
	first.Fail(errcode.CheckpointNotFound, "checkpoint__inspect", map[string]any{"checkpoint_id": two})
	first.restore(one)
	second.restore(two)
	assert.Equal(t, first.sh("cat a")+second.sh("cat a"), "first\nsecond\n")
}

func TestPrivateKeys(t *testing.T) {
	t.Parallel()
	p := serve(t, repository(t, `echo 1 >fixture.pem; commit; echo 1 | tee id_rsa notes
		printf -- '-----BEGIN %s KEY-----\nabc\n' PRIVATE >deploy`))
	id := p.Call("checkpoint__create", nil).Want(`{"left_alone":[{"path":"deploy","reason":"~key"},{"path":"id_rsa"}]}`).Get("checkpoint_id")
	assert.Equal(t, p.saved(), "fixture.pem notes\n")
	p.sh("cp deploy notes; echo 2 | tee deploy new.key fixture.pem")
	p.restore(id).Want(`{"complete":false,"changes":[{"path":"fixture.pem"}],"left_alone":[{"path":"notes","reason":"~key"},"..."]}`)
	p.sh("! git cat-file -e $(git hash-object notes)")
}

func TestPolicy(t *testing.T) {
	t.Parallel()
	const all = "src/a src/locked src/secret.txt doc .forgemcp/hook"
	dir := repository(t, "mkdir src .forgemcp; echo 1 | tee "+all)
	strict, open := serve(t, dir, "--denied-path", "*.txt", "--write-root", "src"), serve(t, dir)
	without := strict.Call("checkpoint__create", nil).Want(`{"left_alone":[{"path":".forgemcp"}],"warning":"~policy"}`).Get("checkpoint_id")
	assert.Equal(t, strict.saved(), "doc src/a src/locked\n")
	with := open.create()

	open.sh("echo 2 | tee new " + all + "; chmod 444 src/locked")
	answer := strict.restore(with).Want(`{"complete":false,"changes":[{"path":"src/a"}],"warning":"~policy","left_alone":[
		{"path":"doc","reason":"outside the write roots"},{"path":"new"},{"path":"src/locked","reason":"~read-only"},{"path":".forgemcp"}]}`)
	assert.Assert(t, !strings.Contains(answer.Text, "secret"))
	assert.Equal(t, open.sh("cat "+all+" | xargs"), "1 2 2 2 2\n")
	open.restore(without).Want(`{"changes":[{"path":"doc"},{"path":"new"}]}`)

	serve(t, dir, "--read-root", "src").Call("checkpoint__create", nil).Want(`{"files":3,"left_alone":null}`)
	reader := serve(t, dir, "--mode", "read-only")
	reader.Fail(errcode.ToolDisabled, "checkpoint__restore", restoring(with, reader.inspect(with).Get("current")))
	reader.Fail(errcode.ToolDisabled, "checkpoint__create", nil)
}
