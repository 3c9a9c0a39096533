// Package fileapi asks for and reads the replies of CMake's File API.
package fileapi

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Queries are the empty files, relative to a build tree, that make every later
// run of CMake write the replies that this package reads.
func Queries() []string {
	const client = ".cmake/api/v1/query/client-forgemcp/"
	return []string{client + "codemodel-v2", client + "cmakeFiles-v1"}
}

// ErrNoReply means that no successful run of CMake has answered the queries.
var ErrNoReply = errors.New("the build tree has no File API reply")

// A Reply is what the last successful run of CMake wrote. It stays after a
// failed one.
type Reply struct {
	// Name differs for each run.
	Name string
	// Written is when the run ended.
	Written time.Time

	dir                   string
	codemodel, cmakeFiles string
	model                 atomic.Pointer[Model] // the last one read
	inputs                atomic.Pointer[[]string]
}

// Replies keeps each tree's reply for as long as it is the newest, since a tree
// of thousands of targets is slow to list and to parse. The zero value is
// ready, and safe for concurrent use.
type Replies struct {
	byTree sync.Map
}

// Open finds the newest reply in a build tree, whichever client asked for it.
func (c *Replies) Open(buildDir string) (*Reply, error) {
	// CMake removes a reply's index when it writes the next.
	if known, ok := c.byTree.LoadAndDelete(buildDir); ok {
		r := known.(*Reply)
		if info, err := os.Stat(r.path(r.Name)); err == nil && info.ModTime().Equal(r.Written) {
			c.byTree.Store(buildDir, r)
			return r, nil
		}
	}
	r, err := open(buildDir)
	if err == nil {
		c.byTree.Store(buildDir, r)
	}
	return r, err
}

func open(buildDir string) (*Reply, error) {
	r := &Reply{dir: filepath.Join(buildDir, ".cmake", "api", "v1", "reply")}
	entries, err := os.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoReply
	} else if err != nil {
		return nil, err
	}
	for _, entry := range entries { // sorted, so the newest is last
		if name := entry.Name(); strings.HasPrefix(name, "index-") && strings.HasSuffix(name, ".json") {
			r.Name = name
		}
	}
	if r.Name == "" {
		return nil, ErrNoReply
	}
	info, err := os.Stat(r.path(r.Name))
	if err != nil {
		return nil, err
	}
	r.Written = info.ModTime()
	var index struct {
		Objects []struct {
			Kind, JSONFile string
			Version        struct{ Major int }
		}
	}
	if err := treefile.ReadJSON(r.path(r.Name), &index); err != nil {
		return nil, err
	}
	for _, o := range index.Objects {
		switch {
		case o.Kind == "codemodel" && o.Version.Major == 2:
			r.codemodel = o.JSONFile
		case o.Kind == "cmakeFiles" && o.Version.Major == 1:
			r.cmakeFiles = o.JSONFile
		}
	}
	if !treefile.Exists(r.path(r.codemodel)) {
		return nil, ErrNoReply
	}
	return r, nil
}

// path keeps a name that a reply gives inside the reply's folder.
func (r *Reply) path(name string) string { return filepath.Join(r.dir, filepath.Base(name)) }

// Inputs returns the absolute paths of the project's files that CMake read.
// Callers share the list. It returns ErrNoReply if no client asked for them.
func (r *Reply) Inputs() ([]string, error) {
	if r.cmakeFiles == "" {
		return nil, ErrNoReply
	}
	if known := r.inputs.Load(); known != nil {
		return *known, nil
	}
	var files struct {
		Paths  struct{ Source string }
		Inputs []struct {
			Path                 string
			IsCMake, IsGenerated bool
		}
	}
	if err := treefile.ReadJSON(r.path(r.cmakeFiles), &files); err != nil {
		return nil, err
	}
	var paths []string
	for _, input := range files.Inputs {
		if !input.IsCMake && !input.IsGenerated {
			paths = append(paths, hostfs.Abs(files.Paths.Source, input.Path))
		}
	}
	slices.Sort(paths)
	paths = slices.Clip(slices.Compact(paths))
	r.inputs.Store(&paths)
	return paths, nil
}
