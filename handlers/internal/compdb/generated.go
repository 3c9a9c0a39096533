package compdb

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// generators are the build's own steps that make files, such as a run of protoc.
// They are read from the files of Ninja, or from CMake's Makefiles.
type generators struct {
	tree string
	// inputs holds, by output, what a step depends on.
	inputs map[string][]string
	// code lists the outputs that are C or C++.
	code []string
	// checked is, by output, the date that Ninja noted for it. A step that
	// finds its output right as it is leaves that file's own date alone.
	checked map[string]int64
	log     stamp
}

// maxRuleLength bounds a line of a build file.
const maxRuleLength = 16 << 20

func eachLine(path string, visit func(line string)) {
	if !hostfs.IsFile(path) {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Buffer(nil, maxRuleLength); lines.Scan(); {
		visit(lines.Text())
	}
}

func readGenerators(tree string) *generators {
	g := &generators{tree: tree, inputs: map[string][]string{}}
	if tree == "" {
		return g
	}
	if main := filepath.Join(tree, "build.ninja"); hostfs.Exists(main) {
		g.readNinja(main, map[string]bool{})
	} else {
		eachLine(filepath.Join(tree, "CMakeFiles", "TargetDirectories.txt"), func(dir string) {
			eachLine(filepath.Join(dir, "build.make"), g.addMakeRule)
		})
	}
	for output := range g.inputs {
		if cxxfile.IsCode(output) {
			g.code = append(g.code, output)
		}
	}
	slices.Sort(g.code)
	return g
}

func (g *generators) readNinja(path string, seen map[string]bool) {
	seen[path] = true
	eachLine(path, func(line string) {
		if name, ok := strings.CutPrefix(line, "include "); ok && !seen[hostfs.Abs(g.tree, name)] {
			g.readNinja(hostfs.Abs(g.tree, name), seen)
		}
		outputs, rest, isStep := strings.Cut(line, ": CUSTOM_COMMAND")
		if outputs, ok := strings.CutPrefix(outputs, "build "); ok && isStep {
			// The rule's name may have a suffix, and what follows "||" only orders the steps.
			_, inputs, _ := strings.Cut(rest, " ")
			inputs, _, _ = strings.Cut(inputs, "||")
			outputs = strings.ReplaceAll(outputs, "${cmake_ninja_workdir}", "")
			for _, output := range g.paths(outputs, "$") {
				g.inputs[output] = g.paths(inputs, "$")
			}
		}
	})
}

func (g *generators) addMakeRule(line string) {
	outputs, inputs, isRule := strings.Cut(line, ": ")
	if isRule && !strings.ContainsAny(line, "\t#$%") && !strings.Contains(outputs, ".dir/") {
		for _, output := range g.paths(outputs, `\`) {
			g.inputs[output] = append(g.inputs[output], g.paths(inputs, `\`)...)
		}
	}
}

// paths splits a list in which escape protects a space or a colon.
func (g *generators) paths(list, escape string) (paths []string) {
	list = strings.NewReplacer(escape+" ", "\x00", escape+":", ":", escape+escape, escape).Replace(list)
	for name := range strings.FieldsSeq(list) {
		if name != "|" {
			paths = append(paths, hostfs.Abs(g.tree, strings.ReplaceAll(name, "\x00", " ")))
		}
	}
	return paths
}

func (g *generators) readLog() {
	path := filepath.Join(g.tree, ".ninja_log")
	if g.checked != nil && g.log.holds(path) {
		return
	}
	g.log, g.checked = stampOf(path), map[string]int64{}
	eachLine(path, func(line string) {
		if fields := strings.Split(line, "\t"); len(fields) == 5 {
			if output := hostfs.Abs(g.tree, fields[3]); g.inputs[output] != nil {
				g.checked[output], _ = strconv.ParseInt(fields[2], 10, 64)
			}
		}
	})
}

// newerInput returns a file that has changed since an output was made from it, or "".
func (g *generators) newerInput(output string, seen map[string]bool) string {
	if seen[output] {
		return ""
	}
	seen[output] = true
	made := stampOf(output)
	for _, input := range g.inputs[output] {
		if newer := g.newerInput(input, seen); newer != "" {
			return newer
		}
		// The outputs of one step depend on each other in a Makefile, in any order of dates.
		source := stampOf(input)
		if made.exists && g.inputs[input] == nil && source.mode.IsRegular() &&
			source.modified > max(made.modified, g.checked[output]) {
			return input
		}
	}
	return ""
}

// generatedDoubt says which generated file that a unit reads is missing or out of date, if one is.
func (p *Project) generatedDoubt(u *Unit) string {
	if p.generators == nil {
		p.generators = readGenerators(p.buildTree())
	}
	g := p.generators
	if len(g.code) == 0 {
		return ""
	}
	g.readLog()
	seen := map[string]bool{}
	for _, n := range closure(p.rootsOf(u)) {
		if g.inputs[n.path] != nil {
			if newer := g.newerInput(n.path, seen); newer != "" {
				return fmt.Sprintf("it reads %s, which was generated before %s changed; build first",
					filepath.Base(n.path), filepath.Base(newer))
			}
		}
		for _, name := range n.missing {
			suffix := string(filepath.Separator) + filepath.FromSlash(name)
			awaited := func(output string) bool { return strings.HasSuffix(output, suffix) && !hostfs.Exists(output) }
			if slices.ContainsFunc(g.code, awaited) {
				return fmt.Sprintf("it includes %s, which has not been generated; build first", name)
			}
		}
	}
	return ""
}

// buildTree returns the real folder of the database, which a project may link to from its root, or "".
func (p *Project) buildTree() string {
	if p.opts.Dir == "" {
		return ""
	}
	return filepath.Dir(p.disk.target(filepath.Join(p.opts.Dir, FileName)))
}
