// Package testchange tells the tests in a change from the rest of it: which files are tests, which of
// their cases are new or changed, and which statements of a build file register them. It reads only text.
package testchange

import (
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	// testWord matches test_box, BoxTests and unittest, but not latest or attest.
	testWord = lazy.Regexp(`(?i:(^|[^a-z]|unit|self)test(s|ing|suite|data|cases?)?($|[^a-z]))|` +
		`[a-z]Test(s|Suite|Cases?)?($|[^a-z])|(^|[^A-Za-z])[Tt]ests?[A-Z]`)
	// endsInTest matches xmltest.cpp, and plainWord the words of English that end so too.
	endsInTest   = lazy.Regexp(`tests?\.(c|cc|cpp|cxx)$`)
	plainWord    = lazy.Regexp(`(?i)(la|at|con|pro|de|fas|shor|grea|ligh|stric)tests?\.`)
	otherFolders = []string{"t", "spec", "specs", "regress", "fixtures"}
)

// NamesTests reports whether a name, such as a target's, has a word for tests in it.
func NamesTests(name string) bool { return testWord.Get().MatchString(name) }

// InTestFolder reports whether a slash-separated path leads through a folder of tests.
func InTestFolder(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return NamesTests(folder) || slices.Contains(otherFolders, folder)
	})
}

// IsTest reports whether a file is a test or its data, going by its path.
func IsTest(file string) bool {
	base := path.Base(file)
	return InTestFolder(file) || NamesTests(base) || strings.HasPrefix(base, "tst_") ||
		endsInTest.Get().MatchString(base) && !plainWord.Get().MatchString(base)
}
