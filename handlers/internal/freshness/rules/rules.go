// Package rules reads the steps of a build from the files of its build tool, without running it.
// What it cannot read is left out, like what was never built.
package rules

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Ninja reads a tree that Ninja builds. The manifest, such as build.ninja, starts at dir.
func Ninja(dir, manifest string) freshness.Reader {
	return func(depend func(string), visit func(freshness.Step)) {
		project{dir: dir, depend: depend, visit: visit, seen: map[string]bool{dir: true}}.readNinja(manifest)
	}
}

// CMakeMakefiles reads a tree of one of CMake's Makefile generators.
func CMakeMakefiles(dir string) freshness.Reader {
	return func(depend func(string), visit func(freshness.Step)) {
		project{dir: dir, depend: depend, visit: visit, seen: map[string]bool{dir: true}}.readMakefiles()
	}
}

// A project is a tree, or one that is nested in it.
type project struct {
	dir string
	// parent is the output of the step that builds a nested project.
	parent string
	depend func(string)
	visit  func(freshness.Step)
	seen   map[string]bool // the folders of all the projects
}

func (p project) abs(path string) string { return hostfs.Abs(p.dir, path) }

// eachLine reads a file that tells of the steps. The line is valid only during the call.
func (p project) eachLine(path string, visit func(line []byte)) {
	p.depend(path)
	if !treefile.Exists(path) {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 32<<10), limit.CMakeFile)
	for lines.Scan() {
		visit(lines.Bytes())
	}
}

// visitConfigure visits the step that writes the rules. What it reads in the tree is its own work.
func (p project) visitConfigure(output string, inputs []string) {
	built := treefile.ModTime(output)
	p.visit(freshness.Step{
		Output: output, Kind: freshness.Configure, Built: built, Started: built, Parent: p.parent,
		Reads: func() freshness.Reads {
			isInTree := func(input string) bool { return workfs.Holds(p.dir, input) }
			return freshness.Reads{Listed: slices.DeleteFunc(inputs, isInTree)}
		},
	})
}

// notBefore moves the start of a step up to when its rules were written, if it ran after that.
func notBefore(step *freshness.Step, configured time.Time) {
	if configured.After(step.Started) && configured.Before(step.Built) {
		step.Started = configured
	}
}

// visitCustom visits a command of the project's. If it builds one of CMake's external
// projects, which CMake does only once, that project's steps are visited too.
func (p project) visitCustom(step freshness.Step, inputs []string, command string) {
	stamps, isBuild := strings.CutSuffix(step.Output, "-build")
	dir := workingDir(command, "")
	if !isBuild || dir == "" || !slices.Contains(inputs, stamps+"-configure") {
		p.visit(step)
		return
	}
	nested := p
	nested.dir, nested.parent = dir, step.Output
	switch {
	case p.seen[dir]:
	case treefile.Exists(filepath.Join(dir, "build.ninja")):
		p.seen[dir] = true
		manifest := "build-" + filepath.Base(filepath.Dir(stamps)) + ".ninja"
		if !treefile.Exists(filepath.Join(dir, manifest)) {
			manifest = "build.ninja"
		}
		nested.readNinja(manifest)
	case treefile.Exists(filepath.Join(dir, "CMakeFiles", "Makefile.cmake")):
		p.seen[dir] = true
		nested.readMakefiles()
	default:
		listed := step.Reads
		step.Reads = func() freshness.Reads {
			return freshness.Reads{Listed: listed().Listed, Unlisted: localSources(stamps)}
		}
	}
	p.visit(step)
}

// localSources returns the code and the Makefiles of an external project that is not downloaded.
func localSources(stamps string) (files []string) {
	const suffix = "-source_dirinfo.txt"
	info, err := treefile.Read(stamps + suffix)
	if err != nil { // Each configuration has a folder for its stamps.
		info, _ = treefile.Read(filepath.Join(filepath.Dir(filepath.Dir(stamps)), filepath.Base(stamps)+suffix))
	}
	_, rest, found := strings.Cut(string(info), "\nsource_dir=")
	if !found {
		return nil
	}
	source, _, _ := strings.Cut(rest, "\n")
	source = filepath.Clean(strings.TrimSpace(source))
	_ = filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == source:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || workfs.Holds(path, stamps)):
			return filepath.SkipDir
		case freshness.IsCompilerInput(path) || entry.Name() == "Makefile":
			files = append(files, path)
		}
		return nil
	})
	return files
}
