// Package compdb decides how the build reads each file, so that clangd and
// clang-tidy can read it the same way.
//
// It starts from the compilation database, which has commands only for sources.
// A scan of #include lines tells which sources read a header, and the header is
// given the command of one of them and what that source had read before it.
// No compiler is run.
//
// Paths are absolute and clean. Those that the package returns have the links
// in their folders resolved; those that it is given need not.
//
// Only flags that bear on parsing are passed on, so none that writes a file or loads a plugin. A precompiled header
// is read as text, a source of a unity build after those that precede it, and a fragment that is included twice as
// at the first place. Where Clang lacks a cross compiler's target, a 32-bit one stands in. A stale generated header
// is noticed only with Ninja or CMake's Makefiles.
package compdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// FileName is a database's name.
const FileName = "compile_commands.json"

// Options say which database to open.
type Options struct {
	// Root is the workspace's root.
	Root string
	// Dir is the database's folder. Without one, every command is guessed.
	Dir string
	// Configuration chooses among those of a multi-config generator. If it is
	// empty or unknown, the database's first is taken.
	Configuration string
	// FallbackFlags are for a guessed command when there is no unit to copy.
	FallbackFlags []string
	// AddedFlags are those that a tool's own configuration may add to any command. They
	// are not put in commands, but the headers that they lead to are followed.
	AddedFlags []string
	// Scratch is a folder for the files that commands refer to.
	Scratch string
	// Reader is the version of the clangd or clang-tidy that gets the commands. Without one it is taken to be recent.
	Reader string
}

// A Project is one version of a database, with what is known of the files that
// it leads to. It is safe for concurrent use.
type Project struct {
	opts Options

	// These are fixed once Open returns.
	units  []*Unit
	byFile map[string][]*Unit
	added  flagSet
	reader int // the major version, or 0

	// mu guards the rest, and all that is worked out lazily for units and their flags.
	mu         sync.Mutex
	database   *snapshot
	responses  map[string]*response
	compilers  map[compilerKey]*compiler
	disk       disk
	graph      graph
	generators *generators
	// logged holds the objects whose commands are in Ninja's log, as that was at ninjaLog.
	logged   map[string]bool
	ninjaLog stamp
}

// Open reads the database, but no source. An error for which
// errors.Is(err, fs.ErrNotExist) holds means that there is no database.
func Open(ctx context.Context, o Options) (*Project, error) {
	p := &Project{
		opts: o, byFile: map[string][]*Unit{},
		responses: map[string]*response{}, compilers: map[compilerKey]*compiler{},
	}
	for _, added := range splitOptions(o.AddedFlags, false, "") {
		p.added.options = append(p.added.options, &added)
	}
	_, _ = fmt.Sscanf(o.Reader, "%d", &p.reader)
	p.disk.init()
	p.opts.Root = p.disk.realFolder(o.Root)
	p.pruneScratch()
	if o.Dir == "" {
		return p, nil
	}
	path := filepath.Join(o.Dir, FileName)
	if !hostfs.IsFile(path) {
		return nil, &os.PathError{Op: "open", Path: path, Err: os.ErrNotExist}
	}
	if err := p.load(ctx, path); err != nil {
		return nil, err
	}
	for _, u := range p.units {
		p.byFile[u.File] = append(p.byFile[u.File], u)
		if target := p.disk.target(u.File); target != u.File {
			p.byFile[target] = append(p.byFile[target], u)
		}
	}
	return p, nil
}

// Units returns every compilation of C, C++, Objective-C or CUDA, in the
// database's order. A source in two targets is two units. A unit's file need not
// exist: it may be deleted, or not yet generated. The caller must not change the list.
func (p *Project) Units() []*Unit { return p.units }

// Own returns the units whose main file this is.
func (p *Project) Own(file string) []*Unit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.own(file))
}

func (p *Project) own(file string) []*Unit {
	if units := p.byFile[file]; units != nil {
		return units
	}
	return p.byFile[p.disk.target(file)]
}

// Stale reports whether the database, or a response file that it names, has
// other content than when it was opened. The caller then opens it again.
func (p *Project) Stale() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.database != nil && p.database.differs() {
		return true
	}
	for _, r := range p.responses {
		if r.differs() {
			return true
		}
	}
	return false
}
