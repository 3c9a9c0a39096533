package compdb

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A fixture is a project on disk. Its workspace is the folder "ws", so that a file can be outside that.
type fixture struct {
	t    assert.TestingT
	root string
	*Project
}

// newFixture writes a txtar archive. Each line of its comment is a command that ends with its input.
func newFixture(t assert.TestingT, dir, archive string) *fixture {
	dir, err := filepath.EvalSymlinks(dir)
	assert.NilError(t, err)
	f := &fixture{t: t, root: filepath.Join(dir, "ws")}
	parsed := txtar.Parse([]byte(strings.ReplaceAll(archive, "$ROOT", f.root)))
	for _, file := range parsed.Files {
		f.write(file.Name, string(file.Data))
	}
	entries := []entry{}
	for line := range strings.Lines(string(parsed.Comment)) {
		if words := strings.Fields(line); len(words) > 0 {
			entries = append(entries, entry{Directory: f.root, File: words[len(words)-1], Command: strings.TrimSpace(line)})
		}
	}
	text, _ := json.Marshal(entries)
	f.write("build/"+FileName, string(text))
	return f.open("")
}

func open(t *testing.T, archive string) *fixture { return newFixture(t, t.TempDir(), archive) }

func (f *fixture) open(configuration string) *fixture {
	var err error
	f.Project, err = Open(context.Background(), Options{Root: f.root, Dir: f.abs("build"), Scratch: f.abs("../scratch"), Configuration: configuration})
	assert.NilError(f.t, err)
	return f
}

func (f *fixture) abs(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string) {
	assert.NilError(f.t, os.MkdirAll(filepath.Dir(f.abs(name)), 0o777))
	assert.NilError(f.t, os.WriteFile(f.abs(name), []byte(text), 0o666))
}

// names joins paths, spelled from the workspace.
func (f *fixture) names(paths []string) string {
	var names []string
	for _, path := range paths {
		name, _ := filepath.Rel(f.root, path)
		names = append(names, filepath.ToSlash(name))
	}
	return strings.Join(names, " ")
}

func (f *fixture) files(units []*Unit) string {
	var paths []string
	for _, u := range units {
		paths = append(paths, u.File)
	}
	return f.names(paths)
}

// inputs leaves out the libraries.
func (f *fixture) inputs(u *Unit) string {
	var paths []string
	for _, input := range f.Inputs(u) {
		if !input.Library {
			paths = append(paths, input.Path)
		}
	}
	return f.names(paths)
}

func (f *fixture) command(name string) Command {
	return f.Command(f.abs(name), f.Variants(f.abs(name))[0])
}

var finder = sync.OnceValue(func() *toolchain.Finder {
	return toolchain.New(toolchain.Options{Workspace: os.TempDir() + "/none", Env: os.Environ(), Runner: proc.NewRunner(os.Environ())})
})

func (f *fixture) run(tool toolchain.ID, arguments ...string) (output string, ok bool) {
	program, err := finder().Find(context.Background(), tool)
	assert.NilError(f.t, err)
	command := exec.Command(program.Path, arguments...)
	command.Dir = f.root
	out, err := command.CombinedOutput()
	return string(out), err == nil
}

// check gives a file its lead and tail, and has clang-tidy or clangd read it.
func (f *fixture) check(tool toolchain.ID, name string) (output string, ok bool) {
	c := f.command(name)
	own, err := os.ReadFile(f.abs(name))
	assert.NilError(f.t, err)
	f.write(name, c.Lead+string(own)+c.Tail)
	defer f.write(name, string(own))
	text, _ := json.Marshal([]entry{{Directory: c.Directory, File: f.abs(name), Arguments: c.Arguments}})
	f.write("../check/"+FileName, string(text))
	if tool == toolchain.Clangd {
		return f.run(tool, "--check="+f.abs(name), "--check-locations=0", "--log=error", "--enable-config=0", "--compile-commands-dir=../check")
	}
	arguments := []string{"--config={Checks: '-*,misc-unused-alias-decls'}", "-p=../check", f.abs(name)}
	if c.Substitutes != nil {
		f.write("../check/overlay.json", Overlay(c.Substitutes))
		arguments = append(arguments, "--vfsoverlay="+f.abs("../check/overlay.json"))
	}
	return f.run(tool, arguments...)
}
