package remedy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// A link is the step that failed, as far as it is known.
type link struct {
	*search
	// target is what was being linked. user is the target whose code has the reference, which may be a library of its.
	target, user *Target
	// name stands for target in sentences.
	name string
	// source has the reference, and input is the object or library that brought it into the link.
	source, input string
	// words are those of the command, or nil unless all of it is known.
	words []string
}

func (s *search) linkOf(m buildout.Missing) link {
	l := link{search: s, source: m.Source}
	l.input, _, _ = strings.Cut(m.Object, "(")
	words := strings.FieldsFunc(m.Command, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',", r) })
	cut := len(m.Command) >= limit.BuildLine && !strings.Contains(m.Command, "\n")
	if !cut && !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "@") }) {
		l.words = words
	}
	// A parallel Make may have put another link's failure next to this error.
	if strings.Contains(l.input, ".dir/") && len(l.words) > 0 && l.position(l.input) < 0 {
		l.words, m.Output = nil, ""
	}
	if len(l.words) == 0 {
		l.words = nil
	}
	output, _, _ := strings.Cut(m.Output, " ")
	for i, t := range s.Targets {
		if output != "" && slices.ContainsFunc(t.Artifacts, func(file string) bool {
			made := filepath.Join(s.Dir, output)
			return file == made || t.Shared && strings.HasPrefix(made, file+".")
		}) {
			l.target = &s.Targets[i]
		}
	}
	users := s.compiling(m.Source, m.Object)
	if l.target == nil && len(users) == 1 && users[0].Program {
		l.target = users[0]
	}
	// With debug information, gold names only the source.
	if l.input == "" && len(users) == 1 && !users[0].Program && len(users[0].Artifacts) > 0 {
		l.input = users[0].Artifacts[0]
	}
	l.user, l.name = l.target, cmp.Or(output, "the program")
	if l.target != nil {
		l.name = l.target.Name
	}
	for i, t := range s.Targets {
		if !t.Program && len(t.Artifacts) > 0 &&
			strings.HasPrefix(filepath.Base(l.input)+".", filepath.Base(t.Artifacts[0])+".") {
			l.user = &s.Targets[i]
		}
	}
	return l
}

// position returns the last word of the command that names a file, or -1. A library may be named by -l or
// with a version.
func (l link) position(file string) int {
	base := filepath.Base(file)
	stem, _, _ := strings.Cut(base, ".so")
	stem = strings.TrimSuffix(stem, ".a")
	for i, word := range slices.Backward(l.words) {
		rel := filepath.Clean(word)
		for strings.HasPrefix(rel, "../") {
			rel = rel[len("../"):]
		}
		if i > 0 && l.words[i-1] == "-o" {
			continue
		}
		if file != "" && (endsWith(file, rel) || endsWith(rel, file) || rel == file) || stem != base &&
			("-l"+strings.TrimPrefix(stem, "lib") == word || strings.HasPrefix(filepath.Base(word), base+".")) {
			return i
		}
	}
	return -1
}

// links reports whether the failed step took in a library. Without the command, the dependencies have to do.
func (l link) links(t *Target) bool {
	switch {
	case t == l.target:
		return true
	case t.Program:
		return false
	case l.words == nil:
		return l.target != nil && slices.Contains(l.target.Dependencies, t.Name)
	}
	return slices.ContainsFunc(t.Artifacts, func(file string) bool { return l.position(file) >= 0 })
}

// rank orders the sources that define a symbol: a linked one, then a library's, then one near the reference.
func (l link) rank(source, object string) int {
	score := min(commonPrefix(source, l.source), 1<<9)
	switch targets := l.compiling(source, object); {
	case slices.ContainsFunc(targets, l.links):
		return score + 3<<11
	case len(targets) == 0 && l.homeFor(source) != l.userName():
		return score + 1<<11 + 1<<10
	case len(targets) == 0:
		return score + 1<<11
	case !targets[0].Program:
		return score + 2<<11
	}
	return score
}

