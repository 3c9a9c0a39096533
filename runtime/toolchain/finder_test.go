//go:build linux || darwin

package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

func TestMain(m *testing.M) {
	proc.Main()
	m.Run()
}

// host is a folder that stands for a machine, with the workspace in "ws".
type host struct {
	*testing.T
	root string
}

func newHost(t *testing.T) host {
	h := host{t, resolve(t.TempDir())}
	assert.NilError(t, os.Mkdir(h.path("ws"), 0o755))
	return h
}

func (h host) path(name string) string { return filepath.Join(h.root, name) }

// install writes a program that notes each run and prints the banner.
func (h host) install(name, banner string) {
	assert.NilError(h, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	script := "#!/bin/sh\necho >>'" + h.path(name) + ".runs'\necho '" + banner + "'\n"
	assert.NilError(h, os.WriteFile(h.path(name), []byte(script), 0o755))
}

func (h host) runs(name string) int {
	notes, _ := os.ReadFile(h.path(name) + ".runs")
	return len(notes)
}

func (h host) link(name, target string) {
	assert.NilError(h, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	assert.NilError(h, os.Symlink(target, h.path(name)))
}

// finder has "a" and "b" on PATH, and "opt/*" as its conventional places.
func (h host) finder(options Options) *Finder {
	options.Workspace, options.Places = h.path("ws"), []string{h.path("opt/*/bin")}
	options.Env = append([]string{"PATH=" + h.path("a") + ":" + h.path("b")}, options.Env...)
	options.Runner = proc.NewRunner(ChildEnv(options.Env, options.Workspace))
	return New(options)
}

func realFinder(t *testing.T) *Finder {
	workspace := t.TempDir()
	return New(Options{Workspace: workspace, Runner: proc.NewRunner(ChildEnv(nil, workspace))})
}

func TestRealProgramsWithNoEnvironment(t *testing.T) {
	f := realFinder(t)
	for _, id := range []ID{CMake, CTest, Ninja, Make, GCC, GXX, Clang, ClangXX, Clangd, ClangFormat, ClangTidy, LLDBDAP, Git, Ripgrep} {
		program, err := f.Find(t.Context(), id)
		assert.NilError(t, err)
		assert.Assert(t, program.AtLeast("1") && program.Source == Conventional, "%s: %+v", id, program)
	}
}

func TestSearchOrder(t *testing.T) {
	for _, c := range []struct {
		id        ID
		want      string
		installed []string
	}{
		{Clangd, "a/clangd", []string{"b/clangd", "opt/x/bin/clangd"}},
		{Clangd, "a/clangd-31", []string{"a/clangd", "a/clangd-29"}},
		{ClangFormat, "a/clang-format", []string{"a/clang-format-31"}},
		{Clangd, "b/clangd", []string{"a/clangd-19"}},
		{Clangd, "b/clangd-19", []string{"a/clangd-9", "a/clangd-indexer", "opt/x/bin/clangd"}},
		{Clangd, "opt/llvm-19/bin/clangd", []string{"opt/llvm-9/bin/clangd"}},
		{LLDBDAP, "b/lldb-dap-19", []string{"a/lldb-vscode"}},
		{LLDBDAP, "a/lldb-vscode-16", nil},
		{CTest, "b/ctest", []string{"a/ctest", "b/cmake"}},
	} {
		h := newHost(t)
		for _, name := range append(c.installed, c.want) {
			h.install(name, "version 30.1")
		}
		program, err := h.finder(Options{}).Find(t.Context(), c.id)
		assert.NilError(t, err)
		assert.Equal(t, program.Path, h.path(c.want))
	}
}

func TestOldAndBrokenProgramsArePassedOver(t *testing.T) {
	h := newHost(t)
	f := h.finder(Options{})
	_, err := f.Find(t.Context(), CMake)
	assert.Assert(t, fault.Is(err, errcode.ToolUnavailable))
	assert.Assert(t, strings.Contains(fault.From(err).Hint, "install cmake 3.23 or later"))

	h.install("b/cmake", "cmake version 3.9.6")
	_, err = f.Find(t.Context(), CMake)
	assert.ErrorContains(t, err, "version 3.9.6, and 3.23 or later is needed")

	h.install("a/cmake", "'; exit 1; '")
	h.install("opt/cmake/bin/cmake", "cmake version 3.23.0")
	program, err := f.Find(t.Context(), CMake)
	assert.NilError(t, err)
	assert.Equal(t, program, Program{h.path("opt/cmake/bin/cmake"), "3.23.0", Conventional})
}

func TestClangsToolsBefore14AreRefused(t *testing.T) {
	for _, id := range []ID{Clangd, ClangTidy, ClangFormat} {
		h := newHost(t)
		h.install("a/"+string(id), "Ubuntu LLVM version 13.0.1")
		_, err := h.finder(Options{}).Find(t.Context(), id)
		assert.ErrorContains(t, err, string(id)+" is version 13.0.1, and 14 or later is needed")
	}
}

func TestExplicitPathIsFinal(t *testing.T) {
	h := newHost(t)
	h.install("a/clang-tidy", "version 19.0")
	h.install("own/tidy", "version 14.0")
	program, err := h.finder(Options{Paths: map[ID]string{ClangTidy: h.path("own/tidy")}}).Find(t.Context(), ClangTidy)
	assert.NilError(t, err)
	assert.Equal(t, program.Version, "14.0")

	_, err = h.finder(Options{Paths: map[ID]string{ClangTidy: h.path("gone")}}).Find(t.Context(), ClangTidy)
	assert.Equal(t, fault.From(err).Hint, "correct or remove --clang-tidy or FORGEMCP_CLANG_TIDY")
}

func TestWorkspaceProgramIsNeverRun(t *testing.T) {
	for name, arrange := range map[string]func(host) Options{
		"on PATH":       func(h host) Options { return Options{Env: []string{"PATH=" + h.path("ws/bin")}} },
		"relative PATH": func(h host) Options { return Options{Env: []string{"PATH=:.:../bin"}} },
		"named":         func(h host) Options { return Options{Paths: map[ID]string{Git: h.path("ws/bin/git")}} },
		"linked file":   func(h host) Options { h.link("a/git", "../ws/bin/git"); return Options{} },
		"linked folder": func(h host) Options { h.link("a", "ws/bin"); return Options{} },
		"link passing through": func(h host) Options {
			h.link("ws/hop", "../outside/git")
			h.link("a/git", "../ws/hop")
			return Options{}
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.install("ws/bin/git", "version 2.0")
			h.install("outside/git", "version 2.0")
			t.Chdir(h.path("ws/bin"))
			_, err := h.finder(arrange(h)).Find(t.Context(), Git)
			assert.Assert(t, fault.Is(err, errcode.ToolUnavailable), err)
			assert.Assert(t, !strings.Contains(fault.From(err).Prose(), h.root))
			assert.Equal(t, h.runs("ws/bin/git")+h.runs("outside/git"), 0)
		})
	}
}

func TestChildPath(t *testing.T) {
	h := newHost(t)
	h.link("link", "ws")
	h.link("loop", "loop")
	path := strings.Join([]string{"", ".", h.path("ws/later"), h.path("link/bin"), h.path("loop"), h.path("ws2"), "/bin"}, ":")
	assert.DeepEqual(t, ChildEnv([]string{"PATH=" + path, "A=1"}, h.path("ws")),
		[]string{"A=1", "PATH=" + h.path("ws2") + ":/bin:/usr/local/bin:/usr/bin"})
}

func TestProbedOnceUntilItChanges(t *testing.T) {
	h := newHost(t)
	h.install("a/ninja", "1.11.1")
	f := h.finder(Options{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.Find(cancelled, Ninja)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, h.runs("a/ninja"), 0)

	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() { f.Find(t.Context(), Ninja) })
	}
	callers.Wait()
	program, _ := f.Find(t.Context(), Ninja)
	assert.Equal(t, program.Version, "1.11.1")
	assert.Equal(t, h.runs("a/ninja"), 1)

	h.install("a/ninja", "1.12")
	program, _ = f.Find(t.Context(), Ninja)
	assert.Equal(t, program.Version, "1.12")

	assert.NilError(t, os.Remove(h.path("a/ninja")))
	assert.Equal(t, f.Examine(t.Context(), Ninja).Reason, NotFound)
}
