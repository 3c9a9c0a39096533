package search

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Glob matches names if it has no slash, and otherwise paths, from the
// workspace's root or from the folder that is being looked in. On Windows a
// backslash is a slash, and letter case is ignored.
type Glob struct {
	pattern, folder string
	byName          bool
}

// NewGlob checks a client's glob. folder is a rel.
func NewGlob(pattern, folder string) (Glob, error) {
	if len(pattern) > limit.GlobLength || strings.Count(pattern, "{") > limit.GlobGroups {
		return Glob{}, fault.New(errcode.InputTooLarge, "a glob may have %d bytes and %d {} groups", limit.GlobLength, limit.GlobGroups)
	}
	if !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
		return Glob{}, fault.New(errcode.InvalidArguments, "the glob %q has an unclosed [ or {", pattern).
			WithHint("write one that is part of a name as [[] or [{]")
	}
	pattern, folder = workfs.FoldCase(filepath.ToSlash(pattern)), workfs.FoldCase(folder)
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return Glob{strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), folder + "/", !strings.Contains(pattern, "/")}, nil
}

// Matches reports whether the glob names a rel.
func (g Glob) Matches(rel string) bool {
	if rel = workfs.FoldCase(rel); g.byName {
		return doublestar.MatchUnvalidated(g.pattern, path.Base(rel))
	}
	rest, below := strings.CutPrefix(rel, g.folder)
	return doublestar.MatchUnvalidated(g.pattern, rel) || below && doublestar.MatchUnvalidated(g.pattern, rest)
}
