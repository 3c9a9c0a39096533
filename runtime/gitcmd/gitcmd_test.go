//go:build unix

package gitcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestMain(m *testing.M) {
	proc.Main()
	os.Exit(m.Run())
}

// A fixture is a repository, with a home and a folder for markers beside it.
type fixture struct {
	t         *testing.T
	base, top string
	env       []string
}

func newFixture(t *testing.T) *fixture {
	base, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	f := &fixture{t: t, base: base, top: filepath.Join(base, "top")}
	f.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(base)}
	f.write("../.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	f.write("../ran/.keep", "")
	assert.NilError(t, os.Mkdir(f.top, 0o755))
	f.sh("git init -q -b main")
	return f
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.top, name)
	assert.NilError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	assert.NilError(f.t, os.WriteFile(path, []byte(content), 0o755))
}

// sh runs a script, and so plain git, at the top of the repository.
func (f *fixture) sh(script string) {
	f.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = f.top, f.env
	out, err := command.CombinedOutput()
	assert.NilError(f.t, err, "%s", out)
}

// marker returns a program that leaves its name behind when it runs.
func (f *fixture) marker(name string) string {
	f.write("../bin/"+name, fmt.Sprintf("#!/bin/sh\ntouch '%s/ran/%s'\n", f.base, name))
	return filepath.Join(f.base, "bin", name)
}

// ran returns the markers that were left, and removes them.
func (f *fixture) ran() string {
	var names []string
	paths, _ := filepath.Glob(filepath.Join(f.base, "ran", "[a-z]*"))
	for _, path := range paths {
		names = append(names, filepath.Base(path))
		assert.NilError(f.t, os.Remove(path))
	}
	return strings.Join(names, " ")
}

func (f *fixture) open(folder string, env ...string) *Git {
	dir := filepath.Join(f.top, folder)
	env = append(env, f.env...)
	runner := proc.NewRunner(env)
	f.t.Cleanup(runner.Close)
	return New(dir, runner, toolchain.New(toolchain.Options{Workspace: dir, Env: env, Runner: runner, Paths: f.programs()}))
}

// programs names a wrapper for git, if the test wrote one.
func (f *fixture) programs() map[toolchain.ID]string {
	if _, err := os.Stat(filepath.Join(f.base, "wrapper")); err == nil {
		return map[toolchain.ID]string{toolchain.Git: filepath.Join(f.base, "wrapper")}
	}
	return nil
}

func (f *fixture) filesAndTimes() map[string]time.Time {
	times := map[string]time.Time{}
	assert.NilError(f.t, filepath.WalkDir(f.top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			times[path] = info.ModTime()
		}
		return err
	}))
	return times
}

