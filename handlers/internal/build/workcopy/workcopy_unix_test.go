//go:build unix

package workcopy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A fixture is a workspace, and the copy that was last made of it.
type fixture struct {
	t    *testing.T
	env  []string
	opts Options
	copy *Copy
}

// newFixture runs a script in a new repository, and opens the workspace at a path from there.
func newFixture(t *testing.T, workspace, script string) *fixture {
	t.Parallel()
	base := workfs.Target(t.TempDir())
	top := filepath.Join(base, "a/b/c/top")
	f := &fixture{t: t, env: append(os.Environ(), mcptest.GitEnv()...)}
	assert.NilError(t, os.MkdirAll(top, 0o777))
	f.sh(top, "git init -q -b main; "+script)
	root, runner := filepath.Join(top, workspace), proc.NewRunner(f.env)
	t.Cleanup(runner.Close)
	tools := toolchain.New(toolchain.Options{Workspace: root, Env: f.env, Runner: runner})
	files, err := workfs.Open(root, workfs.Options{Tracks: gitcmd.NewTracker(runner, tools).Tracks})
	assert.NilError(t, err)
	f.opts = Options{
		Files: files, Git: gitcmd.New(root, runner, tools), Dir: filepath.Join(base, "copy"), Source: root,
		Base: files.Abs("build"), Tree: files.Abs(".forgemcp-verify-build"),
		DescribesBuild: func(name string) bool { return name == "script" },
	}
	assert.NilError(t, os.Mkdir(f.opts.Dir, 0o777))
	f.update()
	return f
}

func (f *fixture) sh(dir, script string) string {
	f.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = dir, f.env
	out, err := command.CombinedOutput()
	assert.NilError(f.t, err, "%s\n%s", script, out)
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f *fixture) user(script string) string { return f.sh(f.opts.Source, script) }
func (f *fixture) twin(script string) string { return f.sh(f.copy.Twin(f.opts.Source), script) }

func (f *fixture) update() {
	f.t.Helper()
	f.copy = New(f.opts)
	assert.NilError(f.t, f.copy.Update(f.t.Context()))
}

// run is a call that builds and then tests.
func (f *fixture) run(build, test string) {
	f.t.Helper()
	f.twin(build)
	assert.NilError(f.t, f.copy.KeepBuilt())
	f.twin(test)
}

const commit = "; git add .; git commit -qm start"

func TestWhatTestsWriteIsUndoneAndWhatBuildsWriteStays(t *testing.T) {
	f := newFixture(t, ".", "mkdir d e; for f in a b d/c e/f old renamed; do echo $f >$f; done"+commit)
	f.run("echo made >made; mv renamed aside",
		"echo test >a; rm -r b e; mkdir -p b/in new; touch new/x d/y; chmod 0 d; ln -s d e")
	f.user("rm old; echo added >added")
	f.update()
	assert.Equal(t, f.twin("ls . d"), ".: a added aside b build d e made d: c")
	assert.Equal(t, f.twin("cat a b d/c e/f made"), "a b d/c e/f made")

	// A server that is killed in a build has not told what that wrote.
	f.twin("echo late >late; rm a")
	f.update()
	assert.Equal(t, f.twin("cat a late"), "a late")
}

func TestFilesThatBothBuildsWrite(t *testing.T) {
	f := newFixture(t, ".", "echo config.h >.gitignore; echo user >source; touch script"+commit)
	f.run("echo default >config.h; echo ours >lib.a; echo clobbered >source; touch mark", "")
	f.user("echo default >config.h; echo theirs >lib.a")
	f.update()
	assert.Equal(t, f.twin("cat config.h lib.a source mark"), "default ours clobbered")

	f.user("echo mended >script")
	f.update()
	assert.Equal(t, f.twin("cat source; test ! -e mark"), "user")

	f.run("echo default >config.h", "")
	f.user("echo edited >config.h")
	f.update()
	assert.Equal(t, f.twin("cat config.h"), "edited")
}

func TestGitInTheCopyHasARepositoryOfItsOwn(t *testing.T) {
	f := newFixture(t, "../linked/app", "mkdir app lib; echo 1 >app/a; echo 2 >lib/b"+commit+`; git tag v1
		git clone -q . ../sub; git worktree add -q ../linked -b side; cd ../linked
		git -c protocol.file.allow=always submodule -q add ../sub app/sub`+commit+"; git tag v2")
	const state = "find ../.. -type f -exec cksum {} + | sort"
	before := f.user(state)
	const describe = "git describe --tags --dirty; git branch --show-current; git -C sub describe --tags; git ls-files .."
	assert.Equal(t, f.twin(describe), f.user("export GIT_OPTIONAL_LOCKS=0; "+strings.Replace(describe, " --dirty", "", 1)))
	f.run("", "echo test >../lib/b; git commit -qam test; git tag v3; git branch -m other; git -C sub rm -qr lib")
	assert.Equal(t, f.user(state), before)
	f.update()
	assert.Equal(t, f.twin("git describe --tags --dirty; cat ../lib/b sub/lib/b"), "v2 2 2")
}

func TestNoLinkLeadsBackIntoTheCheckout(t *testing.T) {
	f := newFixture(t, ".", `mkdir d ../beside; echo far >../beside/f; ln -s top ../alias; ln -s ../beside out
		ln -s "$PWD/d" absolute; ln -s ../top/d around; ln -s .. up; ln -s "$PWD/none" dangling`)
	f.run("", "touch absolute/1 around/2 up/top/d/3 ../alias/d/4 dangling")
	assert.Equal(t, f.twin("ls d none; cat out/f ../beside/f"), "none d: 1 2 3 4 far far")
	assert.Equal(t, f.user("ls d; test ! -e none"), "")
	assert.Equal(t, len(f.copy.Changed()), 0)
}

func TestWhatIsNotCopied(t *testing.T) {
	f := newFixture(t, ".", fmt.Sprintf(`mkdir build dep dep/build many; touch build/tracked`+commit+`
		echo "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" >build/CMakeCache.txt; touch build/app dep/build/lib.a
		echo "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD/dep" >dep/build/CMakeCache.txt; echo KEY=secret >.env
		dd if=/dev/null of=huge bs=1 seek=%d; cd many; seq 0 %d | xargs touch`, limit.CopySize, limit.CopyFolder))
	assert.Equal(t, f.twin("find . -type l | sort; ls build dep/build"),
		"./.env ./huge ./many build: tracked dep/build: lib.a")
	assert.DeepEqual(t, f.copy.Shared(), []string{f.opts.Files.Abs("many")})
	f.run("", "echo more >>huge; rm .env")
	assert.DeepEqual(t, f.copy.Changed(), []string{f.opts.Files.Abs("huge")})
}
