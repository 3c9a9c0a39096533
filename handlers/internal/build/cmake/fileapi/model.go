package fileapi

import (
	"cmp"
	"crypto/sha3"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A Model is the list of one configuration's targets. Each target is in a file
// of its own, which is read only on request. Callers share it, and must not change it.
type Model struct {
	// Configuration is empty in a tree without a build type.
	Configuration string
	// Names is sorted.
	Names []string
	// Folders are the absolute build folders of the project and its subdirectories, parents first.
	Folders []string

	reply         *Reply
	source, build string
	files         map[string]string // by name
	names         map[string]string // by id
	artifacts     atomic.Pointer[map[string]string]
}

// Model reads the target list of the named configuration, or of the first one
// if there is none of that name. Its paths will start with sourceDir and
// buildDir, however the two were spelled when CMake ran.
func (r *Reply) Model(sourceDir, buildDir, configuration string) (*Model, error) {
	if m := r.model.Load(); m != nil && m.Configuration == configuration && m.source == sourceDir && m.build == buildDir {
		return m, nil
	}
	type config struct {
		Name        string
		Targets     []struct{ Name, ID, JSONFile string }
		Directories []struct{ Build string }
	}
	var codemodel struct{ Configurations []config }
	if err := treefile.ReadJSON(r.path(r.codemodel), &codemodel); err != nil {
		return nil, err
	}
	if len(codemodel.Configurations) == 0 {
		return nil, ErrNoReply
	}
	named := slices.IndexFunc(codemodel.Configurations,
		func(c config) bool { return strings.EqualFold(c.Name, configuration) })
	m := &Model{reply: r, source: sourceDir, build: buildDir, files: map[string]string{}, names: map[string]string{}}
	chosen := codemodel.Configurations[max(named, 0)]
	m.Configuration = chosen.Name
	for _, t := range chosen.Targets {
		m.files[t.Name], m.names[t.ID] = t.JSONFile, t.Name
		m.Names = append(m.Names, t.Name)
	}
	for _, d := range chosen.Directories {
		m.Folders = append(m.Folders, hostfs.Abs(buildDir, d.Build))
	}
	slices.Sort(m.Names)
	m.Names = slices.Compact(m.Names)
	r.model.Store(m)
	return m, nil
}

// Has reports whether there is a target of that name.
func (m *Model) Has(name string) bool { return m.files[name] != "" }

// A Target is something that the tree can build. Its paths are absolute.
type Target struct {
	Name string
	// Type is EXECUTABLE, STATIC_LIBRARY, UTILITY and so on.
	Type                string
	SourceDir, BuildDir string
	// ObjectDir holds its object files, and its rules under Make.
	ObjectDir          string
	Artifacts, Sources []string
	// Compiled are those of Sources that a compiler is run on, with these Definitions.
	Compiled, Definitions []string
	HasCustomCommands     bool
	// Described is when CMake's description of the target last changed.
	Described time.Time
	// Dependencies are names of targets, direct or not.
	Dependencies []string
	// File and Line are where the project defines the target. If a function
	// does that, they are where the function was called.
	File string
	Line int
}

// Target reads the target of a name that the model has.
func (m *Model) Target(name string) (Target, error) {
	var raw struct {
		Type      string
		Paths     struct{ Source, Build string }
		Artifacts []struct{ Path string }
		Sources   []struct {
			Path              string
			CompileGroupIndex *int
		}
		CompileGroups  []struct{ Defines []struct{ Define string } }
		Dependencies   []struct{ ID string }
		Backtrace      *int
		BacktraceGraph struct {
			Files []string
			Nodes []struct {
				File, Line int
				Parent     *int
			}
		}
	}
	if err := treefile.ReadJSON(m.reply.path(m.files[name]), &raw); err != nil {
		return Target{}, err
	}
	t := Target{Name: name, Type: raw.Type, SourceDir: hostfs.Abs(m.source, raw.Paths.Source),
		BuildDir: hostfs.Abs(m.build, raw.Paths.Build)}
	t.ObjectDir = m.objectDir(name, raw.Paths.Build)
	for _, artifact := range raw.Artifacts {
		t.Artifacts = append(t.Artifacts, hostfs.Abs(m.build, artifact.Path))
	}
	for _, source := range raw.Sources {
		// CMake lists a placeholder for each custom command.
		if !strings.HasSuffix(source.Path, ".rule") && !strings.HasSuffix(source.Path, "CMakeFiles/"+name) {
			t.Sources = append(t.Sources, hostfs.Abs(m.source, source.Path))
		} else {
			t.HasCustomCommands = true
		}
		if source.CompileGroupIndex != nil {
			t.Compiled = append(t.Compiled, hostfs.Abs(m.source, source.Path))
		}
	}
	for _, group := range raw.CompileGroups {
		for _, d := range group.Defines {
			t.Definitions = append(t.Definitions, d.Define)
		}
	}
	// The file is named for its content, and never written twice.
	if info, err := os.Stat(m.reply.path(m.files[name])); err == nil {
		t.Described = info.ModTime()
	}
	for _, dependency := range raw.Dependencies {
		before, _, _ := strings.Cut(dependency.ID, "::")
		t.Dependencies = append(t.Dependencies, cmp.Or(m.names[dependency.ID], before))
	}
	slices.Sort(t.Dependencies)

	graph := raw.BacktraceGraph
	for at, steps := raw.Backtrace, 0; at != nil && uint(*at) < uint(len(graph.Nodes)) && steps < len(graph.Nodes); steps++ {
		node := graph.Nodes[*at]
		if node.Line == 0 || uint(node.File) >= uint(len(graph.Files)) {
			break // the top of a file
		}
		t.File, t.Line = hostfs.Abs(m.source, graph.Files[node.File]), node.Line
		at = node.Parent
	}
	return t, nil
}

// objectDir returns the folder of a target's objects, which the File API does not name. folder is the target's own,
// from the top of the tree. CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT names it by hashes: Make has it in the
// target's folder, and Ninja at the top.
func (m *Model) objectDir(name, folder string) string {
	nameHash, folderHash := sha3.Sum512([]byte(name)), sha3.Sum512([]byte(folder))
	short := fmt.Sprintf(".o/%x%x", nameHash[:2], folderHash[:2])
	own := hostfs.Abs(m.build, folder)
	for _, dir := range []string{filepath.Join(own, short), filepath.Join(m.build, short)} {
		if hostfs.Exists(dir) {
			return dir
		}
	}
	return filepath.Join(own, "CMakeFiles", name+".dir")
}

// Targets reads every target, in the order of Names.
func (m *Model) Targets() ([]Target, error) {
	targets := make([]Target, len(m.Names))
	for i, name := range m.Names {
		var err error
		if targets[i], err = m.Target(name); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// Artifacts returns, by name, the main file of each target that has one. Only
// the first call reads the targets.
func (m *Model) Artifacts() (map[string]string, error) {
	if known := m.artifacts.Load(); known != nil {
		return *known, nil
	}
	files := map[string]string{}
	for _, name := range m.Names {
		target, err := m.Target(name)
		if err != nil {
			return nil, err
		}
		if len(target.Artifacts) > 0 {
			files[name] = target.Artifacts[0]
		}
	}
	m.artifacts.Store(&files)
	return files, nil
}