func TestReadsRunNothingAndWriteNothing(t *testing.T) {
	f := newFixture(t)
	f.write(".gitattributes", "a.c filter=plain diff=text\nb.c filter=odd=name.x\nc.c diff=own\n")
	f.sh(`for n in a b c d; do echo 1 > $n.c; done
		git init -q sub; cd sub; echo 's.c filter=inner' > .gitattributes; echo 1 > s.c; git add .; git commit -qm s; cd ..
		git add . 2>/dev/null; git commit -qm first; echo 5 > a.c; git stash -q
		git cat-file commit HEAD | sed '/^committer/a\
gpgsig -----BEGIN PGP SIGNATURE-----\
 -----END PGP SIGNATURE-----' | git hash-object -t commit -w --stdin | xargs git update-ref HEAD
		for n in a b c sub/s; do echo 2 > $n.c; done; touch -t 200101010000 d.c`)
	for key, value := range map[string]string{
		"core.fsmonitor": f.marker("fsmonitor"), "core.pager": f.marker("pager"), "diff.external": f.marker("external"),
		"diff.text.textconv": f.marker("textconv"), "diff.own.command": f.marker("command"), "gpg.program": f.marker("gpg"),
		"filter.plain.clean": f.marker("clean"), "filter.plain.smudge": f.marker("smudge"), "filter.plain.required": "true", "filter.odd=name.x.clean": f.marker("odd"),
		"log.showSignature": "true", "format.pretty": "%G?", "diff.submodule": "diff", "status.submoduleSummary": "true",
		"color.ui": "always", "color.diff": "always", "diff.noprefix": "true",
	} {
		f.sh(fmt.Sprintf("git config '%s' '%s'", key, value))
	}
	f.sh("git -C sub config filter.inner.clean " + f.marker("inner") + "; cp " + f.marker("hook") + " .git/hooks/post-index-change")

	// The fixture is live: plain git runs them.
	f.sh("set +e; git status; git diff; git log; git blame a.c; touch -t 200201010000 d.c")
	assert.Equal(t, f.ran(), "clean command external fsmonitor gpg hook inner odd smudge textconv")

	f.sh("git config filter.plain.process " + f.marker("process") + "; git config blame.ignoreRevsFile missing; git config diff.orderFile missing")
	before := f.filesAndTimes()
	git := f.open(".", "GIT_EXTERNAL_DIFF="+f.marker("variable"), "GIT_DIR=/nowhere")
	for _, args := range []string{"status", "status --porcelain=v2", "diff", "diff HEAD", "log -p", "show", "blame a.c", "ls-files -m", "stash list", "stash show -p", "branch"} {
		out, err := git.Output(t.Context(), strings.Fields(args)...)
		assert.NilError(t, err, args)
		assert.Assert(t, out != "" && !strings.Contains(out, "\x1b"), "%s: %q", args, out)
		assert.Equal(t, f.ran(), "", args)
	}
	diff, err := git.Output(t.Context(), "diff")
	assert.NilError(t, err)
	assert.Assert(t, strings.Contains(diff, "+++ b/a.c\n@@ -1 +1 @@\n-1\n+2\n"), diff)
	assert.DeepEqual(t, f.filesAndTimes(), before)
}

func TestAPartialCloneFetchesNothing(t *testing.T) {
	f := newFixture(t)
	f.sh(`echo 1 > a.c; git add .; git commit -qm first; rm .git/objects/$(git rev-parse HEAD:a.c | sed 's|..|&/|')
		git config remote.origin.promisor true; git config protocol.ext.allow always; git config remote.origin.url ext::` + f.marker("fetch"))
	_, err := f.open(".").Output(t.Context(), "show", "HEAD")
	assert.Assert(t, fault.Is(err, errcode.ToolFailed), err)
	assert.Equal(t, f.ran(), "")
}

func TestAFilterThatIsAddedLaterIsOff(t *testing.T) {
	for name, c := range map[string]struct{ prepare, add string }{
		"in the repository's file":    {"", "cat ../filter >> .git/config"},
		"in the user's file":          {"", "cat ../filter >> ../.gitconfig"},
		"in a new user's file":        {"", "mkdir -p ../.config/git; cp ../filter ../.config/git/config"},
		"in a missing include":        {"git config include.path ../later", "cp ../filter later"},
		"in an include from home":     {"git config include.path '~/later'", "cp ../filter ../later"},
		"in a branch's include":       {"git config includeIf.onbranch:other.path ../../filter; git branch other", "git symbolic-ref HEAD refs/heads/other"},
		"in the worktree's file":      {"git config extensions.worktreeConfig true", "cp ../filter .git/config.worktree"},
		"in a new, nearer repository": {"", `cd w; git init -q; git add .; git commit -qm w; cat ../../filter >> .git/config`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.write("../filter", "[filter \"late\"]\nclean = "+f.marker("late")+"\n")
			f.sh("mkdir w; echo '*.c filter=late' > w/.gitattributes; echo 1 > w/a.c; git add .; git commit -qm first\n" + c.prepare)
			git := f.open("w")
			for range 3 {
				_, err := git.Output(t.Context(), "diff")
				assert.NilError(t, err)
			}
			f.sh(c.add)
			f.write("w/a.c", "2\n")
			_, err := git.Output(t.Context(), "diff")
			assert.NilError(t, err)
			assert.Equal(t, f.ran(), "")
			f.sh("git -C w diff")
			assert.Equal(t, f.ran(), "late")
		})
	}
}

