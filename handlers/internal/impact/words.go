package impact

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// artifacts finds a target by one of its files.
type artifacts struct {
	byPath map[string]int
	byBase map[string][]int
	// files and realPath find a file that is spelled through other links, as
	// it is in a tree that was configured through one. byPath then learns it.
	files    map[string][]string
	realPath func(string) string
}

// newArtifacts numbers the targets from first.
func newArtifacts(targets []Target, first int, realPath func(string) string) artifacts {
	a := artifacts{byPath: map[string]int{}, byBase: map[string][]int{}, files: map[string][]string{}, realPath: realPath}
	for i, target := range targets {
		for _, path := range target.Artifacts {
			path, base := filepath.Clean(path), filepath.Base(path)
			a.byPath[path], a.byBase[base], a.files[base] = first+i, append(a.byBase[base], first+i), append(a.files[base], path)
		}
	}
	return a
}

func (a artifacts) find(path string) (target int, ok bool) {
	path = filepath.Clean(path)
	if target, ok = a.byPath[path]; ok || !filepath.IsAbs(path) {
		return target, ok
	}
	for _, file := range a.files[filepath.Base(path)] {
		if a.realPath(filepath.Dir(file)) == a.realPath(filepath.Dir(path)) {
			a.byPath[path] = a.byPath[file]
			return a.byPath[file], true
		}
	}
	return 0, false
}

// Named returns the targets whose files the tests' commands and variables
// hold. A bare word is no file: it may be a target that must fail to compile.
func Named(targets []Target, tests []Test, realPath func(string) string) map[string]bool {
	files, names := newArtifacts(targets, 0, realPath), map[string]bool{}
	for _, test := range tests {
		for path := range candidates(slices.Concat(test.Command, test.Environment)) {
			if !filepath.IsAbs(path) && filepath.Base(path) != path {
				path = filepath.Join(test.Dir, path)
			}
			if target, ok := files.find(path); ok {
				names[targets[target].Name] = true
			}
		}
	}
	return names
}

// named returns the targets whose files the words hold. A relative path starts at dir.
func (a artifacts) named(dir string, words []string) (targets []int) {
	for path := range candidates(words) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if target, ok := a.find(path); ok {
			targets = append(targets, target)
		}
	}
	return targets
}

// candidates yields each word, and what may be a path in it, as in
// --tool=FILE, "FILE" or a list. A path may have spaces in it, or around it.
func candidates(words []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, word := range words {
			if _, value, assigns := strings.Cut(word, "="); !yield(word) || assigns && !yield(value) {
				return
			}
			quoted := strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(`="';`, r) })
			for _, parts := range []iter.Seq[string]{quoted, Paths(word)} {
				for part := range parts {
					if part != word && !yield(part) {
						return
					}
				}
			}
		}
	}
}

// Paths yields what may be a path in a command line or a script.
func Paths(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("=\"'`;:,(){}[]<>|&", r) })
}
