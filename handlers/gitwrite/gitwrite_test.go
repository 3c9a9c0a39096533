package gitwrite_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestScenarios(t *testing.T) { mcptest.RunScenarios(t, "git-write", mcptest.GitEnv()...) }

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), mcptest.GitEnv()...)
	out, err := cmd.CombinedOutput()
	assert.NilError(t, err, "%s", out)
	return string(out)
}

// serve starts a server whose client puts each question to answer.
func serve(t *testing.T, dir, protocol string, answer func(question string) string) *mcptest.Server {
	return mcptest.StartWith(t, mcptest.Options{
		Workspace: dir, Flags: []string{"--toolsets", "git,git-write"}, Env: mcptest.GitEnv(), Protocol: protocol,
		Client: &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: answer(req.Params.Message)}, nil
		}},
	})
}

func accept(string) string { return "accept" }

func TestElicitation(t *testing.T) {
	for _, protocol := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			dir := t.TempDir()
			sh(t, dir, "git init -q; touch a.c a.key")
			questions, answers := make(chan string, 9), make(chan string, 9)
			s := serve(t, dir, protocol, func(question string) string {
				questions <- question
				return <-answers
			})
			for _, refusal := range []string{"decline", "cancel"} {
				answers <- refusal
				s.Fail(errcode.ApprovalDenied, "git__stage", `{"path":"a.c"}`)
				assert.Equal(t, <-questions, "Allow ForgeMCP to stage a.c?")
				assert.Equal(t, sh(t, dir, "git ls-files"), "")
			}
			answers <- "accept"
			s.Call("git__stage", `{"path":"a.c"}`).Want(`{"changed":["a.c"]}`)
			assert.Equal(t, sh(t, dir, "git ls-files"), "a.c\n")
			<-questions

			s.Fail(errcode.PathDenied, "git__stage", `{"path":"a.key"}`)
			assert.Equal(t, len(questions), 0)
			s.Call("approval__status", nil).Want(`{"approvals":[]}`)

			// A batch cannot ask, but the call that it left waiting can.
			id := s.Call("batch__run", `{"calls":[{"tool":"git__unstage","arguments":{"path":"a.c"}}]}`).Get("results.0.error.approval_id")
			answers <- "accept"
			s.Call("git__unstage", map[string]any{"path": "a.c", "approval_id": id}).Want(`{"changed":["a.c"]}`)
			assert.Equal(t, <-questions, "Allow ForgeMCP to unstage a.c?")
			assert.Equal(t, sh(t, dir, "git ls-files"), "")
		})
	}
}

func TestAClientThatFailsToAskLeavesTheCommandLine(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, "git init -q; touch a.c")
	s := mcptest.StartWith(t, mcptest.Options{
		Workspace: dir, Flags: []string{"--toolsets", "git-write"}, Protocol: "2025-11-25",
		Client: &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return nil, os.ErrClosed
		}},
	})
	s.Fail(errcode.ApprovalRequired, "git__stage", `{"path":"a.c"}`)
}

func TestStageAndUnstageInASubfolder(t *testing.T) {
	top := t.TempDir()
	sh(t, top, `git init -qb main; mkdir w; cd w; for f in a.c '[a].c' gone.key same.c ../out.c; do echo 1 > "$f"; done; git add ..; git commit -qm first
		printf '#!/bin/sh\ntouch ran\n' > ../.git/hooks/post-index-change; chmod +x ../.git/hooks/post-index-change
		for f in a.c '[a].c' -A ../out.c; do echo 2 >> "$f"; done; rm gone.key; ln -s a.c link`)
	s := serve(t, filepath.Join(top, "w"), "", accept)
	const files = `["[a].c","-A","gone.key","link","same.c"]`
	const outcome = `{"changed":["[a].c","-A","gone.key","link"],"unchanged":["same.c"]}`
	s.Call("git__stage", `{"paths":`+files+`}`).Want(outcome)
	assert.Equal(t, sh(t, top, "git diff --cached --name-only"), "w/-A\nw/[a].c\nw/gone.key\nw/link\n")
	s.Call("git__unstage", `{"paths":`+files+`}`).Want(outcome)
	assert.Equal(t, sh(t, top, "git diff --cached --name-only; cat w/-A; ls"), "2\nout.c\nw\n")
}

