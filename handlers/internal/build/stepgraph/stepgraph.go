// Package stepgraph holds the steps of a build with their order and their times. It answers which
// chain of them takes longest, what an edit would run again, and why a build has work to do.
package stepgraph

import (
	"slices"
	"time"
)

// A Kind says what a step does.
type Kind int

const (
	// Group runs nothing. It stands for the steps that it depends on.
	Group Kind = iota
	Compile
	Link
	// Custom is any command of the project's own.
	Custom
)

// A Step is one command of a build. Its paths are absolute and clean.
type Step struct {
	Kind Kind
	// Outputs has at least one file, the main one first.
	Outputs []string
	// Sources are those that it compiles.
	Sources []string
	// Reads returns the files whose change makes the step run again. It may be nil.
	Reads func() []string
	// After are the outputs that it only waits for.
	After []string

	// Ran means that the times are known. They count from any one moment.
	Ran        bool
	Start, End time.Duration

	// needs are the makers of what it reads, and readers is the reverse. waits are all that come before it.
	needs, readers, waits []*Step
}

// Took is zero for a step that did not run.
func (s *Step) Took() time.Duration { return s.End - s.Start }

func (s *Step) reads() []string {
	if s.Reads == nil {
		return nil
	}
	return s.Reads()
}

// A Graph is the steps that a build of some goals needs.
type Graph struct {
	Steps []*Step
	// Partial means that it has only the steps that earlier builds were seen to run, whatever their goals were.
	Partial bool
	makers  map[string]*Step
}

// New links the steps, and keeps those that the goals need. Goals are outputs. If
// there are none, or one is unknown, all are kept. Of two steps with one output, the first counts.
func New(steps []*Step, goals []string) *Graph {
	g := &Graph{makers: map[string]*Step{}}
	for _, s := range steps {
		if g.makers[s.Outputs[0]] == nil {
			g.Steps = append(g.Steps, s)
			for _, output := range s.Outputs {
				g.makers[output] = s
			}
		}
	}
	for _, s := range g.Steps {
		s.needs = g.makersOf(s.reads())
		s.waits = append(g.makersOf(s.After), s.needs...)
	}
	if tops := g.makersOf(goals); len(goals) > 0 && len(tops) == len(goals) {
		needed := closure(tops, func(s *Step) []*Step { return s.waits })
		g.Steps = slices.DeleteFunc(g.Steps, func(s *Step) bool { return !needed[s] })
		for output, s := range g.makers {
			if !needed[s] {
				delete(g.makers, output)
			}
		}
	}
	for _, s := range g.Steps {
		for _, maker := range s.needs {
			maker.readers = append(maker.readers, s)
		}
	}
	return g
}

// Maker returns the step that writes a file, or nil.
func (g *Graph) Maker(file string) *Step { return g.makers[file] }

func (g *Graph) makersOf(files []string) (steps []*Step) {
	for _, file := range files {
		if s := g.makers[file]; s != nil {
			steps = append(steps, s)
		}
	}
	return steps
}

// closure returns the steps and all that next leads to from them.
func closure(steps []*Step, next func(*Step) []*Step) map[*Step]bool {
	seen := map[*Step]bool{}
	for queue := slices.Clone(steps); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			queue = append(queue, next(s)...)
		}
	}
	return seen
}

// Downstream returns the commands that have to run if the given steps do, those included.
func Downstream(steps []*Step) (commands []*Step) {
	for s := range closure(steps, func(s *Step) []*Step { return s.readers }) {
		if s.Kind != Group {
			commands = append(commands, s)
		}
	}
	return commands
}

// Readers returns the steps that read each of the files. spell brings the steps' paths to the files' spelling.
func (g *Graph) Readers(files []string, spell func(string) string) map[string][]*Step {
	readers := make(map[string][]*Step, len(files))
	for _, file := range files {
		readers[file] = nil
	}
	for _, s := range g.Steps {
		for _, file := range s.reads() {
			file = spell(file)
			if known, wanted := readers[file]; wanted {
				readers[file] = append(known, s)
			}
		}
	}
	return readers
}

// CriticalPath returns the chain of commands, each waiting for the one before it, whose times have the
// largest sum. No number of processors makes the build shorter than that.
func (g *Graph) CriticalPath() (path []*Step) {
	lengths, before := map[*Step]time.Duration{}, map[*Step]*Step{}
	open := map[*Step]bool{}
	var visit func(s *Step) time.Duration
	visit = func(s *Step) time.Duration {
		if length, known := lengths[s]; known {
			return length
		}
		open[s] = true
		var longest time.Duration
		for _, earlier := range s.waits {
			// The steps that Make was seen to run can form a cycle, as with an archive that is updated.
			if !open[earlier] && visit(earlier) > longest {
				longest, before[s] = lengths[earlier], earlier
			}
		}
		open[s], lengths[s] = false, longest+s.Took()
		return lengths[s]
	}
	var last *Step
	for _, s := range g.Steps {
		if visit(s) > lengths[last] {
			last = s
		}
	}
	for s := last; s != nil; s = before[s] {
		if s.Ran {
			path = append(path, s)
		}
	}
	slices.Reverse(path)
	return path
}
