package cmake

import (
	"bufio"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/ctest"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// buildRules holds what the File API does not tell, and the build tool's own files do.
type buildRules struct {
	// goals has the prerequisites of each folder's "all".
	goals map[string][]string
	// The rest are by target. afterLink has the commands that come with linking it.
	afterLink map[string][]string
	aliased   map[string]bool
}

var (
	includedFile = lazy.Regexp(`(?m)^include\("(.*)"\)`)
	// configurationFile is included by a script that only leads to the configuration's own.
	configurationFile = lazy.Regexp(`(?m)^ *include\("(.*)\$\{CTEST_CONFIGURATION_TYPE\}(.*)"\)`)
	// The modules of GoogleTest, Catch2 and doctest all add this test until the target is built.
	unbuiltTest = lazy.Regexp(`add_test\((\S+)_NOT_BUILT`)
	nameAffix   = lazy.Regexp(`TEST_(?:PREFIX|SUFFIX)(?:=| \[=*\[)(\S*)`)
	// ownCommand matches the commands that CMake adds to a link, and those that only list the program's tests.
	ownCommand = lazy.Regexp(`^(:|cd .*|)$|TEST_TARGET=| -P .*_[0-9a-f]{8}(_\w+)?_discovery\.cmake|` +
		` -E cmake_(echo_color|link_script|symlink_\w+) |cmake_clean_target`)
)

// Parts implements [build.Divider], for Ninja and Make.
func (t *Tree) Parts() (map[string]build.Part, error) {
	targets, err := t.targets()
	if err != nil {
		return nil, err
	}
	rules := buildRules{goals: map[string][]string{}, afterLink: map[string][]string{}, aliased: map[string]bool{}}
	read := false
	switch generator := t.Generator(); {
	case isNinja(generator) && t.multiConfig:
		read = rules.readNinja(filepath.Join(t.dir, "CMakeFiles", "common.ninja"), t.configuration) &&
			rules.readNinja(filepath.Join(t.dir, "CMakeFiles", "impl-"+t.configuration+".ninja"), t.configuration)
	case isNinja(generator):
		read = rules.readNinja(filepath.Join(t.dir, "build.ninja"), "")
	case generator == "Unix Makefiles":
		read = rules.readMake(t.dir, targets)
	}
	listers, known := t.testListers()
	if !read || !known || len(rules.goals) == 0 {
		return nil, nil
	}
	inDefault := rules.defaultTargets(targets)
	parts := map[string]build.Part{}
	for _, target := range targets {
		script, lists := listers[target.Name]
		commands := rules.afterLink[target.Name]
		part := build.Part{
			Target: plainTarget(target), Default: inDefault[target.Name], Aliased: rules.aliased[target.Name],
			ListsTests: lists,
			Writes: t.generatesData(target) ||
				slices.ContainsFunc(commands,
					func(command string) bool { return !ownCommand.Get().MatchString(command) }),
		}
		if len(target.Artifacts) > 0 {
			part.ListsAtStart = strings.Contains(script, "/"+filepath.Base(target.Artifacts[0])+`"`)
		}
		for _, match := range nameAffix.Get().FindAllStringSubmatch(script+strings.Join(commands, " "), -1) {
			part.Affixes += match[1] + " "
		}
		parts[target.Name] = part
	}
	return parts, nil
}

// generatesData reports whether a target's custom commands may make something other than code.
func (t *Tree) generatesData(target fileapi.Target) bool {
	if target.Type == "UTILITY" {
		return !strings.Contains(target.Name, "_autogen") // Qt's generators write only code.
	}
	return target.HasCustomCommands && slices.ContainsFunc(target.Sources, func(file string) bool {
		mayBeMade := workfs.Holds(t.dir, file) || !treefile.Exists(file)
		isObject := cxxfile.HasExtension(file, ".o", ".obj")
		return mayBeMade && !cxxfile.IsCode(file) && !isObject && !strings.Contains(file, "_autogen")
	})
}

// testListers returns, by target, the scripts through which programs add their own tests.
// known is false if a script adds tests in some other way, which may depend on any target.
func (t *Tree) testListers() (scripts map[string]string, known bool) {
	scripts = map[string]string{}
	for _, dir := range t.testFolders() {
		list, _ := treefile.Read(filepath.Join(dir, ctest.FileName))
		for _, include := range includedFile.Get().FindAllSubmatch(list, -1) {
			script := t.listerScript(string(include[1]))
			targets := unbuiltTest.Get().FindAllSubmatch(script, -1)
			if len(targets) == 0 {
				return nil, false
			}
			for _, target := range targets {
				scripts[string(target[1])] += string(script)
			}
		}
	}
	return scripts, true
}

// listerScript reads a file that CTest includes. From CMake 4.4, the arguments of
// gtest_discover_tests are in a file beside it, which is read too.
func (t *Tree) listerScript(file string) []byte {
	script, _ := treefile.Read(file)
	if m := configurationFile.Get().FindSubmatch(script); m != nil && !unbuiltTest.Get().Match(script) {
		file = string(m[1]) + t.configuration + string(m[2])
		script, _ = treefile.Read(file)
	}
	if base, ok := strings.CutSuffix(file, "_include.cmake"); ok {
		arguments, _ := treefile.Read(base + "_discovery.cmake")
		script = append(script, arguments...)
	}
	return script
}

// defaultTargets follows "all". A goal is known by its last element: a target's name, or that of its file.
func (r buildRules) defaultTargets(targets []fileapi.Target) map[string]bool {
	reached, names := map[string]bool{}, map[string]bool{}
	for todo := []string{"all"}; len(todo) > 0; todo = todo[1:] {
		if goal := todo[0]; !reached[goal] {
			reached[goal], todo = true, append(todo, r.goals[goal]...)
			names[path.Base(strings.TrimSuffix(goal, ".dir/all"))] = true
		}
	}
	inDefault := map[string]bool{}
	for _, target := range targets {
		isGoal := func(file string) bool { return names[filepath.Base(file)] }
		if names[target.Name] || slices.ContainsFunc(target.Artifacts, isGoal) {
			for _, name := range append([]string{target.Name}, target.Dependencies...) {
				inDefault[name] = true
			}
		}
	}
	return inDefault
}

func (r buildRules) readNinja(file, configuration string) bool {
	const space = "\x00"
	unescape := strings.NewReplacer("$ ", space, "$:"+configuration+" ", " ", "$:"+configuration+":", ":", "$$", "$")
	target := ""
	return eachLine(file, func(line string) {
		switch {
		case strings.HasPrefix(line, "# Link build statements for "):
			_, target, _ = strings.Cut(line, " target ")
		case strings.HasPrefix(line, "  POST_BUILD = "), strings.HasPrefix(line, "  PRE_LINK = "):
			_, commands, _ := strings.Cut(line, " = ")
			r.afterLink[target] = append(r.afterLink[target], strings.Split(commands, " && ")...)
		case !strings.HasPrefix(line, "build "):
		case strings.Contains(line, ": CMAKE_SYMLINK_"):
			r.aliased[target] = true
		case strings.Contains(line, "all: phony"), strings.Contains(line, "all$:"+configuration+": phony"):
			words := strings.Fields(unescape.Replace(line + " "))
			for i := range words {
				words[i] = strings.ReplaceAll(words[i], space, " ")
			}
			goal := strings.TrimSuffix(words[1], ":")
			r.goals[goal] = append(r.goals[goal], words[3:]...)
		}
	})
}

func (r buildRules) readMake(dir string, targets []fileapi.Target) bool {
	read := eachLine(filepath.Join(dir, "CMakeFiles", "Makefile2"), func(line string) {
		if goal, needed, ok := strings.Cut(line, ": "); ok && path.Base(goal) == "all" {
			r.goals[goal] = append(r.goals[goal], needed)
		}
	})
	for _, target := range targets {
		if len(target.Artifacts) == 0 {
			continue
		}
		linking := false
		read = read && eachLine(filepath.Join(target.ObjectDir, "build.make"), func(line string) {
			recipe, ok := strings.CutPrefix(line, "\t")
			if linking = ok && (linking || strings.Contains(recipe, `"Linking `)); linking {
				r.afterLink[target.Name] = append(r.afterLink[target.Name], strings.Split(recipe, " && ")...)
				r.aliased[target.Name] = r.aliased[target.Name] || strings.Contains(recipe, " -E cmake_symlink_")
			}
		})
	}
	return read
}

// eachLine reports whether it could read the whole of a regular file.
func eachLine(name string, visit func(string)) bool {
	if !treefile.Exists(name) {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, limit.CMakeFile)
	for lines.Scan() {
		visit(lines.Text())
	}
	return lines.Err() == nil
}
