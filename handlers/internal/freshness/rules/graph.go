package rules

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

func graphKind(kind freshness.Kind) stepgraph.Kind {
	switch kind {
	case freshness.Compile:
		return stepgraph.Compile
	case freshness.Link:
		return stepgraph.Link
	}
	return stepgraph.Custom
}

func (p project) absAll(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = p.abs(name)
	}
	return paths
}

func orAll(goals []string) []string {
	if len(goals) == 0 {
		return []string{"all"}
	}
	return goals
}

// NinjaGraph returns the steps that Ninja's goals need, with the times of their first runs in its log.
func NinjaGraph(dir, manifest string, goals []string) *stepgraph.Graph {
	p := project{dir: dir, depend: func(string) {}}
	data, _ := treefile.Read(p.abs(".ninja_deps"))
	deps, runs := parseDeps(data), p.firstRuns()
	headers := p.absAll(deps.paths)
	var steps []*stepgraph.Step
	for _, e := range p.readManifest(manifest, true).edges {
		if kindOf(e) == freshness.Configure {
			continue
		}
		name, declared := filepath.ToSlash(e.outputs[0]), p.absAll(e.inputs)
		s := &stepgraph.Step{Kind: graphKind(kindOf(e)), Outputs: p.absAll(e.outputs), After: p.absAll(e.after)}
		s.Reads = func() []string {
			files := slices.Clone(declared)
			for i := range deps.each(name) {
				files = append(files, headers[i])
			}
			return files
		}
		if r, ran := runs[name]; e.rule == "phony" {
			s.Kind = stepgraph.Group
		} else if ran {
			s.Ran, s.Start, s.End = true, r.start, r.start+r.took
		}
		if s.Kind == stepgraph.Compile && len(declared) > 0 {
			s.Sources = declared[:1]
		}
		steps = append(steps, s)
	}
	return stepgraph.New(steps, p.absAll(orAll(goals)))
}

// firstRuns puts the builds of the log one after another. Each counts from zero, and logs its steps as they end.
func (p project) firstRuns() map[string]run {
	runs := map[string]run{}
	var offset, lastEnd time.Duration
	p.eachLine(p.abs(".ninja_log"), func(line []byte) {
		output, r, ok := parseRun(line)
		if _, known := runs[output]; !ok || r.revoked || known {
			return
		}
		if r.start+r.took < lastEnd {
			offset += lastEnd
		}
		lastEnd = r.start + r.took
		r.start += offset
		runs[output] = r
	})
	return runs
}

// MakefilesGraph returns the steps that targets need, without times, in a tree of one of CMake's Makefile generators.
func MakefilesGraph(dir string, targets []string) *stepgraph.Graph {
	p := project{dir: dir, depend: func(string) {}}
	// Makefile2 has a rule FOLDER/all for each target and each folder.
	waits := map[string][]string{}
	var groups []string
	p.eachLine(p.abs("CMakeFiles/Makefile2"), func(line []byte) {
		name, rest, isRule := strings.Cut(string(line), ":")
		if names := depfile.Parse([]byte(": " + name)); isRule && len(names) == 1 && filepath.Base(names[0]) == "all" {
			group := p.abs(names[0])
			if _, known := waits[group]; !known {
				groups = append(groups, group)
			}
			waits[group] = append(waits[group], p.absAll(depfile.Parse([]byte(":"+rest)))...)
		}
	})
	var steps []*stepgraph.Step
	goals := p.absAll(orAll(targets))
	for _, group := range groups {
		whole := &stepgraph.Step{Outputs: []string{group}, After: slices.Clone(waits[group])}
		if name, isTarget := strings.CutSuffix(filepath.Base(filepath.Dir(group)), ".dir"); isTarget {
			for _, s := range p.targetSteps(filepath.Dir(group)) {
				// Make starts on a target only when all that it depends on is built.
				s.After = append(s.After, waits[group]...)
				steps, whole.After = append(steps, s), append(whole.After, s.Outputs[0])
			}
			if i := slices.Index(targets, name); i >= 0 {
				goals[i] = group
			}
		}
		steps = append(steps, whole)
	}
	return stepgraph.New(steps, goals)
}

func (p project) targetSteps(folder string) (steps []*stepgraph.Step) {
	var generated []string
	for _, r := range p.readTarget(folder) {
		s := &stepgraph.Step{Kind: graphKind(r.kind), Outputs: []string{r.output}}
		s.Reads = func() []string { return r.inputs }
		switch {
		case r.command == "":
			s.Kind = stepgraph.Group
		case r.kind == freshness.Compile:
			s.Reads = func() []string { return p.makeReads(r, nil).Listed }
			if words := split(r.command); slices.Contains(words[:len(words)-1], "-c") {
				s.Sources = []string{hostfs.Abs(workingDir(r.command, p.dir), words[slices.Index(words, "-c")+1])}
			}
			s.After = slices.Clone(generated) // Their rules come first, and run before any source is compiled.
		case r.kind == freshness.Custom:
			generated = append(generated, r.output)
		}
		steps = append(steps, s)
	}
	return steps
}
