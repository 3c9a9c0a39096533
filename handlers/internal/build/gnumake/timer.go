package gnumake

import (
	"context"
	"runtime"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
)

// Graph implements [build.Timer]. It has the commands that the shims saw, each ending when its output was written.
func (t *Tree) Graph(targets []string) (*stepgraph.Graph, error) {
	if runtime.GOOS == "windows" {
		return nil, build.Unsupported(t, "see the steps of a build on Windows")
	}
	log, real := t.steps(), treefile.RealPaths()
	var steps []*stepgraph.Step
	for _, recorded := range log.Sorted() {
		s := &stepgraph.Step{Kind: stepgraph.Link, Outputs: []string{recorded.Output}, Sources: recorded.Sources}
		if recorded.Kind == record.Object || len(s.Sources) > 0 {
			s.Kind = stepgraph.Compile
		}
		s.Reads = func() []string {
			files := log.FilesRead(recorded)
			for _, input := range recorded.Inputs {
				// A shared library is mostly named through a link.
				if log.Steps[input] != nil {
					files = append(files, input)
				} else if log.Steps[real(input)] != nil {
					files = append(files, real(input))
				}
			}
			return files
		}
		if recorded.Started != 0 {
			// Make may have removed the output, as it does with an intermediate file.
			s.Ran, s.Start = recorded.Made != 0, time.Duration(recorded.Started)
			s.End = max(s.Start, time.Duration(recorded.Made))
		}
		steps = append(steps, s)
	}
	var goals []string
	for _, name := range targets {
		target, _ := t.made(name)
		if len(target.Artifacts) == 0 || t.base != nil {
			goals = nil // Its steps are not known apart, or they are all that this tree has run.
			break
		}
		goals = append(goals, target.Artifacts[0])
	}
	g := stepgraph.New(steps, goals)
	g.Partial = true
	return g, nil
}

// Outdated implements [build.Timer]. Make is not asked, since even its dry run may run configure.
func (t *Tree) Outdated(_ context.Context, g *stepgraph.Graph, _ []string) ([]stepgraph.Outdated, error) {
	r := t.storedRules()
	if r == nil {
		return nil, nil
	}
	changed := freshness.ChangedInputs(t.audited(r))
	outdated := slices.DeleteFunc(g.ByTimes(), func(o stepgraph.Outdated) bool {
		// A header that was only touched counts if the Makefile lists it, which is certain only with Automake.
		_, differs := changed[o.Step.Outputs[0]]
		isHeader := o.Input != "" && !slices.Contains(o.Step.Sources, o.Input) && g.Maker(o.Input) == nil
		return isHeader && !differs && !r.top().Automake
	})
	return g.AddChanged(outdated, changed), nil
}
