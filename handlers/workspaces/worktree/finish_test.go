//go:build unix

package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestTwoWorktreesBuildAndTestAtOnce(t *testing.T) {
	t.Parallel()
	// Without its .gitignore, so that nothing but the server keeps the build trees out.
	f := newFixture(t, `cp -R '`+mcptest.Example(t, "cpp-acceptance-project")+`'/. .; rm .gitignore`)
	f.serve()
	var trees [2]api.WorktreeCreateOutput
	var jobs [2]any
	for i, name := range []string{"one", "two"} {
		f.create(nil).Want(`{"target_branch":"main","branch":"~^forgemcp/my-app-[0-9a-f]{8}$","warnings":null}`)
		trees[i] = f.tree
		f.sh(`cd "$W"; echo ` + name + ` > ` + name + `.txt; echo 'add_test(NAME only_` + name + ` COMMAND fixture_tests add)' >> tests/` + name + `.cmake
			echo 'file(GLOB more *.cmake)
include(${more})' >> tests/CMakeLists.txt`)
	}
	for i, tree := range trees {
		jobs[i] = f.Call("cmake__build", object{"workspace": tree.Workspace, "targets": []string{"fixture_tests"}, "wait_seconds": 0}).Get("job_id")
	}
	for i, name := range []string{"one", "two"} {
		f.Call("cmake__build", object{"job_id": jobs[i]}).Want(`{"status":"passed"}`)
		f.Call("cmake__ctest_run", object{"workspace": trees[i].Workspace, "test_names": []string{"only_" + name}}).Want(`{"status":"passed"}`)
	}

	f.tree = trees[0]
	f.finish().Want(`{"committed":true,"files_changed":3,"removed":true,"kept":null,"warnings":null}`)
	f.tree = trees[1]
	f.follow(f.refuse(errcode.WorktreeDiverged, "main has commits that the worktree lacks"))
	f.finish().Want(`{"committed":false,"files_changed":2,"removed":true,"kept":null}`)
	assert.Equal(t, f.sh("cat one.txt two.txt; git log --format=%s; git status --porcelain --ignored"), "one\ntwo\n--the $(work)\n--the $(work)\nfirst")
	f.wantNoTrace()
}

