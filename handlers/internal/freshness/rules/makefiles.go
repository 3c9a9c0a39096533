package rules

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// LongestStep is how long a step is taken to have run if its build tool, like Make, keeps no log.
const LongestStep = time.Minute

// A makeRule is a rule in the build.make of one of CMake's targets.
type makeRule struct {
	// target is the folder of that file.
	target, output string
	inputs         []string
	// command is the last one that is not silent.
	command string
	kind    freshness.Kind
}

func (p project) readMakefiles() {
	var targets []string
	p.eachLine(p.abs("CMakeFiles/TargetDirectories.txt"), func(line []byte) {
		if name := filepath.Base(string(line)); name != "edit_cache.dir" && name != "rebuild_cache.dir" {
			targets = append(targets, p.abs(string(line)))
		}
	})
	var rules []*makeRule
	for _, target := range targets {
		rules = append(rules, p.readTarget(target)...)
	}
	// What has no inputs cannot fail to match them.
	rules = slices.DeleteFunc(rules, func(r *makeRule) bool { return len(r.inputs) == 0 })
	binaries := map[string]bool{}
	for _, r := range rules {
		// A rule without a command is for a link to a library, or for a step's second output.
		isAlias := r.command == "" && len(r.inputs) == 1 && binaries[r.inputs[0]]
		binaries[r.output] = r.kind != freshness.Custom || isAlias
	}
	p.depend(p.abs("Makefile"))
	configured := treefile.ModTime(p.abs("Makefile"))
	if p.parent != "" { // The driver sees to the outermost project.
		p.visitConfigure(p.abs("Makefile"), p.configureInputs())
	}
	for _, r := range rules {
		if r.inputs = slices.DeleteFunc(r.inputs, func(in string) bool { return binaries[in] }); r.command == "" {
			continue
		}
		p.depend(r.output)
		step := freshness.Step{Output: r.output, Kind: r.kind, Parent: p.parent, Configured: configured}
		step.Built = treefile.ModTime(r.output)
		step.Started = step.Built.Add(-LongestStep)
		notBefore(&step, configured)
		notBefore(&step, treefile.ModTime(filepath.Join(r.target, "DependInfo.cmake")))
		step.Reads = func() freshness.Reads { return p.makeReads(r, binaries) }
		if r.kind == freshness.Custom {
			p.visitCustom(step, r.inputs, r.command)
			continue
		}
		step.Unknown = r.kind == freshness.Compile && strings.Contains(r.command, " -MF ") &&
			slices.ContainsFunc(r.inputs, cxxfile.IsSource) && freshness.Identify(r.output+".d").Size == 0
		p.visit(step)
	}
}

// readTarget returns the rules that make files. CMake writes the lines of each rule together.
func (p project) readTarget(target string) (rules []*makeRule) {
	last := &makeRule{}
	phony := map[string]bool{}
	p.eachLine(filepath.Join(target, "build.make"), func(text []byte) {
		line := string(text)
		if command, ok := strings.CutPrefix(line, "\t"); ok {
			switch {
			case strings.HasPrefix(command, "@") || last.kind != freshness.Custom:
				return
			case strings.Contains(command, " -E cmake_link_script ") && strings.Contains(command, "link.txt"):
				last.kind = freshness.Link
			case strings.Contains(command, "_INCLUDES) "):
				last.kind = freshness.Compile
			}
			last.command = command
			return
		}
		name, _, isRule := strings.Cut(line+" ", ": ")
		if !isRule || strings.HasPrefix(line, "#") {
			return
		}
		outputs, inputs := depfile.Parse([]byte(": "+name)), depfile.Parse([]byte(":"+line[len(name)+1:]))
		if len(outputs) != 1 || len(inputs) > 1 {
			return
		}
		output := p.abs(outputs[0])
		switch {
		case len(inputs) == 0:
		case outputs[0] == ".PHONY":
			phony[p.abs(inputs[0])] = true
			return
		case inputs[0] == "cmake_force":
			phony[output] = true
		}
		if output != last.output {
			last = &makeRule{target: target, output: output}
			rules = append(rules, last)
		}
		last.inputs = append(last.inputs, p.absAll(inputs)...)
	})
	return slices.DeleteFunc(rules, func(r *makeRule) bool { return phony[r.output] })
}

func (p project) makeReads(r *makeRule, binaries map[string]bool) freshness.Reads {
	reads, dir := freshness.Reads{Listed: r.inputs}, workingDir(r.command, p.dir)
	switch r.kind {
	case freshness.Compile:
		data, _ := treefile.Read(r.output + ".d")
		for _, name := range depfile.Parse(data) {
			if path := hostfs.Abs(dir, name); !binaries[path] {
				reads.Listed = append(reads.Listed, path)
			}
		}
		flags, _ := treefile.Read(filepath.Join(r.target, "flags.make"))
		command := r.command
		for line := range strings.Lines(string(flags)) {
			if name, value, ok := strings.Cut(strings.TrimSpace(line), " = "); ok {
				command = strings.Replace(command, "$("+name+")", value, 1)
			}
		}
		reads.Search = SearchPath(arguments(command, dir), dir)
	case freshness.Link:
		script, _ := treefile.Read(filepath.Join(r.target, "link.txt"))
		reads.Unlisted = unlisted(LinkerInputs(arguments(string(script), dir), dir), r.inputs, binaries)
	}
	return reads
}

// configureInputs returns the files that CMake read.
func (p project) configureInputs() (paths []string) {
	text, _ := treefile.Read(p.abs("CMakeFiles/Makefile.cmake"))
	_, list, _ := strings.Cut(string(text), "set(CMAKE_MAKEFILE_DEPENDS")
	list, _, _ = strings.Cut(list, "\n  )")
	for line := range strings.Lines(list) {
		if name := strings.Trim(line, " \"\r\n"); name != "" {
			paths = append(paths, p.abs(name))
		}
	}
	return paths
}
