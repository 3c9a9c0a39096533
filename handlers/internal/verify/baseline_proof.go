package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/handlers/internal/testchange"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// uncompilable is the test code that does not compile without the change. It is taken out, so that the other
// tests can still be tried. The checkout keeps it for the next run, which then has nothing to compile.
type uncompilable struct {
	// Key is the digest of the base and of the change's tests.
	Key string `json:"key"`
	// Cases holds the first lines of the cases whose bodies are emptied, by file. Files are left out whole.
	Cases map[string][]int `json:"cases"`
	Files []string         `json:"files"`
}

// findUnproving runs the new and changed tests on the base's code, and notes those that pass.
func (b *baseline) findUnproving(ctx context.Context) (summary string, err error) {
	if len(b.tests) == 0 {
		return "", nil
	}
	part := b.splitChange(ctx)
	if !part.hasRest {
		return "", nil // Tests of code that is there already are meant to pass on it.
	}
	all := b.candidates(ctx, part)
	if len(all) == 0 {
		return "", nil
	}
	checkout, err := revision.Take(ctx, b.Builds, "base-with-tests")
	if err != nil {
		return "", err
	}
	defer checkout.Release()
	out := b.recall(checkout, part)
	for {
		left := slices.DeleteFunc(slices.Clone(all), out.holds)
		var passing []string
		var failing int
		var errors string
		if len(left) > 0 {
			err = inBase(ctx, checkout, b.withTests(part, out), func(t *baseTree) (err error) {
				passing, failing, err = b.tryCandidates(ctx, t, left)
				passing, errors = b.dropUnbuilt(t, left, passing), t.errors.String()
				return err
			})
		}
		if fault.Is(err, errcode.CompileFailed) && out.add(part, left, errors+fault.From(err).Message) {
			if err = statefile.WriteJSON(checkout.NotesFile(), out); err == nil {
				continue
			}
		}
		if err != nil {
			return "", err
		}
		if len(checkout.Lacking) > 0 {
			b.warn("the base was built without " + bound.Few(checkout.Lacking))
		}
		failing += len(passing)
		if passing, err = b.dropSanitized(ctx, b.withTests(part, out), passing); err != nil {
			return "", err
		}
		failing -= len(passing)
		b.out.PassWithoutChange = slices.Compact(slices.Sorted(slices.Values(passing)))
		return describeProof(len(all), len(passing), failing, len(all)-len(left)), nil
	}
}

// dropUnbuilt removes the names of the tests that passed although the base's build files left out one of their sources.
func (b *baseline) dropUnbuilt(t *baseTree, candidates []candidate, passing []string) []string {
	targets, _ := t.Tree.Targets() // Without them, nothing counts as compiled.
	compiled, owners := map[string]bool{}, b.owners()
	for _, target := range targets {
		for _, file := range target.Compiled {
			name, _ := t.FS.Rel(file)
			compiled[name] = true
		}
	}
	for _, c := range candidates {
		if slices.ContainsFunc(c.files, func(file string) bool { return len(owners[file]) > 0 && !compiled[file] }) {
			passing = slices.DeleteFunc(passing, func(name string) bool { return name == c.name })
		}
	}
	return passing
}

func describeProof(all, passing, failing, uncompiled int) string {
	var parts []string
	for i, n := range []int{passing, failing, uncompiled, all - passing - failing - uncompiled} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"passed", "failed", "did not compile", "did not run"}[i]))
		}
	}
	return "its tests without it: " + strings.Join(parts, ", ")
}

// recall returns what an earlier run with the same tests found.
func (b *baseline) recall(checkout *revision.Checkout, part *testPart) *uncompilable {
	sum := sha256.New()
	sources := b.withTests(part, &uncompilable{})
	fmt.Fprintf(sum, "%s %s %q", b.commit, b.tree.Tree.Info().Dir, sources.Texts)
	for _, name := range part.files {
		fmt.Fprintf(sum, "%q %s", name, digest(b.Builds.Host, name))
	}
	key := fmt.Sprintf("%x", sum.Sum(nil))
	var known uncompilable
	if treefile.ReadJSON(checkout.NotesFile(), &known) != nil || known.Key != key || known.Cases == nil {
		return &uncompilable{Key: key, Cases: map[string][]int{}}
	}
	return &known
}

// holds reports whether a candidate has lost any of its code.
func (u *uncompilable) holds(c candidate) bool {
	return slices.ContainsFunc(c.files, func(file string) bool {
		emptied := u.Cases[file]
		return slices.Contains(u.Files, file) ||
			len(emptied) > 0 && (c.block == nil || slices.Contains(emptied, c.block.FirstLine))
	})
}

