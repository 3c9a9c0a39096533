package verify

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/testchange"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A testPart is the part of a change that consists of tests, their data and their registration.
type testPart struct {
	// files are taken whole. edits holds, for the code among them, what has changed in it.
	files []string
	edits map[string]*edit
	// buildFiles holds the text of those that register tests, without their other edits.
	buildFiles map[string]string
	// registered holds the statements that were added to those, and oldWords the words that they had before.
	registered string
	oldWords   map[string]bool
	// hasRest means that the change has more to it, apart from documentation.
	hasRest bool
}

// An edit is a file of test code that differs from the base's in more than space and comments.
type edit struct {
	before, now string
	blocks      []testchange.Block
}

// A candidate is a new or changed test, or such a case of a test.
type candidate struct {
	test string
	// framework is nil unless only the case of this name is to run.
	framework framework.Selector
	name      string
	// files are the edited ones that it may depend on. block is its body in the only one of them, if that is known.
	files []string
	block *testchange.Block
}

var (
	documentation = lazy.Regexp(`(?i)\.(md|rst|adoc)$|(^|/)(docs?/|readme|changelog|changes|news|\.gitignore)`)
	mainFunction  = lazy.Regexp(`\bmain\s*\(`)
	targetWords   = lazy.Regexp(`[\w.+-]+`)
)

// mayTouchTests spares a change of existing code the listing of all tests.
func (b *baseline) mayTouchTests() bool {
	owners := b.owners()
	for name := range b.change.touched {
		if b.isTest(name, owners[name]) || b.Builds.IsProjectFile(path.Base(name)) {
			return true
		}
	}
	return false
}

// owners returns the targets that compile each of the workspace's files.
func (b *baseline) owners() map[string][]build.Target {
	targets, _ := b.tree.Tree.Targets() // Without them, names alone decide.
	owners := map[string][]build.Target{}
	for _, target := range targets {
		for _, file := range target.Compiled {
			name := b.nameOf(file)
			owners[name] = append(owners[name], target)
		}
	}
	return owners
}

// nameOf returns the workspace's name for a file that the run's own tree uses, or "".
func (b *baseline) nameOf(file string) string {
	name, _ := b.Builds.FS.Rel(b.tree.Tree.Info().Original(file))
	return name
}

// isTest errs towards no, since a fix that is taken for a test would make every test look needless.
func (b *baseline) isTest(name string, owners []build.Target) bool {
	isProduct := func(t build.Target) bool { return !testchange.NamesTests(path.Base(t.Name)) }
	if testchange.IsTest(name) {
		return testchange.InTestFolder(name) || !slices.ContainsFunc(owners, func(t build.Target) bool {
			return t.Kind != build.Executable && isProduct(t)
		})
	}
	// A test's program may compile the code that it tests, but that has no main function.
	return len(owners) > 0 && !slices.ContainsFunc(owners, isProduct) && mainFunction.Get().MatchString(b.textNow(name))
}

// textNow is empty for a file that is gone, or that tools may not read.
func (b *baseline) textNow(name string) string {
	file, err := b.Builds.FS.Read(name)
	if err != nil {
		return ""
	}
	return file.Text
}

// textBefore is empty for a new file. It is not known for one in a submodule.
func (b *baseline) textBefore(ctx context.Context, name string) (text string, known bool) {
	if b.change.touched[name] == gitcmd.Added {
		return "", true
	}
	text, err := b.Builds.Git.Output(ctx, "cat-file", "blob", b.commit+":./"+name)
	return strings.TrimPrefix(text, "\ufeff"), err == nil
}

// splitChange finds the change's tests.
func (b *baseline) splitChange(ctx context.Context) *testPart {
	p := &testPart{edits: map[string]*edit{}, buildFiles: map[string]string{}, oldWords: map[string]bool{}}
	owners := b.owners()
	var buildFiles []string
	for _, name := range slices.Sorted(maps.Keys(b.change.touched)) {
		switch {
		case b.Builds.IsProjectFile(path.Base(name)) && b.textNow(name) != "":
			buildFiles = append(buildFiles, name)
		case !b.isTest(name, owners[name]):
			p.hasRest = p.hasRest || cxxfile.IsCode(name) || !documentation.Get().MatchString(name)
		default:
			p.files = append(p.files, name)
			if !cxxfile.IsCode(name) {
				continue
			}
			before, known := b.textBefore(ctx, name)
			e, differs := &edit{before: before, now: b.textNow(name)}, false
			if e.blocks, differs = testchange.Changed(e.before, e.now); differs && known && e.now != "" {
				p.edits[name] = e
			}
		}
	}
	for _, name := range buildFiles {
		before, known := b.textBefore(ctx, name)
		if !known {
			p.hasRest = true
			continue
		}
		r := testchange.Registration{Text: b.textNow(name)}
		if r.Added = r.Text; !testchange.IsTest(name) {
			r = testchange.Register(name, before, r.Text, p.files)
		}
		if p.hasRest = p.hasRest || r.HasOthers; r.Text != before {
			p.buildFiles[name], p.registered = r.Text, p.registered+r.Added
			for _, word := range targetWords.Get().FindAllString(before, -1) {
				p.oldWords[word] = true
			}
		}
	}
	return p
}