// whyNotLinked says why the link did not get a symbol that a source defines, or "" if that is not clear.
// object is empty if the source's text is the only evidence.
func (l link) whyNotLinked(n name, source, object string, hidden bool) string {
	targets, file := l.compiling(source, object), place.Display(l.FS, source)
	if i := slices.IndexFunc(targets, l.links); i >= 0 {
		return l.whyNotTaken(n, targets[i], hidden)
	}
	onCommand := l.position(source) >= 0 || l.position(object) >= 0 ||
		l.position(strings.TrimSuffix(source, filepath.Ext(source))+".o") >= 0
	switch {
	case onCommand:
		return ""
	case (len(targets) == 0 || targets[0].Program) && l.definesMain(source):
		return fmt.Sprintf("defined in %s, which has a main of its own: move the definition to a source or "+
			"library that %s can share", file, l.userName())
	case len(targets) > 0 && targets[0].Program:
		return fmt.Sprintf("defined in %s, which is compiled into %s but not into %s: add it to the sources of %s",
			file, targets[0].Name, l.name, l.userName())
	case len(targets) > 0 && (l.words != nil || l.target != nil):
		text := fmt.Sprintf("defined in target %s, which %s does not link: %s", targets[0].Name, l.name,
			l.add(targets[0].Name))
		if hidden && targets[0].Shared {
			text += ", and export the symbol"
		}
		return text
	case len(targets) > 0:
		return fmt.Sprintf("defined in target %s: check that %s links it", targets[0].Name, l.name)
	case l.AllTargets && l.target != nil && len(l.target.Compiled) > 0: // A nested project has targets of its own.
		return fmt.Sprintf("defined in %s, which no target compiles: add it to the sources of %s", file,
			l.homeFor(source))
	case l.words != nil:
		return fmt.Sprintf("defined in %s, which the command that links %s does not name: add it, its "+
			"object or its library",
			file, l.name)
	}
	return fmt.Sprintf("defined in %s: check that it is compiled and linked into %s", file, l.name)
}

// whyNotTaken explains a symbol of a library that the link did have.
func (l link) whyNotTaken(n name, t *Target, hidden bool) string {
	if t == l.target || len(t.Artifacts) == 0 {
		return ""
	}
	library := t.Artifacts[0]
	if exported, known := exports(library, n); t.Shared && (hidden || known && !exported) {
		why := "check its visibility, and any version script"
		if hidden {
			why = "its visibility is hidden, so give it the export macro or visibility(\"default\")"
		}
		return fmt.Sprintf("defined in shared library %s, which does not export it: %s", t.Name, why)
	}
	if at := l.position(library); at >= 0 && at < l.referencePosition() && !slices.Contains(l.words, "--start-group") {
		text := fmt.Sprintf("defined in %s, which is linked before %s needs it: ", t.Name, l.referrer())
		if l.user != nil && l.user != l.target && l.System == "cmake" {
			return text + l.add(t.Name)
		}
		return text + "put it later"
	}
	if l.words == nil {
		return fmt.Sprintf("defined in target %s: check that %s links it, after the code that needs it", t.Name, l.name)
	}
	return ""
}

// referencePosition returns where the command has the file with the reference, or -1.
func (l link) referencePosition() int { return max(l.position(l.input), l.position(l.source)) }

func (l link) referrer() string {
	if l.position(l.input) >= 0 {
		return filepath.Base(l.input)
	}
	return filepath.Base(l.source)
}

func (l link) userName() string {
	if l.user != nil {
		return l.user.Name
	}
	return l.name
}

// add says how to link a library in this build system.
func (l link) add(library string) string {
	switch {
	case l.System == "cmake" && l.user != nil:
		return fmt.Sprintf("add %s to target_link_libraries(%s)", library, l.user.Name)
	case l.System == "meson":
		return fmt.Sprintf("add %s to the link_with or dependencies of %s", library, l.userName())
	}
	return fmt.Sprintf("add %s to the link command, after the objects", library)
}

// homeFor suggests a target for a source that has none: the linked one that compiles most of its neighbours.
func (l link) homeFor(source string) string {
	home, most := l.userName(), 0
	for i := range l.Targets {
		t := &l.Targets[i]
		n := len(matching(t.Compiled, func(file string) bool { return filepath.Dir(file) == filepath.Dir(source) }))
		if n > most && l.links(t) {
			home, most = t.Name, n
		}
	}
	if home != l.userName() {
		return home + " or " + l.userName()
	}
	return home
}

// mainHint explains a program without main. Those of the other programs say nothing about it.
func (l link) mainHint() hint {
	for _, framework := range [][2]string{{"gtest", "GTest::gtest_main"}, {"Catch2", "Catch2::Catch2WithMain"}} {
		if slices.ContainsFunc(l.words, func(word string) bool {
			return word == "-l"+framework[0] || strings.HasPrefix(filepath.Base(word), "lib"+framework[0])
		}) {
			return hint{text: "write a main, or link " + framework[1]}
		}
	}
	return hint{}
}

// libraryHint explains "cannot find -lname". CMake passes on any word that is not a target's name in that way.
func (s *search) libraryHint(m buildout.Missing) hint {
	var names []string
	for _, t := range s.Targets {
		if !t.Program && len(t.Compiled) > 0 {
			names = append(names, t.Name)
		}
	}
	for _, file := range s.allFiles() {
		if base := filepath.Base(file); base == "lib"+m.Name+".a" || base == "lib"+m.Name+".so" {
			return hint{path: file,
				text: "the library is here: link it by its target or path, or add its folder with -L"}
		}
	}
	if near := fault.Nearest(m.Name, names, 1); len(near) > 0 && near[0] != m.Name && s.AllTargets {
		return hint{text: fmt.Sprintf("no target is named %s; did you mean %s?", m.Name, near[0])}
	}
	return hint{}
}