// add takes out the test code that a failed build's errors name, and reports whether there was any.
func (u *uncompilable) add(part *testPart, candidates []candidate, errors string) (added bool) {
	for file, e := range part.edits {
		base := path.Base(file)
		// A linker may name only the object file.
		mention := regexp.MustCompile(`(?m)(?:^|[\s/(` + "`" + `'])(?:` + regexp.QuoteMeta(base) + `|` +
			regexp.QuoteMeta(strings.TrimSuffix(base, path.Ext(base))) + `\.o)\b(?::(\d+))?`)
		matches := mention.FindAllStringSubmatch(errors, -1)
		needsNewHeader := slices.ContainsFunc(absentHeader.Get().FindAllStringSubmatch(errors, -1),
			func(m []string) bool {
				return strings.Contains(e.now, m[1])
			})
		if len(matches) == 0 && !needsNewHeader || slices.Contains(u.Files, file) {
			continue
		}
		added = true
		before := len(u.Cases[file])
		for _, m := range matches {
			line, _ := strconv.Atoi(m[1])
			for _, c := range candidates {
				if c.block != nil && c.files[0] == file && c.block.FirstLine <= line && line <= c.block.LastLine {
					u.Cases[file] = append(u.Cases[file], c.block.FirstLine)
				}
			}
		}
		if len(u.Cases[file]) == before {
			u.Files = append(u.Files, file)
		}
	}
	return added
}

// emptySource is a file of C or C++ that defines nothing, and draws no warning.
const emptySource = "typedef int only_the_change_has_this_file;\n"

var absentHeader = lazy.Regexp(`only the change has ([^\s"]+)`)

// withTests returns the base's sources with the change's tests laid over them.
func (b *baseline) withTests(part *testPart, out *uncompilable) revision.Sources {
	sources := b.sources()
	sources.Working, sources.Texts = part.files, map[string][]byte{}
	for name, text := range part.buildFiles {
		sources.Texts[name] = []byte(text)
	}
	// A build file that lists a new source beside a test would fail without a file of that name.
	for name, touch := range b.change.touched {
		if touch != gitcmd.Added || !cxxfile.IsCode(name) || slices.Contains(part.files, name) ||
			!strings.Contains(part.registered, strings.TrimSuffix(path.Base(name), path.Ext(name))+".") {
			continue
		}
		if sources.Texts[name] = []byte(emptySource); !cxxfile.IsSource(name) {
			sources.Texts[name] = fmt.Appendf(nil, "#error \"only the change has %s\"\n", path.Base(name))
		}
	}
	for name, e := range part.edits {
		switch {
		case !slices.Contains(out.Files, name):
			emptied := slices.DeleteFunc(slices.Clone(e.blocks), func(block testchange.Block) bool {
				return !slices.Contains(out.Cases[name], block.FirstLine)
			})
			if len(emptied) > 0 {
				sources.Texts[name] = []byte(testchange.Emptied(e.now, emptied))
			}
		case e.before == "" && mainFunction.Get().MatchString(e.now):
			sources.Texts[name] = []byte("int main(void) { return 1; }\n")
		default:
			sources.Texts[name] = []byte(cmp.Or(e.before, emptySource))
		}
	}
	return sources
}

// tryCandidates returns the names of those that pass in a tree, and how many fail.
func (b *baseline) tryCandidates(
	ctx context.Context, t *baseTree, candidates []candidate,
) (passing []string, failing int, err error) {
	// Each test has a list of groups of cases that are yet to run. A group without names is the whole test.
	groups := map[string][]testrun.Cases{}
	for _, c := range candidates {
		if groups[c.test] == nil {
			groups[c.test] = []testrun.Cases{{Framework: c.framework}}
		}
		if c.framework != nil {
			groups[c.test][0].Names = append(groups[c.test][0].Names, c.name)
		}
	}
	if err := t.build(ctx, slices.Sorted(maps.Keys(groups))); err != nil {
		return nil, 0, err
	}
	for len(groups) > 0 {
		round := map[string]testrun.Cases{}
		for test, list := range groups {
			if round[test], groups[test] = list[0], list[1:]; len(list) == 1 {
				delete(groups, test)
			}
		}
		endings, err := t.run(ctx, round, b.timeLimit())
		if err != nil {
			return nil, 0, err
		}
		for test, ending := range endings {
			cases, asked := round[test]
			switch s := ending.Summary; {
			case !asked: // It ran as a fixture.
			case s.Failed+s.NotRun == 0 && len(cases.Names) == 0 && s.Passed > 0:
				passing = append(passing, test)
			case s.Failed+s.NotRun == 0 && s.Passed == len(cases.Names):
				passing = append(passing, cases.Names...)
			case len(cases.Names) <= 1:
				failing += min(s.Failed, 1)
			default:
				again, failed := regroup(cases, ending)
				if failing += failed; len(again) > 0 {
					groups[test] = append(groups[test], again...)
				}
			}
		}
	}
	return passing, failing, nil
}

// regroup returns the cases of a group that did not pass as a whole which have to run again, and how many
// have failed. Only a run without a failure shows that a case passes, since a crash ends the program.
func regroup(cases testrun.Cases, ending testrun.Ending) (again []testrun.Cases, failed int) {
	others := slices.Clone(cases.Names)
	for _, f := range ending.Failures {
		others = slices.DeleteFunc(others, func(name string) bool { return name == cmp.Or(f.Case, f.Test) })
	}
	size := max(1, len(others))
	if failed = len(cases.Names) - len(others); failed == 0 {
		size = (size + 1) / 2
	}
	for names := range slices.Chunk(others, size) {
		again = append(again, testrun.Cases{Framework: cases.Framework, Names: names})
	}
	return again, failed
}