func TestFinishRefusesUntilTheCauseIsGone(t *testing.T) {
	const conflict = `echo ours > a.txt; git commit -qam ours; cd "$W"; git commit -qam theirs; `
	for _, c := range []struct {
		name, cause string
		code        errcode.Code
		words       string
		// cure is a script, or "" for the hint's own command.
		cure string
	}{
		{"dirty source", `echo x >> dir/b.txt`, errcode.SourceNotReady, "dirty: dir/b.txt", "git stash -q"},
		{"new file in the source", `mkdir out .forgemcp; touch new.cpp out/CMakeCache.txt .forgemcp/mcp.json`, errcode.SourceNotReady, "dirty: new.cpp\n", "rm -r new.cpp out"},
		{"source switched", `git switch -qc other`, errcode.SourceNotReady, "on the branch other, not on main", ""},
		{"source merging", `git switch -qc o; git commit -q --allow-empty -m o; git switch -q main; git merge -q --no-ff --no-commit o`, errcode.SourceNotReady, "merge is under way", "git merge --abort"},
		{"source reverting", `git revert -n HEAD; git restore -s HEAD -SW .`, errcode.SourceNotReady, "revert is under way", "git revert --abort"},
		{"ignored file in the way", `echo new > "$W/new"; git -C "$W" add new; echo mine > new; echo new > .git/info/exclude`, errcode.SourceNotReady, "overwrite what is untracked or ignored in the source: new", "rm new"},
		{"file where a folder goes", `mkdir "$W/d"; echo new > "$W/d/e"; echo mine > d; echo /d > .git/info/exclude; git -C "$W" add -f d`, errcode.SourceNotReady, "in the source: d", "rm d"},
		{"folder where a file goes", `rm -r "$W/dir"; echo new > "$W/dir"; echo mine > dir/mine; echo mine > .git/info/exclude`, errcode.SourceNotReady, "in the source: dir/mine", "rm dir/mine"},
		{"another git's lock", `touch .git/index.lock`, errcode.Busy, "index.lock", "rm .git/index.lock"},
		{"target amended", `git commit -q --amend -m other`, errcode.WorktreeDiverged, "rewritten", ""},
		{"worktree detached", `git -C "$W" switch -q --detach`, errcode.WorktreeNotReady, "on no branch", ""},
		{"worktree rebasing", conflict + `git rebase -q main || echo work > a.txt; git add a.txt`, errcode.WorktreeNotReady, "rebase is under way", ""},
		{"markers committed", conflict + `git merge -q main || git commit -qam merged`, errcode.WorktreeNotReady, "a.txt:1 has conflict markers", `echo work > "$W/a.txt"`},
		{"unmerged", `cd "$W"; git stash -q; echo x > a.txt; git commit -qam x; git stash pop || echo work > a.txt`, errcode.WorktreeNotReady, "a.txt has a conflict", ""},
		{"private key", `echo x > "$W/id_rsa"`, errcode.PathDenied, "private key", `rm "$W/id_rsa"`},
		{"denied path", `echo x > "$W/dir/x.secret"`, errcode.PathDenied, "denied paths", `rm "$W/dir/x.secret"`},
		{"settings committed", `cd "$W"; mkdir .forgemcp; echo x > .forgemcp/x; git add .forgemcp; git commit -qm x`, errcode.PathDenied, "own settings", ""},
		{"filtered file", `git config filter.big.clean cat; echo '*.bin filter=big' > "$W/.gitattributes"; echo x > "$W/x.bin"`, errcode.PathDenied, "x.bin must pass through a filter", `git -C "$W" add -A; git -C "$W" commit -qm x; git merge -q --ff-only $B`},
		{"nested repository", `git init -q "$W/inner"`, errcode.WorktreeNotReady, "inner/ is a repository", `rm -rf "$W/inner"`},
		{"build among sources", `touch "$W/dir/CMakeCache.txt"`, errcode.WorktreeNotReady, "build among the sources", `rm "$W/dir/CMakeCache.txt"`},
		{"build tree committed", `cd "$W"; mkdir out; touch out/CMakeCache.txt; git add -A; git commit -qm x`, errcode.WorktreeNotReady, "adds the build tree out", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := started(t, "git commit -q --allow-empty -m root", "--denied-path=*.secret")
			f.sh(`echo work > "$W/a.txt"; ` + c.cause)
			if answer := f.refuse(c.code, c.words); c.cure == "" {
				f.follow(answer)
			} else {
				f.sh(c.cure)
			}
			f.finish().Want(`{"removed":true,"kept":null}`)
			assert.Equal(t, f.sh("cat a.txt; test ! -e out"), "work")
			f.wantNoTrace()
		})
	}
}

func TestFinishBringsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	f := started(t, `ln -s a.txt link; echo x > gone; echo x > tool; echo x > hidden; printf '*.env\nuntracked\n' > .gitignore`)
	f.sh(`echo mine > untracked; touch -t 200001010000 a.txt; cd "$W"; echo early > early; git add early; git commit -qm early
		rm -r dir gone link; echo file > dir; mkdir gone; echo x > gone/in; ln -s dir link; chmod +x tool; echo A > a.txt
		echo x > '-é *
"'; echo token > local.env; git update-index --assume-unchanged hidden; echo edited > hidden`)
	kept := f.finish().Want(`{"committed":true,"removed":true,"warnings":["~hidden, local.env$"]}`).Get("kept").(string)
	assert.Equal(t, f.sh(`cat a.txt link gone/in early ./-é* untracked; test -x tool; git log --format=%s/%an`), "A\nfile\nx\nearly\nx\nmine\n--the $(work)/Ada\nearly/Ada\nfirst/Ada")
	assert.Equal(t, f.sh(`cd '`+kept+`'; ls -A; cat hidden local.env`), "hidden\nlocal.env\nedited\ntoken")
	f.wantNoTrace()
}