func TestAConflictIsStagedButNotUnstaged(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, `git init -qb main; echo 1 > a.c; git add .; git commit -qm 1; git checkout -qb side; echo 2 > a.c; git commit -qam 2
		git checkout -q main; echo 3 > a.c; git commit -qam 3; git merge side || echo 4 > a.c`)
	s := serve(t, dir, "", accept)
	s.Fail(errcode.PathDenied, "git__unstage", `{"path":"a.c"}`)
	s.Call("git__stage", `{"path":"a.c"}`)
	s.Call("git__status", nil).Want(`{"operation":"merge","files":[{"path":"a.c","staged":"modified","conflicted":null}]}`)
}

func TestFetch(t *testing.T) {
	top := t.TempDir()
	sh(t, top, `git init -qb main other; git -C other commit -q --allow-empty -m 1; git clone -q --bare other up.git; git clone -q up.git w
		cd other; git commit -q --allow-empty -m 2; git tag v1; git push -q ../up.git main v1`)
	dir := filepath.Join(top, "w")
	questions := make(chan string, 9)
	s := serve(t, dir, "", func(question string) string {
		questions <- question
		return "accept"
	})
	s.Call("git__fetch", `{"remote":"origin"}`).Want(`{"remotes":["origin"],"updated":[{"name":"refs/remotes/origin/main","old":"~."},{"name":"refs/tags/v1","old":null}]}`)
	assert.Equal(t, <-questions, "Allow ForgeMCP to fetch origin (.../up.git)?")
	s.Call("git__status", nil).Want(`{"behind":1}`)

	sh(t, dir, "git remote add lost "+filepath.Join(top, "lost.git"))
	some := s.Call("git__fetch", nil).Want(`{"remotes":["origin"],"failures":["~^lost: .*does not appear"],"updated":[]}`)
	none := s.Fail(errcode.ToolFailed, "git__fetch", `{"remote":"lost"}`)
	assert.Assert(t, !strings.Contains(some.Text+none.Text, top), none.Text)

	sh(t, top, `git -C w config remote.origin.tagOpt --tags; cd other; git commit -q --allow-empty -m 3; git tag -f v1; git push -qf ../up.git main v1
		seq 200 | sed 's|.*|create refs/heads/b& HEAD|' | git -C ../up.git update-ref --stdin`)
	partial := s.Fail(errcode.ToolFailed, "git__fetch", `{"remote":"origin"}`)
	assert.Assert(t, strings.Contains(partial.Text, "would clobber") && strings.Contains(partial.Text, "moved 201 of the refs"), partial.Text)
}

func TestAnApprovalIsForTheURLThatWasShown(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, "git init -q; git remote add origin ../one.git")
	s := serve(t, dir, "", func(string) string {
		sh(t, dir, "git remote set-url origin ../two.git")
		return "accept"
	})
	s.Fail(errcode.ApprovalInvalid, "git__fetch", nil)
}

func TestAnApprovalNamesTheBranchesThatAFetchCanMove(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, `git init -qb main; git commit -q --allow-empty -m 1; git branch work; git remote add origin ../up.git`)
	questions := make(chan string, 1)
	s := serve(t, dir, "", func(question string) string {
		questions <- question
		return "decline"
	})
	for refspec, want := range map[string]string{
		"main:work":                 ", which can move the local branch work",
		"+main:heads/work":          ", which can overwrite the local branch work",
		"+refs/*:refs/*":            ", which can overwrite refs/* (the local branches main, work)",
		"+refs/tags/*:refs/tags/*":  ", which can overwrite refs/tags/*",
		"refs/tags/*:refs/tags/*":   "",
		"+main:remotes/origin/main": "",
		"main":                      "",
	} {
		sh(t, dir, "git config remote.origin.fetch '"+refspec+"'")
		s.Fail(errcode.ApprovalDenied, "git__fetch", nil)
		assert.Equal(t, <-questions, "Allow ForgeMCP to fetch origin (../up.git)"+want+"?")
	}
}
