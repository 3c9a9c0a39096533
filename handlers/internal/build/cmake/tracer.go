package cmake

import (
	"bufio"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/handlers/internal/freshness/rules"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Inputs implements [build.Tracer].
func (t *Tree) Inputs() ([]string, error) {
	if _, err := t.model(); err != nil {
		return nil, err
	}
	inputs, err := t.reply.Inputs()
	if err != nil {
		return nil, t.damagedReply()
	}
	return inputs, nil
}

// Steps implements [build.Auditor].
func (t *Tree) Steps() freshness.Reader {
	switch generator := t.Generator(); {
	case isNinja(generator):
		return rules.Ninja(t.dir, t.ninjaManifest())
	case isMake(generator):
		return rules.CMakeMakefiles(t.dir)
	}
	return nil
}

// Compilations implements [build.Tracer].
func (t *Tree) Compilations(ctx context.Context, visit func(build.Compilation)) error {
	targets, err := t.targets()
	if err != nil {
		return err
	}
	if isNinja(t.Generator()) {
		return t.eachNinjaCompilation(ctx, targets, visit)
	}
	for i := range targets {
		target := &targets[i]
		_ = filepath.WalkDir(target.ObjectDir, func(path string, _ fs.DirEntry, _ error) error {
			if object, ok := strings.CutSuffix(path, ".d"); ok {
				data, _ := treefile.Read(path)
				files := depfile.Parse(data)
				visit(build.Compilation{Target: target.Name, Object: object, Dir: target.BuildDir, Files: files})
			}
			return ctx.Err()
		})
	}
	return ctx.Err()
}

func (t *Tree) eachNinjaCompilation(
	ctx context.Context, targets []fileapi.Target, visit func(build.Compilation),
) error {
	command := proc.Command{Path: t.onPath(t.cache["CMAKE_MAKE_PROGRAM"]), Args: []string{"-t", "deps"}, Dir: t.dir,
		Timeout: t.system.BuildTimeout}
	if !treefile.Exists(command.Path) {
		return nil
	}
	configuration := ""
	if t.multiConfig {
		configuration = t.configuration
		command.Args = append([]string{"-f", "build-" + configuration + ".ninja"}, command.Args...)
	}
	owners := map[string]*fileapi.Target{}
	for i := range targets {
		owners[filepath.Join(targets[i].ObjectDir, configuration)] = &targets[i]
	}
	log := depfile.NinjaLog{Emit: func(object string, files []string) {
		object = filepath.Join(t.dir, object)
		for dir := filepath.Dir(object); len(dir) > len(t.dir); dir = filepath.Dir(dir) {
			if target := owners[dir]; target != nil {
				visit(build.Compilation{Target: target.Name, Object: object, Dir: t.dir, Files: files})
				return
			}
		}
	}}
	lines := proc.NewLineWriter(limit.BuildLine, log.Line)
	defer lines.Close()
	command.Stdout = lines
	_, err := t.system.Runner.Run(ctx, command)
	return err
}

// GeneratedFrom implements [build.Tracer].
func (t *Tree) GeneratedFrom(bases map[string]bool) (names []string, err error) {
	targets, err := t.targets()
	for _, target := range targets {
		if target.HasCustomCommands {
			names = append(names, target.Name)
		}
	}
	if len(names) == 0 || !t.customCommandsName(targets, bases) {
		return nil, err
	}
	return names, nil
}

// customCommandsName reports whether a custom command of the tree may read one
// of the files. The File API does not say, so this looks for their names in the
// build tool's own rules.
func (t *Tree) customCommandsName(targets []fileapi.Target, bases map[string]bool) bool {
	isWordEnd := func(r rune) bool { return strings.ContainsRune(" \t/\\\"';=", r) }
	// Build files escape a name with spaces, so its last word stands for it.
	lastWords := map[string]bool{}
	for base := range bases {
		lastWords[base[strings.LastIndexFunc(base, isWordEnd)+1:]] = true
	}
	isName := func(word string) bool { return lastWords[word] }
	search := func(path string, wanted func(line string) bool) bool {
		if !treefile.Exists(path) {
			return true
		}
		file, err := os.Open(path)
		if err != nil {
			return true
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, limit.CMakeFile)
		for lines.Scan() {
			if line := lines.Text(); wanted(line) && slices.ContainsFunc(strings.FieldsFunc(line, isWordEnd), isName) {
				return true
			}
		}
		return lines.Err() != nil
	}

	if isNinja(t.Generator()) {
		manifest := "build.ninja"
		if t.multiConfig {
			manifest = "CMakeFiles/impl-" + t.configuration + ".ninja"
		}
		return search(filepath.Join(t.dir, manifest), func(line string) bool {
			return strings.Contains(line, ": CUSTOM_COMMAND ") || strings.HasPrefix(line, "  COMMAND = ")
		})
	}
	return slices.ContainsFunc(targets, func(target fileapi.Target) bool {
		compiling := false // the rules for objects follow the custom ones
		return target.HasCustomCommands && search(filepath.Join(target.ObjectDir, "build.make"), func(line string) bool {
			compiling = compiling || strings.Contains(line, ": ") && strings.HasSuffix(line, "flags.make")
			return !compiling
		})
	})
}