func TestFinishWithNothingToBring(t *testing.T) {
	t.Parallel()
	f := started(t, "")
	tip := f.sh("git commit -q --allow-empty -m later; git rev-parse HEAD")
	for message, code := range map[string]errcode.Code{" \n": errcode.InvalidArguments, strings.Repeat("x", limit.CommitMessage+1): errcode.InputTooLarge} {
		f.Fail(code, "worktree__finish", object{"workspace": f.tree.Workspace, "commit_message": message})
	}
	f.Fail(errcode.InvalidArguments, "worktree__finish", object{"workspace": "default", "commit_message": "x"})
	f.Fail(errcode.InvalidArguments, "worktree__create", object{"workspace": f.tree.Workspace})
	f.finish().Want(`{"committed":false,"files_changed":0,"removed":true,"merged_sha":"` + tip + `"}`)
	f.Fail(errcode.WorkspaceNotFound, "worktree__finish", f.finishing())
	f.wantNoTrace()
}

func TestCreateChecksItsBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.serve()
	for _, ref := range []string{"--orphan", "-b", "nowhere", "HEAD:a.txt", "HEAD^{tree}", "^HEAD", "HEAD..HEAD", "@{upstream}", "a b"} {
		f.Fail(errcode.InvalidArguments, "worktree__create", object{"base_ref": ref})
	}
	f.sh("git branch release; git tag v1; git commit -q --allow-empty -m later; echo x > a.txt")
	f.create(object{"base_ref": "v1"}).Want(`{"target_branch":"main","warnings":["~must be rebased","~not in the worktree: a.txt"]}`)
	assert.Equal(t, f.sh(`cat "$W/a.txt"`), "a")
	f.sh("git switch -q --detach")
	f.Fail(errcode.NoTargetBranch, "worktree__create", nil)
	f.create(object{"base_ref": "release"}).Want(`{"target_branch":"release","warnings":["~must be on release","..."]}`)
	f.sh("git checkout -q --orphan unborn")
	f.Fail(errcode.NoTargetBranch, "worktree__create", nil)
	f.sh("rm -rf .git")
	f.Fail(errcode.NotARepository, "worktree__create", nil)
}

func TestWorkspaceInASubfolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.workspace = filepath.Join(f.top, "dir")
	f.serve()
	f.create(nil).Want(`{"path":"~/dir$"}`)
	f.sh(`echo work > "$W/b.txt"; echo outside > "$W/../a.txt"`)
	f.refuse(errcode.PathOutsideWorkspace, "a.txt")
	f.sh(`git -C "$W" checkout -q ../a.txt`)
	f.finish().Want(`{"files_changed":1,"kept":null}`)
	assert.Equal(t, f.sh("cat dir/b.txt"), "work")
	f.wantNoTrace()
}

