package rules

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
)

// startUp is less than a shell and a compiler need before they read the first source.
const startUp = 10 * time.Millisecond

// A ninjaTree is one reading of a project's manifest and logs.
type ninjaTree struct {
	project
	log  string
	runs map[string]run
	deps depsLog
	// absolute has the paths of deps, as far as they were needed.
	absolute []string
	// binaries are the outputs of compilers and linkers.
	binaries map[string]bool
	searches map[string][]string // by options
}

func (p project) readNinja(name string) {
	t := ninjaTree{project: p, runs: map[string]run{}, binaries: map[string]bool{}, searches: map[string][]string{}}
	m := p.readManifest(name, false)
	t.log = p.abs(".ninja_log")
	p.eachLine(t.log, func(line []byte) {
		if output, r, ok := parseRun(line); ok {
			t.runs[output] = r
		}
	})
	p.depend(p.abs(".ninja_deps"))
	data, _ := treefile.Read(p.abs(".ninja_deps"))
	t.deps = parseDeps(data)
	t.absolute = make([]string, len(t.deps.paths))
	for _, e := range m.edges {
		if kindOf(e) != freshness.Custom {
			for _, output := range e.outputs {
				t.binaries[p.abs(output)] = true
			}
		}
	}
	configured := treefile.ModTime(p.abs(name))
	for _, e := range m.edges {
		switch kind := kindOf(e); {
		case e.rule == "RERUN_CMAKE" && p.parent == "": // The driver sees to that.
		case kind == freshness.Configure:
			p.visitConfigure(p.abs(e.outputs[0]), t.declared(e))
		case kind == freshness.Custom:
			if len(e.inputs) > 0 || e.deps != "" {
				p.visitCustom(t.step(e, configured), t.declared(e), e.command)
			}
		default:
			p.visit(t.step(e, configured))
		}
	}
}

// kindOf goes by the names that CMake and Meson give their rules.
func kindOf(e edge) freshness.Kind {
	switch {
	case e.rule == "RERUN_CMAKE" || e.rule == "REGENERATE_BUILD":
		return freshness.Configure
	case strings.Contains(e.rule, "_COMPILER") || strings.HasSuffix(e.rule, "_PCH"):
		return freshness.Compile
	case strings.Contains(e.rule, "_LINKER") || strings.HasPrefix(e.rule, "CMAKE_SYMLINK") || e.rule == "SHSYM":
		return freshness.Link
	}
	return freshness.Custom
}

func (t *ninjaTree) step(e edge, configured time.Time) freshness.Step {
	name := filepath.ToSlash(e.outputs[0])
	step := freshness.Step{Output: t.abs(name), Kind: kindOf(e), Parent: t.parent, Configured: configured}
	step.Reads = func() freshness.Reads { return t.reads(e, name) }
	r, ran := t.runs[name]
	if !ran || r.revoked { // Ninja runs what is not in its log.
		return step
	}
	if step.Built = treefile.ModTime(step.Output); step.Built.IsZero() {
		return step
	}
	step.Log = freshness.LogEntry{File: t.log, Name: name}
	step.Started = step.Built.Add(min(startUp-r.took, 0))
	if r.logged.After(step.Built) {
		step.Built, step.Started = r.logged, r.logged
	}
	notBefore(&step, configured)
	// When two builds overlap, one can find that the other has taken the compiler's list, and records an empty one.
	if _, listed := t.deps.inputs[name]; listed && step.Kind == freshness.Compile && e.deps == "gcc" &&
		len(e.inputs) > 0 && cxxfile.IsSource(e.inputs[0]) {
		step.Unknown = true
		for i := range t.deps.each(name) {
			if filepath.Base(t.deps.paths[i]) == filepath.Base(e.inputs[0]) {
				step.Unknown = false
				break
			}
		}
	}
	return step
}

func (t *ninjaTree) isBinary(path string) bool { return t.binaries[path] }

func (t *ninjaTree) declared(e edge) (paths []string) {
	for _, input := range e.inputs {
		paths = append(paths, t.abs(input))
	}
	return slices.DeleteFunc(paths, t.isBinary)
}

func (t *ninjaTree) reads(e edge, name string) freshness.Reads {
	reads := freshness.Reads{Listed: t.declared(e)}
	for i := range t.deps.each(name) {
		if t.absolute[i] == "" {
			t.absolute[i] = t.abs(t.deps.paths[i])
		}
		if !t.binaries[t.absolute[i]] {
			reads.Listed = append(reads.Listed, t.absolute[i])
		}
	}
	switch kindOf(e) {
	case freshness.Compile:
		if _, known := t.searches[e.options]; !known {
			t.searches[e.options] = SearchPath(arguments(e.options, t.dir), t.dir)
		}
		reads.Search = t.searches[e.options]
	case freshness.Link:
		reads.Unlisted = unlisted(LinkerInputs(arguments(e.options, t.dir), t.dir), reads.Listed, t.binaries)
	}
	return reads
}

// unlisted returns the files that are neither listed nor made by the same build tool.
func unlisted(files, listed []string, binaries map[string]bool) []string {
	return slices.DeleteFunc(files, func(path string) bool { return binaries[path] || slices.Contains(listed, path) })
}