// wrap makes git a script that runs a line of shell first.
func (f *fixture) wrap(line string) {
	real, err := exec.LookPath("git")
	assert.NilError(f.t, err)
	f.write("../wrapper", fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", line, real))
}

func TestACallIsOneProcess(t *testing.T) {
	f := newFixture(t)
	calls := filepath.Join(f.base, "calls")
	f.wrap("echo >> " + calls)
	git := f.open(".")
	for i := range 7 {
		if i == 2 {
			assert.NilError(t, os.Remove(calls))
		}
		assert.NilError(t, git.Run(t.Context(), Command{Args: []string{"status"}}))
	}
	lines, err := os.ReadFile(calls)
	assert.NilError(t, err)
	assert.Equal(t, len(lines), 5)
}

func TestErrorsHaveCodes(t *testing.T) {
	f := newFixture(t)
	git := f.open(".")
	_, err := git.Output(t.Context(), "log")
	var exit *ExitError
	assert.Assert(t, errors.As(err, &exit) && exit.Status == 128 && fault.From(err).Code == errcode.ToolFailed, err)

	f.sh("echo '[' > ../broken; git config include.path " + filepath.Join(f.base, "broken"))
	_, err = git.Output(t.Context(), "status")
	assert.ErrorContains(t, err, "broken")
	assert.Assert(t, !strings.Contains(err.Error(), f.base), err)

	f.sh("rm ../broken")
	f.wrap("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	_, err = f.open(".").Output(t.Context(), "diff")
	assert.Assert(t, fault.Is(err, errcode.DubiousOwnership), err)

	for _, change := range []string{"git config core.bare true", "rm -rf .git"} {
		f.sh(change)
		_, err = git.Changed(t.Context())
		assert.Assert(t, fault.Is(err, errcode.NotARepository), err)
	}

	assert.NilError(t, CheckRevision("main~2^{commit}"))
	for _, bad := range []string{"", "--output=f", "HEAD:other/file"} {
		assert.Assert(t, fault.Is(CheckRevision(bad), errcode.InvalidArguments), bad)
	}
}

func TestPathsAreLiteralAndOutputStreams(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir w; touch w/a.c 'w/[a].c' w/-x; git add .")
	git := f.open("w")
	repo, err := git.Repository(t.Context())
	assert.NilError(t, err)
	var names []string
	assert.NilError(t, git.Run(t.Context(), Command{Args: []string{"ls-files", "-z", "--full-name"}, Paths: []string{"[a].c", "-x"}, Stdout: Fields(func(name string) error {
		rel, _ := repo.Rel(name)
		names = append(names, rel)
		return nil
	})}))
	assert.DeepEqual(t, names, []string{"-x", "[a].c"})

	err = git.Run(t.Context(), Command{Args: []string{"ls-files", "-z"}, Stdout: Fields(func(string) error { return io.ErrShortWrite })})
	assert.ErrorIs(t, err, io.ErrShortWrite)
}

// Only git 2.54 and later runs such a hook, but any git shows the setting that turns it off.
func TestAHookInTheConfigurationIsOff(t *testing.T) {
	f := newFixture(t)
	f.write("a.c", "1\n")
	f.sh("git add a.c && git commit -qm first")
	for _, name := range []string{"Lint", "a.b=c"} {
		f.sh(fmt.Sprintf(`set -e; git config 'hook.%[1]s.command' '%s'; git config 'hook.%[1]s.enabled' true
			for event in reference-transaction post-index-change post-checkout; do git config --add 'hook.%[1]s.event' $event; done`,
			name, f.marker("hook")))
	}
	git := f.open(".")
	f.write("b.c", "1\n")
	for _, args := range [][]string{{"add", "b.c"}, {"update-ref", "refs/kept", "HEAD"}, {"worktree", "add", "--detach", "../copy"}} {
		_, err := git.Output(t.Context(), args...)
		assert.NilError(t, err)
	}
	assert.Equal(t, f.ran(), "")
	for _, name := range []string{"Lint", "a.b=c"} {
		enabled, err := git.Output(t.Context(), "config", "hook."+name+".enabled")
		assert.NilError(t, err)
		assert.Equal(t, enabled, "false\n")
	}
}
