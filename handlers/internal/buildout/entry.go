package buildout

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Bounds on working memory. None of them shows in a result of ordinary size.
const (
	maxRemarks = 32      // items in each list of an entry
	maxFiles   = 1 << 14 // resolved paths in the cache
)

// The values of wire.Diagnostic.Kind that a build can give.
const (
	kindCompile = "compile"
	kindLink    = "link"
	kindCMake   = "cmake"
	kindBuild   = "build"
)

// A file is a path that a tool printed, resolved.
type file struct {
	path string // absolute
	// own is true of the user's code: in the workspace, and not a fetched
	// dependency or a copy of a test framework.
	own bool
	// vendored marks such a copy.
	vendored bool
}

// A place is a position as a tool printed it. The zero place is unknown.
type place struct {
	file         *file
	line, column int
}

func (at place) own() bool { return at.file != nil && at.file.own }

func (at place) path() string {
	if at.file == nil {
		return ""
	}
	return at.file.path
}

// A remark is a note, or one step of a chain.
type remark struct {
	at   place
	text string
}

// An entry is one error or warning with all the context printed around it.
type entry struct {
	severity   wire.Severity
	kind, code string
	remark

	macros     []remark // GCC's expansions that led to the place, innermost first
	definition remark   // the innermost of the user's macros that Clang expanded
	callers    []remark // instantiations, inlinings or CMake calls, innermost first
	includes   []remark // innermost first
	notes      []remark
	candidates []remark // the overloads that were tried
	dropped    int      // candidates that did not fit

	quoted   string      // the library's source line, as the compiler quoted it
	symbol   string      // what a link error is about; errors about one symbol merge
	object   string      // the first file that refers to the symbol
	step     *failedStep // of a link error
	overflow *Missing    // the memory region that a link error is about
	inBytes  bool        // its caret showed that columns count bytes
	outputs  []string    // what was being built; several when a parallel Make leaves it open
}

// source returns the file that was being compiled, as far as the entry shows it.
func (e *entry) source() *file {
	for _, chain := range [][]remark{e.includes, e.callers, e.macros} {
		if len(chain) > 0 {
			return chain[len(chain)-1].at.file
		}
	}
	return e.at.file
}

// push appends to a bounded list. A full list keeps its start and its latest
// item, except that library code never displaces the user's.
func push(list []remark, r remark) []remark {
	if len(list) < maxRemarks {
		return append(list, r)
	}
	if last := &list[len(list)-1]; r.at.own() || !last.at.own() {
		*last = r
	}
	return list
}

// parsePlace reads "path:line" or "path:line:column".
func (p *Parser) parsePlace(text string) (place, bool) {
	path, line, ok := cutNumber(text)
	if !ok {
		return place{}, false
	}
	column := 0
	if shorter, n, ok := cutNumber(path); ok {
		path, line, column = shorter, n, line
	}
	return place{p.resolve(path), line, column}, true
}

// cutNumber splits "text:123".
func cutNumber(s string) (text string, n int, ok bool) {
	i := len(s)
	for i > 0 && isDigit(s[i-1]) {
		i--
	}
	if i < 2 || i == len(s) || s[i-1] != ':' {
		return s, 0, false
	}
	n, err := strconv.Atoi(s[i:])
	return s[:i-1], n, err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var frameworkHeader = lazy.Regexp(`/(gtest|gmock)/(internal/)?g(test|mock)[\w-]*\.h$|/catch2/(\w+/)*catch_\w+\.hpp$|/(catch|catch_amalgamated)\.hpp$|/doctest\.h$`)

// resolve finds the file that a compiler or linker means. It returns nil for
// pseudo-files such as <command-line>.
func (p *Parser) resolve(printed string) *file {
	if printed == "" || strings.HasSuffix(printed, ">") {
		return nil
	}
	if f, ok := p.files[printed]; ok {
		return f
	}
	if len(p.files) == maxFiles {
		clear(p.files)
	}
	path := filepath.Clean(printed)
	if !isAbs(printed) {
		path = p.findRelative(printed)
	}
	fetched := strings.HasPrefix(path, filepath.Join(p.opts.BuildDir, "_deps")+string(filepath.Separator))
	inside := !fetched && p.opts.Locator.Inside(path)
	vendored := inside &&
		frameworkHeader.Get().MatchString(filepath.ToSlash(strings.TrimPrefix(path, p.opts.SourceDir)))
	f := &file{path: strings.Clone(path), own: inside && !vendored, vendored: vendored}
	p.files[strings.Clone(printed)] = f
	return f
}

// findRelative tries the folders that a relative path can start from: Ninja
// runs compilers in the build folder and Make in the target's, and
// -ffile-prefix-map makes paths relative to the sources.
func (p *Parser) findRelative(printed string) string {
	for _, dir := range slices.Backward(p.steps.folders) {
		if path := filepath.Join(dir, printed); hostfs.Exists(path) {
			return path
		}
	}
	for _, dir := range []string{p.opts.BuildDir, filepath.Join(p.opts.BuildDir, targetDir(p.steps.current)), p.opts.SourceDir} {
		if path := filepath.Join(dir, printed); hostfs.Exists(path) {
			return path
		}
	}
	return filepath.Join(p.opts.BuildDir, printed)
}

func isAbs(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }
