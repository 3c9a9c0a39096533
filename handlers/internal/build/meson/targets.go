package meson

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/meson/ninjafile"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A describedTarget is an entry of intro-targets.json.
type describedTarget struct {
	Name, ID, Type, Subproject string
	Filename                   []string
	ExtraFiles                 []string `json:"extra_files"`
	Groups                     []struct {
		Language                      string
		Compiler, Parameters, Sources []string
	} `json:"target_sources"`
}

// A target's Name is Meson's if no other has it, and else is qualified as for `meson compile`.
type target struct {
	build.Target
	// spellings are all the names that a call may give it.
	spellings []string
	// goals are its names for Ninja.
	goals []string
	// flags has the options of each group of C or C++ sources.
	flags [][]string
}

// A targetSet is a tree's targets, joined to the steps that make them.
type targetSet struct {
	all  []*target
	byID map[string]*target
	// owners has the target of each goal, and of each folder of objects.
	owners map[string]*target
	// compilers has the command of each language, such as "cpp".
	compilers map[string][]string
}

func (m *model) readTargets() (*targetSet, error) {
	var described []describedTarget
	if err := treefile.ReadJSON(filepath.Join(m.dir, "meson-info", "intro-targets.json"), &described); err != nil {
		return nil, fault.New(errcode.NotConfigured, "Meson's description of the targets is damaged").
			WithHint("project__build with the target reconfigure writes it again")
	}
	set := &targetSet{byID: map[string]*target{}, owners: map[string]*target{}, compilers: map[string][]string{}}
	holders, home := map[string]int{}, readSummary(m.dir).Directories.Build
	for _, d := range described {
		t := m.newTarget(d, home)
		set.all, set.byID[d.ID] = append(set.all, t), t
		for _, group := range d.Groups {
			set.compilers[group.Language] = group.Compiler
		}
		for _, goal := range t.goals {
			set.owners[goal], set.owners[goal+".p"] = t, t
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(t.spellings))) {
			holders[name]++
		}
	}
	for _, t := range set.all {
		if i := slices.IndexFunc(t.spellings, func(name string) bool { return holders[name] == 1 }); i >= 0 {
			t.Name = t.spellings[i]
		}
	}
	set.addSteps(m)
	return set, nil
}

// newTarget takes home, the tree's folder as Meson spells it, which may be by way of a link.
func (m *model) newTarget(d describedTarget, home string) *target {
	t := &target{Target: build.Target{Name: d.ID, Sources: d.ExtraFiles, Described: m.written}}
	t.Kind = map[string]build.TargetKind{
		"executable": build.Executable, "shared library": build.SharedLibrary, "shared module": build.Module,
	}[d.Type]
	folder := "."
	for _, file := range d.Filename {
		rel, _ := filepath.Rel(home, file)
		t.goals, t.Artifacts = append(t.goals, filepath.ToSlash(rel)), append(t.Artifacts, filepath.Join(m.dir, rel))
		folder = path.Dir(filepath.ToSlash(rel))
	}
	kind := ":" + strings.ReplaceAll(d.Type, " ", "_")
	t.spellings = slices.Concat(
		[]string{d.Name, d.Name + kind, folder + "/" + d.Name, folder + "/" + d.Name + kind}, t.goals)
	if d.Type == "run" || d.Type == "alias" {
		t.Artifacts, t.goals = nil, []string{strings.TrimPrefix(d.Subproject+"@@"+d.Name, "@@")}
	}
	for _, group := range d.Groups {
		t.Sources = append(t.Sources, group.Sources...)
		if group.Language == "c" || group.Language == "cpp" {
			t.flags = append(t.flags, group.Parameters)
		}
		for _, flag := range group.Parameters {
			if definition, ok := strings.CutPrefix(flag, "-D"); ok {
				t.Definitions = append(t.Definitions, definition)
			}
		}
	}
	return t
}

// ownerOf returns the target that a file of build.ninja belongs to, or nil.
func (s *targetSet) ownerOf(file string) *target {
	for file = filepath.ToSlash(file); file != "." && file != "/"; file = path.Dir(file) {
		if owner := s.owners[file]; owner != nil {
			return owner
		}
	}
	return nil
}

// addSteps takes from build.ninja what each target compiles, and which others it uses.
func (s *targetSet) addSteps(m *model) {
	makers := map[string]*ninjafile.Edge{}
	for i, edge := range m.edges {
		for _, output := range edge.Outputs {
			makers[output] = &m.edges[i]
		}
		owner := s.ownerOf(edge.Outputs[0])
		if owner != nil && strings.Contains(edge.Rule, "_COMPILER") && len(edge.Inputs) > 0 {
			source := m.absolute(edge.Inputs[:1])
			owner.Compiled, owner.Sources = append(owner.Compiled, source...), append(owner.Sources, source...)
		}
	}
	direct := map[*target][]*target{}
	for _, t := range s.all {
		t.Sources = slices.Compact(slices.Sorted(slices.Values(t.Sources)))
		reach(t.goals, func(file string) []string {
			maker := makers[file]
			if maker == nil {
				return nil
			}
			if owner := s.ownerOf(file); owner != nil && owner != t {
				direct[t] = append(direct[t], owner)
				return nil
			}
			return maker.Inputs
		})
	}
	for _, t := range s.all {
		for used := range reach(direct[t], func(other *target) []*target { return direct[other] }) {
			t.Dependencies = append(t.Dependencies, used.Name)
		}
		slices.Sort(t.Dependencies)
	}
}

// reach returns the nodes that next leads to from start, and start itself. It asks once for each.
func reach[Node comparable](start []Node, next func(Node) []Node) map[Node]bool {
	seen := map[Node]bool{}
	for todo := slices.Clone(start); len(todo) > 0; {
		node := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; !seen[node] {
			seen[node] = true
			todo = append(todo, next(node)...)
		}
	}
	return seen
}

func (t *Tree) targets() (*targetSet, error) {
	if err := t.requireModel(); err != nil {
		return nil, err
	}
	return t.model.targets()
}

// Targets implements [build.Tree].
func (t *Tree) Targets() (targets []build.Target, err error) {
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	for _, target := range set.all {
		targets = append(targets, target.Target)
	}
	return targets, nil
}

// named returns the targets that a name may mean. One that Meson adds, such as install, makes nothing.
func (t *Tree) named(name string) (found []*target, err error) {
	// This is looked at first, since it is the way to mend a damaged description.
	builtIn := []*target{{Target: build.Target{Name: name}, goals: []string{name}}}
	if name == "reconfigure" {
		return builtIn, nil
	}
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, other := range set.all {
		if other.Name == name {
			return []*target{other}, nil
		}
		names = append(names, other.Name)
		if slices.Contains(other.spellings, name) {
			found = append(found, other)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	for _, edge := range t.model.edges {
		if edge.Outputs[0] == name && edge.Rule == "phony" && (len(edge.Inputs) > 0 || name == "all") {
			return builtIn, nil
		}
	}
	return nil, fault.New(errcode.InvalidArguments, "%s has no target %.200q", t.RelDir, name).
		WithHint("%s", build.Suggest(name, names, ""))
}

// Target implements [build.Tree]. Of a program and a library that share a name, it means the program.
func (t *Tree) Target(name string) (build.Target, error) {
	found, err := t.named(name)
	if err != nil {
		return build.Target{}, err
	}
	var names []string
	var programs []*target
	for _, target := range found {
		if names = append(names, target.Name); target.Kind == build.Executable {
			programs = append(programs, target)
		}
	}
	switch {
	case len(found) == 1:
		return found[0].Target, nil
	case len(programs) == 1:
		return programs[0].Target, nil
	}
	return build.Target{}, fault.New(errcode.InvalidArguments, "%d targets are named %.200q", len(found), name).
		WithHint("give one of %.500q", names)
}

// ninjaTargets returns what to ask Ninja for. A name that several targets share means them all.
func (t *Tree) ninjaTargets(names []string) (goals []string, err error) {
	for _, name := range names {
		found, err := t.named(name)
		if err != nil {
			return nil, err
		}
		for _, target := range found {
			goals = append(goals, target.goals...)
		}
	}
	return goals, nil
}

// covers returns whether building the targets brings a folder of objects up to date, or nil for a default build.
func (t *Tree) covers(names []string) func(objects string) bool {
	if len(names) == 0 || slices.Contains(names, "all") {
		return nil
	}
	covered := map[string]bool{}
	for _, name := range names {
		found, _ := t.named(name)
		for _, target := range found {
			for _, name := range append([]string{target.Name}, target.Dependencies...) {
				covered[name] = true
			}
		}
	}
	return func(objects string) bool {
		set, err := t.targets()
		return err == nil && set.owners[objects] != nil && covered[set.owners[objects].Name]
	}
}