// candidates returns the new and changed tests, but for those that fail with the change.
func (b *baseline) candidates(ctx context.Context, p *testPart) (found []candidate) {
	programs, realPath := b.editedPrograms(p), treefile.RealPaths()
	allEdited := slices.Sorted(maps.Keys(p.edits))
	owners := b.owners()
	compilesEdits := slices.ContainsFunc(allEdited, func(file string) bool { return len(owners[file]) > 0 })
	newWords := map[string]bool{}
	for _, word := range targetWords.Get().FindAllString(p.registered, -1) {
		newWords[word] = !p.oldWords[word]
	}
	programOf, users := map[string]string{}, map[string]int{}
	isNew := map[string]bool{}
	for name, test := range b.tests {
		isNew[name] = newWords[name]
		for _, word := range test.Command {
			file := hostfs.Abs(test.Dir, word)
			if _, isProgram := programs[realPath(file)]; isProgram && programOf[name] == "" {
				programOf[name] = realPath(file)
				users[programOf[name]]++
			}
			// The test's script or its data has changed.
			isNew[name] = isNew[name] || !cxxfile.IsCode(file) && slices.Contains(p.files, b.nameOf(file))
		}
	}
	casesOf := b.tree.tests.CaseLister(ctx)
	for _, name := range slices.Sorted(maps.Keys(b.tests)) {
		test, files := b.tests[name], programs[programOf[name]]
		whole := candidate{test: name, name: name, files: files}
		switch {
		case test.Disabled || test.Excluded:
		case programOf[name] == "" && (isNew[name] || test.Suite && compilesEdits):
			whole.files = allEdited
			found = append(found, whole)
		case len(files) > 0:
			cases := casesOf(test)
			changed := p.changedCases(name, files, cases)
			// A program without cases that serves several tests is told by its arguments which to run.
			isChanged := len(cases.Names) == 0 && (users[programOf[name]] == 1 || p.namesBlock(files, test.Command[1:]))
			if found = append(found, changed...); len(changed) == 0 && (isNew[name] || isChanged) {
				found = append(found, whole)
			}
		case isNew[name]:
			found = append(found, whole)
		}
	}
	return slices.DeleteFunc(found, b.failsNow)
}

// editedPrograms returns the edited test files of each program, by its real path. Every program is a key.
func (b *baseline) editedPrograms(p *testPart) map[string][]string {
	targets, _ := b.tree.Tree.Targets()
	own := map[string][]string{}
	for _, target := range targets {
		for _, file := range target.Compiled {
			if name := b.nameOf(file); p.edits[name] != nil {
				own[target.Name] = append(own[target.Name], name)
			}
		}
	}
	programs := map[string][]string{}
	for _, target := range targets {
		files := slices.Clone(own[target.Name])
		for _, dependency := range target.Dependencies {
			// A library may hold cases, but a change to its helpers makes no test a changed one.
			files = append(files, slices.DeleteFunc(slices.Clone(own[dependency]), func(name string) bool {
				isCase := func(b testchange.Block) bool { return b.Suite+b.Title != "" }
				return !slices.ContainsFunc(p.edits[name].blocks, isCase)
			})...)
		}
		if target.Kind == build.Executable && len(target.Artifacts) > 0 {
			programs[treefile.RealPath(target.Artifacts[0])] = files
		}
	}
	return programs
}

// changedCases returns those of a test's cases whose bodies are new or changed.
func (p *testPart) changedCases(test string, files []string, cases testrun.Cases) (changed []candidate) {
	for _, name := range cases.Names {
		for _, file := range files {
			blocks := p.edits[file].blocks
			if i := slices.IndexFunc(blocks, func(b testchange.Block) bool { return b.Defines(name) }); i >= 0 {
				c := candidate{test: test, framework: cases.Framework, name: name, files: []string{file}, block: &blocks[i]}
				if cases.Framework == nil {
					c.name = test
				}
				changed = append(changed, c)
				break
			}
		}
	}
	return changed
}

// namesBlock reports whether one of a test's arguments names a changed function, as add does test_add.
func (p *testPart) namesBlock(files, args []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return p.edits[file].before == "" || slices.ContainsFunc(p.edits[file].blocks, func(b testchange.Block) bool {
			return slices.ContainsFunc(args, func(arg string) bool {
				return b.Name == arg || b.Name == "test_"+arg || b.Name == arg+"_test"
			})
		})
	})
}

func (b *baseline) failsNow(c candidate) bool {
	return slices.ContainsFunc(b.tested.Failures, func(entry api.TestFailure) bool {
		return slices.ContainsFunc(b.members(entry), func(f api.TestFailure) bool {
			return f.Test == c.test && (c.framework == nil || f.Case == c.name)
		})
	})
}
