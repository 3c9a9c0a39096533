package meson

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build/meson/ninjafile"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A model is what one run of Meson left in a tree. Calls share it, and do not change it.
type model struct {
	dir string
	// These are the times of build.ninja and of the options, which `meson configure` changes alone.
	written, optionsWritten time.Time
	options                 []option
	edges                   []ninjafile.Edge
	// inputs are the files that Meson must run again for.
	inputs []string
	// meson and ninja are the commands that the tree was set up with. Another version may not be able to use it.
	meson, ninja []string
	// targets reads the targets when they are first needed.
	targets func() (*targetSet, error)

	// mu guards the tests, which are kept for the environment that they were last listed in.
	mu       sync.Mutex
	tests    []listedTest
	testsEnv []string
}

// modelOf returns nil for a folder in which no set-up has succeeded.
func (s *System) modelOf(dir string) *model {
	rules, options := filepath.Join(dir, "build.ninja"), filepath.Join(dir, "meson-info", "intro-buildoptions.json")
	m := &model{dir: dir, written: treefile.ModTime(rules), optionsWritten: treefile.ModTime(options)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !hasSettings(dir) {
		return nil
	}
	if old := s.models[dir]; old != nil && old.written.Equal(m.written) && old.optionsWritten.Equal(m.optionsWritten) {
		return old
	}
	delete(s.models, dir)
	if treefile.ReadJSON(options, &m.options) != nil {
		return nil
	}
	text, _ := treefile.Read(rules) // Without it the tree is stale, or has another backend.
	file := ninjafile.Parse(string(text))
	m.edges, m.meson = file.Edges, commandBefore("--internal", file.Commands["REGENERATE_BUILD"])
	m.inputs = []string{filepath.Join(dir, "meson-private", "coredata.dat")}
	for _, edge := range file.Edges {
		switch edge.Outputs[0] {
		case "build.ninja":
			m.inputs = m.absolute(edge.Inputs)
		case "meson-internal__clean", "meson-clean":
			m.ninja = commandBefore("-t", edge.Command)
		}
	}
	m.targets = sync.OnceValues(m.readTargets)
	s.models[dir] = m
	return m
}

// hasSettings reports whether Meson takes a folder for configured.
func hasSettings(dir string) bool {
	return treefile.Exists(filepath.Join(dir, "meson-private", "coredata.dat"))
}

// commandBefore returns the words of a command line before an argument.
func commandBefore(argument, line string) []string {
	if filepath.Separator == '\\' {
		line = strings.ReplaceAll(line, `\`, "/")
	}
	words, _ := shellquote.Split(line)
	return words[:max(0, slices.Index(words, argument))]
}

func (m *model) absolute(paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = filepath.Clean(hostfs.Abs(m.dir, path))
	}
	return all
}
