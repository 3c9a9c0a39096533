package cmake

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness/rules"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Make keeps no log, so in a timed tree a script notes when each step runs. The notes lie beside it.
const noteScript = stateDir + "/times/note.sh"

//go:embed note.sh
var noteText []byte

// timingRules put the script before every command, after the project has set any launchers of its own.
// A custom command may be any text for the shell, so it is not given to the script.
const timingRules = `if(CMAKE_GENERATOR MATCHES "Makefiles" AND CMAKE_HOST_UNIX AND NOT COMMAND _forgemcp_time_steps)
  function(_forgemcp_time_steps)
    set(note "/bin/sh \"${CMAKE_BINARY_DIR}/` + noteScript + `\"")
    set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${note} <OBJECT>")
    set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "${note} <TARGET>")
    set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM "set -- ${note} <OUTPUT> && \"$$@\" && trap '\"$$@\"' EXIT &&")
  endfunction()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _forgemcp_time_steps)
endif()
`

func (t *Tree) ninjaManifest() string {
	if t.multiConfig {
		return "build-" + t.configuration + ".ninja"
	}
	return "build.ninja"
}

// Graph implements [build.Timer].
func (t *Tree) Graph(targets []string) (*stepgraph.Graph, error) {
	targets = t.orPresetTargets(targets)
	if err := t.checkTargets(targets); err != nil {
		return nil, err
	}
	switch generator := t.Generator(); {
	case isNinja(generator):
		return rules.NinjaGraph(t.dir, t.ninjaManifest(), targets), nil
	case !isMake(generator) || runtime.GOOS == "windows":
		return nil, build.Unsupported(t, "time the steps of the generator "+generator).
			WithHint("configure a tree with the generator Ninja")
	}
	g := rules.MakefilesGraph(t.dir, targets)
	t.addNotedTimes(g)
	return g, nil
}

func (t *Tree) addNotedTimes(g *stepgraph.Graph) {
	folder := filepath.Dir(filepath.Join(t.dir, noteScript))
	notes, _ := os.ReadDir(folder) // Only a timed tree has any.
	for _, entry := range notes {
		file := filepath.Join(folder, entry.Name())
		text, _ := treefile.Read(file)
		dir, output, isNote := strings.Cut(string(text), "\x00")
		s := g.Maker(hostfs.Abs(dir, output))
		if !isNote || s == nil {
			continue
		}
		at := time.Duration(treefile.ModTime(file).UnixNano())
		if !s.Ran {
			s.Ran, s.Start = true, at
		}
		s.Start, s.End = min(s.Start, at), max(s.End, at)
	}
}

// Outdated implements [build.Timer].
func (t *Tree) Outdated(ctx context.Context, g *stepgraph.Graph, targets []string) ([]stepgraph.Outdated, error) {
	if !isNinja(t.Generator()) {
		return g.ByTimes(), nil
	}
	ninja := proc.Command{Path: t.onPath(t.cache["CMAKE_MAKE_PROGRAM"]), Dir: t.dir, Env: t.buildEnv()}
	return t.system.NinjaOutdated(ctx, g, ninja, t.ninjaManifest(), t.orPresetTargets(targets))
}
