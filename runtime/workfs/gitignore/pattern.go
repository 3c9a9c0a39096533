// Package gitignore matches paths against files in the format of .gitignore. It is
// for those that git cannot be asked about: outside a repository, in a checkpoint,
// and ripgrep's own.
package gitignore

import (
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// ReadFile returns a regular file's bytes, or nil: git goes on without what it cannot read.
func ReadFile(abs string) []byte {
	content, _ := hostfs.Read(abs, limit.IgnoreFile)
	return content
}

// Rules is one ignore file, on top of those that it overrides. Nil has no rules.
type Rules struct {
	outer    *Rules
	dir      string
	patterns []pattern
}

type pattern struct {
	glob     string
	negated  bool
	dirOnly  bool
	anchored bool // matched against the whole path, not the last name
	// What any match starts and ends with; most names fail these cheaply.
	prefix, suffix string
}

// With returns r overridden by an ignore file. Its folder, dir, is "" for the
// top of the repository and otherwise ends in a slash.
func (r *Rules) With(dir string, file []byte) *Rules {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\uFEFF")) {
		if p, ok := parsePattern(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	if patterns == nil {
		return r
	}
	return &Rules{r, dir, patterns}
}

func parsePattern(line string) (p pattern, ok bool) {
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	glob := strings.TrimRight(line, " ")
	if escapes := len(glob) - len(strings.TrimRight(glob, `\`)); escapes%2 == 1 && glob != line {
		glob += " "
	}
	glob, p.negated = strings.CutPrefix(glob, "!")
	glob, p.dirOnly = strings.CutSuffix(glob, "/")
	p.anchored = strings.Contains(glob, "/")
	p.glob = strings.TrimPrefix(glob, "/")
	p.prefix = p.glob
	if i := strings.IndexAny(p.glob, `*?[\`); i >= 0 {
		p.prefix = p.glob[:i]
		p.suffix = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, `*?[]\`)+1:], "/")
	}
	return p, p.glob != ""
}

// Ignores reports whether the rules name a path, which starts at the top of
// the repository. The caller sees to it that all in an ignored folder is ignored.
func (r *Rules) Ignores(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.outer {
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p, subject := &r.patterns[i], name
			if p.anchored {
				subject = strings.TrimPrefix(path, r.dir)
			}
			if (isDir || !p.dirOnly) && strings.HasSuffix(subject, p.suffix) && strings.HasPrefix(subject, p.prefix) && match(p.glob, subject) {
				return !p.negated
			}
		}
	}
	return false
}

// match takes the glob a folder at a time. Only the last "**" is ever retried,
// as is only the last "*" in matchName, so no pattern takes exponential time.
func match(glob, path string) bool {
	var retryGlob, retryPath string
	for {
		part, globRest, globGoesOn := strings.Cut(glob, "/")
		if len(part) >= 2 && strings.Trim(part, "*") == "" {
			if !globGoesOn {
				return true
			}
			glob, retryGlob, retryPath = globRest, globRest, path
			continue
		}
		name, pathRest, pathGoesOn := strings.Cut(path, "/")
		if globGoesOn == pathGoesOn && matchName(part, name) {
			if !globGoesOn {
				return true
			}
			glob, path = globRest, pathRest
			continue
		}
		var more bool
		if _, retryPath, more = strings.Cut(retryPath, "/"); !more {
			return false
		}
		glob, path = retryGlob, retryPath
	}
}

func matchName(glob, name string) bool {
	g, n, retryG, retryN := 0, 0, -1, 0
	for n < len(name) {
		if g < len(glob) && glob[g] == '*' {
			g++
			retryG, retryN = g, n
		} else if width, ok := matchByte(glob[g:], name[n]); ok {
			g, n = g+width, n+1
		} else if retryG >= 0 {
			retryN++
			g, n = retryG, retryN
		} else {
			return false
		}
	}
	return strings.Trim(glob[g:], "*") == ""
}

// matchByte matches b with the first element of glob, and returns that element's width.
func matchByte(glob string, b byte) (width int, ok bool) {
	switch {
	case glob == "":
		return 0, false
	case glob[0] == '?':
		return 1, true
	case glob[0] == '[':
		return matchSet(glob, b)
	case glob[0] == '\\':
		return 2, len(glob) > 1 && glob[1] == b
	}
	return 1, glob[0] == b
}

func matchSet(glob string, b byte) (width int, ok bool) {
	i := 1
	negated := i < len(glob) && (glob[i] == '!' || glob[i] == '^')
	if negated {
		i++
	}
	next := func() byte {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		i++
		return glob[i-1]
	}
	for first := i; i < len(glob); {
		if glob[i] == ']' && i > first {
			return i + 1, ok != negated
		}
		if rest, isClass := strings.CutPrefix(glob[i:], "[:"); isClass {
			if class, _, closed := strings.Cut(rest, ":]"); closed {
				ok = ok || inClass(class, b)
				i += len("[::]") + len(class)
				continue
			}
		}
		low := next()
		high := low
		if i+1 < len(glob) && glob[i] == '-' && glob[i+1] != ']' {
			i++
			high = next()
		}
		ok = ok || b == low || low <= b && b <= high
	}
	return 0, false
}

// classRanges has each POSIX class as pairs of first and last bytes.
var classRanges = [...][2]string{
	{"alnum", "09AZaz"}, {"alpha", "AZaz"}, {"blank", "  \t\t"}, {"cntrl", "\x00\x1f\x7f\x7f"},
	{"digit", "09"}, {"graph", "!~"}, {"lower", "az"}, {"print", " ~"},
	{"punct", "!/:@[`{~"}, {"space", "  \t\r"}, {"upper", "AZ"}, {"xdigit", "09AFaf"},
}

func inClass(name string, b byte) bool {
	for _, class := range classRanges {
		for ranges := class[1]; class[0] == name && ranges != ""; ranges = ranges[2:] {
			if ranges[0] <= b && b <= ranges[1] {
				return true
			}
		}
	}
	return false
}