func TestFinishNamesTheCheckpointsThatStay(t *testing.T) {
	t.Parallel()
	f := started(t, "")
	f.Call("checkpoint__create", nil)
	f.sh(`echo draft > "$W/a.txt"`)
	id := f.Call("checkpoint__create", object{"workspace": f.tree.Workspace}).Get("checkpoint_id").(string)
	f.sh(`echo work > "$W/a.txt"`)
	warning := f.finish().Want(`{"removed":true,"warnings":["~^its checkpoints .1. stay"]}`).Get("warnings.0").(string)
	assert.Equal(t, f.sh(`git show "$(git for-each-ref --format='%(refname)' | grep `+id+`):a.txt"`), "draft")
	assert.Check(t, !strings.Contains(f.sh(strings.Split(warning, "`")[1]+"; git for-each-ref"), id))
	f.Call("checkpoint__list", nil).Want(`{"total":1}`)
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `echo '*.bin filter=big' > .gitattributes; echo pointer > x.bin`)
	f.sh(`printf '#!/bin/sh\necho "$0" >> "%s/../ran"\n' "$S" > ../mark; chmod +x ../mark; mkdir -p .git/hooks
		for hook in post-checkout pre-commit post-commit post-merge reference-transaction post-index-change; do cp ../mark .git/hooks/$hook; done
		for key in core.fsmonitor gpg.program filter.big.smudge filter.big.clean; do git config $key "$(dirname "$S")/mark"; done
		git config commit.gpgSign true; git config user.useConfigOnly true`)
	f.serve("GIT_AUTHOR_NAME=", "GIT_AUTHOR_EMAIL=")
	f.create(nil).Want(`{"warnings":["~no filter was run.*x.bin"]}`)
	f.sh(`echo work > "$W/a.txt"`)
	f.finish().Want(`{"committed":true,"warnings":["~no user.name","~not signed"]}`)
	assert.Equal(t, f.sh("test ! -e ../ran; git log -1 --format=%an"), "ForgeMCP")
}

func TestWorkInASubmoduleIsNotLost(t *testing.T) {
	t.Parallel()
	const git = "git -c protocol.file.allow=always "
	f := newFixture(t, `git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; `+git+`submodule -q add "$S/../lib" lib`)
	f.serve()
	f.create(nil).Want(`{"warnings":["~submodules are empty.*: lib"]}`)
	f.sh(`cd "$W"; ` + git + `submodule -q update --init; echo x > lib/new`)
	f.refuse(errcode.WorktreeNotReady, "exist nowhere else")
	f.sh(`cd "$W/lib"; git add new; git commit -qm new`)
	f.refuse(errcode.WorktreeNotReady, "exist nowhere else")
	f.sh(`git -C "$W/lib" push -q origin HEAD:refs/heads/new`)
	f.finish().Want(`{"files_changed":1,"removed":true,"kept":null,"warnings":["~submodule update"]}`)
}

func TestFinishWaitsForARunningProcess(t *testing.T) {
	t.Parallel()
	f := started(t, "")
	id := f.Call("process__start", object{"workspace": f.tree.Workspace, "command": []string{"sleep", "600"}}).Get("process_id")
	f.refuse(errcode.Busy, "a process is running")
	f.Call("process__stop", object{"workspace": f.tree.Workspace, "process_id": id})
	f.finish()
}

func TestTwoServersFinishAtOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	var finishing sync.WaitGroup
	var answers [2]mcptest.Answer
	var calls []func()
	for i, name := range []string{"one", "two"} {
		f.serve()
		f.create(nil)
		f.sh(`echo x > "$W/` + name + `"`)
		server, arguments := f.Server, f.finishing()
		calls = append(calls, func() {
			var err error
			answers[i], err = server.Try(t.Context(), "worktree__finish", arguments)
			assert.Check(t, err)
		})
	}
	for _, call := range calls {
		finishing.Go(call)
	}
	finishing.Wait()
	assert.Equal(t, answers[0].Code+answers[1].Code, errcode.WorktreeDiverged)
	assert.Equal(t, f.sh("git status --porcelain; git rev-list --count main; git rev-list --count --all"), "2\n3")
}

