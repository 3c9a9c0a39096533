package testrun

import (
	"context"
	"maps"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// likelyHolders returns the targets whose programs, once they are up to date, may have a case that a query wants.
// Those that list their own tests always count. byCase adds the other tests' programs.
func (r *Runner) likelyHolders(ctx context.Context, q Query, all []*build.Test, byCase bool) ([]string, error) {
	var programs map[string]string
	if byCase {
		var err error
		if programs, err = r.Targets(ctx, all); err != nil {
			return nil, err
		}
	}
	sources, texts := sourceTexts{}, map[string][]string{}
	for name, part := range r.parts() {
		if _, isTest := programs[name]; part.ListsTests || isTest && part.Kind == build.Executable {
			texts[name] = append(sources.of(part, r.parts()), strings.ToLower(part.Affixes))
		}
	}
	var holders []string
	for _, name := range q.Names {
		holders = append(holders, spellers(texts, nameWords(name), hasWord)...)
	}
	if len(q.Names) > 0 {
		return holders, nil
	}
	pattern, err := syntax.Parse(q.Filter.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	for _, words := range requiredWords(pattern) {
		if len(words) == 0 {
			return slices.Collect(maps.Keys(texts)), nil
		}
		holders = append(holders, spellers(texts, words, strings.Contains)...)
	}
	return r.built.without(holders), nil
}

// spellers returns the targets whose texts have all the words. A word that
// no target has is left out, since it may be a parameter's value or a type's name.
func spellers(texts map[string][]string, words []string, has func(text, word string) bool) (names []string) {
	counts, known := map[string]int{}, 0
	for _, word := range words {
		found := false
		for name, files := range texts {
			if slices.ContainsFunc(files, func(text string) bool { return has(text, word) }) {
				counts[name], found = counts[name]+1, true
			}
		}
		if found {
			known++
		}
	}
	for name, count := range counts {
		if count == known {
			names = append(names, name)
		}
	}
	return names
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// nameWords returns the words of a name in lower case, without the numbers that frameworks give to parameters.
func nameWords(name string) []string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isWordPart(r) })
	return slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, "0123456789") == "" })
}

// hasWord also takes an underscore for a boundary, as in GoogleTest's DISABLED_ prefix.
func hasWord(text, word string) bool {
	joins := func(at int) bool { return at >= 0 && at < len(text) && text[at] != '_' && isWordPart(rune(text[at])) }
	for at := 0; ; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			return false
		}
		if at += i; !joins(at-1) && !joins(at+len(word)) {
			return true
		}
	}
}

// requiredWords returns lists of words, such that whatever a pattern matches holds every word of one list.
func requiredWords(pattern *syntax.Regexp) (lists [][]string) {
	const most = 64
	switch pattern.Op {
	case syntax.OpLiteral:
		return [][]string{nameWords(string(pattern.Rune))}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredWords(pattern.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range pattern.Sub {
			lists = append(lists, requiredWords(sub)...)
		}
		return lists
	case syntax.OpConcat:
		lists = [][]string{nil}
		for _, sub := range pattern.Sub {
			var longer [][]string
			for _, more := range requiredWords(sub) {
				for _, list := range lists {
					longer = append(longer, slices.Concat(list, more))
				}
			}
			if len(longer) <= most {
				lists = longer
			}
		}
		return lists
	}
	return [][]string{nil}
}

// sourceTexts holds files by path, so that each is read once.
type sourceTexts map[string]sourceText

type sourceText struct {
	lowerCase string
	includes  []string
}

var quotedInclude = lazy.Regexp(`^include\s*"([^"]+)"`)

// of returns, in lower case, a target's definitions and sources, the sources of its
// object libraries, and the files that they include from beside them.
func (s sourceTexts) of(part build.Part, parts map[string]build.Part) []string {
	texts, todo := []string{strings.ToLower(strings.Join(part.Definitions, " "))}, slices.Clone(part.Sources)
	for _, name := range part.Dependencies {
		if !hasUsableFile(parts[name]) {
			todo = append(todo, parts[name].Compiled...)
		}
	}
	for seen := map[string]bool{}; len(todo) > 0; todo = todo[1:] {
		if file := todo[0]; !seen[file] {
			seen[file] = true
			source := s.read(file)
			texts, todo = append(texts, source.lowerCase), append(todo, source.includes...)
		}
	}
	return texts
}

func (s sourceTexts) read(file string) sourceText {
	source, ok := s[file]
	if ok {
		return source
	}
	data, _ := hostfs.Read(file, limit.SearchedTestSource) // One that is yet to be generated spells nothing.
	source.lowerCase = strings.ToLower(string(data))
	for directive := range strings.SplitSeq(string(data), "#") {
		if m := quotedInclude.Get().FindStringSubmatch(strings.TrimLeft(directive, " \t")); m != nil {
			source.includes = append(source.includes, filepath.Join(filepath.Dir(file), m[1]))
		}
	}
	s[file] = source
	return source
}

// possibleHelpers returns the targets that the chosen tests may use: those whose
// files they name and, if they can start anything, all programs and libraries that are not other tests.
func (r *Runner) possibleHelpers(ctx context.Context, chosen Selection) (helpers []string, err error) {
	tests := build.AllFixtures.With(chosen.All, chosen.Tests)
	targets, err := r.lease.Tree.Targets()
	if err != nil {
		return nil, err
	}
	programs, reach := usage.NewPrograms(targets), usage.SelfContained
	for _, test := range tests {
		reach = max(reach, programs.Reach(test))
	}
	if reach == usage.SelfContained {
		return nil, nil
	}
	for _, test := range tests {
		helpers = append(helpers, r.NamedBy(test)...)
	}
	helpers = slices.DeleteFunc(helpers, func(name string) bool { return !isKeptFresh(r.parts()[name]) })
	otherTests, err := r.Targets(ctx, chosen.All)
	for name, part := range r.parts() {
		if !part.Default || part.Kind == build.OtherTarget || !hasUsableFile(part) {
			continue
		}
		if _, isTest := otherTests[name]; part.Kind == build.Module || reach == usage.StartsAnything && !isTest {
			helpers = append(helpers, name)
		}
	}
	return helpers, err
}