func TestHooks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir -p .forgemcp/hooks; cd .forgemcp/hooks
		echo 'echo "$FORGEMCP_WORKSPACE_ID $FORGEMCP_WORKSPACE_MODE $(basename "$PWD") $FORGEMCP_HOOK_PAYLOAD" >> "$FORGEMCP_SOURCE_ROOT/../log"' > note.sh
		echo '{"event":"WorkspaceOpen","matcher":{"workspaceMode":"worktree"},"command":"sh .forgemcp/hooks/note.sh"}' > open.json
		echo '{"event":"BeforeWorktreeClose","command":"cat ready && echo formatted > a.txt && sh .forgemcp/hooks/note.sh"}' > before.json
		echo '{"event":"AfterWorktreeClose","command":"sh .forgemcp/hooks/note.sh; exit 3"}' > after.json; cd "$S"`)
	f.sh(`"$FORGEMCP" trust --yes`)
	f.serve()
	f.create(nil)
	f.Call("workspace__list_files", object{"workspace": f.tree.Workspace}).Want(`{"hooks":[{"name":"open","status":"passed"}]}`)
	f.refuse(errcode.HookBlocked, "cat: ready")
	f.sh(`echo yes > "$W/ready"; echo true >> "$W/.forgemcp/hooks/note.sh"`)
	f.refuse(errcode.HookBlocked, "the worktree's .forgemcp/hooks/note.sh has changed")
	f.sh(`git -C "$W" checkout -q .forgemcp`)
	tip := f.finish().Want(`{"hooks":[{"name":"before","output":"yes"},{"name":"after","exit_code":3}]}`).Get("merged_sha").(string)
	assert.Equal(t, f.sh("cat a.txt"), "formatted")

	log, err := os.ReadFile(filepath.Join(f.base, "log"))
	assert.NilError(t, err)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	assert.Assert(t, cmp.Len(lines, 3))
	for i, want := range [][2]string{
		{f.tree.Path, `"event":"WorkspaceOpen","mode":"worktree","sourceRoot":"` + f.top + `"`},
		{f.tree.Path, `"event":"BeforeWorktreeClose","commitMessage":"--the $(work)"`},
		{f.top, `"event":"AfterWorktreeClose","committed":true,"commitSha":"` + tip + `","mergedSha":"` + tip + `"`},
	} {
		payload, found := strings.CutPrefix(lines[i], f.tree.Workspace+" worktree "+filepath.Base(want[0])+" ")
		assert.Assert(t, found, lines[i])
		assert.Check(t, mcptest.Contains(payload, `{`+want[1]+`,"branch":"`+f.tree.Branch+`","targetBranch":"main"}`))
	}
}

func TestHooksOfASourceThatIsNotTheDefault(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir -p .forgemcp/hooks; echo '{"event":"BeforeWorktreeClose","command":"echo checked"}' > .forgemcp/hooks/check.json`)
	f.sh(`"$FORGEMCP" trust --yes`)
	f.workspace, f.flags = t.TempDir(), append(f.flags, "--allowed-root", f.top)
	f.serve()
	source := f.Call("workspace__open", object{"path": f.top}).Get("workspace")
	f.create(object{"workspace": source})
	f.Call("workspace__close", object{"workspace": source})
	f.finish().Want(`{"removed":true,"hooks":[{"name":"check","output":"checked"}]}`)
}

func TestAWorktreeOfASubfolderRunsTheHooksFromTheTop(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir -p .forgemcp/hooks; cd .forgemcp/hooks; echo 'cat dir/new' > show.sh
		echo '{"event":"BeforeTool","matcher":{"pathRegex":"^dir/b"},"command":"false"}' > guard.json
		echo '{"event":"AfterFileChange","matcher":{"pathRegex":"^dir/new$"},"command":"sh .forgemcp/hooks/show.sh"}' > changed.json
		for when in Before After; do echo '{"event":"'$when'WorktreeClose","command":"sh .forgemcp/hooks/show.sh"}' > $when.json; done; cd "$S"`)
	f.sh(`"$FORGEMCP" trust --yes`)
	f.serve()
	f.create(object{"workspace": f.Call("workspace__open", `{"path":"dir"}`).Get("workspace")})
	f.Fail(errcode.HookBlocked, "workspace__read_text", object{"workspace": f.tree.Workspace, "path": "b.txt"})
	f.Call("workspace__write_text", object{"workspace": f.tree.Workspace, "path": "new", "content": "work"}).Want(`{"hooks":[{"output":"work"}]}`)
	f.finish().Want(`{"hooks":[{"name":"Before","output":"work"},{"name":"After","output":"work"}]}`)
}
