package quality

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

const formatIgnoreName = ".clang-format-ignore"

// listIgnored has to find out first, since clang-format ignores nothing that comes on stdin.
func (f *formatter) listIgnored(ctx context.Context, sources []source) (map[string]bool, error) {
	ignored := map[string]bool{}
	var candidates []string
	for _, s := range sources {
		abs := f.opts.FS.Abs(s.path)
		switch list := nearest(filepath.Dir(abs), formatIgnoreName); {
		case list == "":
		case f.program.AtLeast("19"):
			candidates = append(candidates, abs)
		default:
			// An older clang-format cannot be asked.
			patterns, err := hostfs.Read(list, limit.FileSize)
			if err != nil {
				return nil, fault.New(errcode.InvalidConfig, "%s cannot be read: %v", formatIgnoreName, hostfs.Cause(err))
			}
			ignored[abs] = ignores(string(patterns), filepath.Dir(list), abs)
		}
	}
	for some := range slices.Chunk(candidates, 100) { // a command line is finite
		listed, err := f.run(ctx, nil, append([]string{"--list-ignored"}, some...)...)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(listed)) {
			ignored[textpos.TrimEnding(line)] = true
		}
	}
	return ignored, nil
}

// ignores applies the patterns of a folder's .clang-format-ignore to a file. Unlike in
// git, a pattern must match the whole path, and one after "!" covers all that it does not match.
func ignores(patterns, dir, file string) bool {
	rel, _ := filepath.Rel(dir, file)
	for line := range strings.Lines(strings.TrimPrefix(patterns, textpos.BOM)) {
		pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
		if pattern = strings.TrimSpace(pattern); pattern == "" || pattern[0] == '#' && !negated {
			continue
		}
		path := rel
		if pattern[0] == '/' {
			path = file
		}
		// Braces are plain characters here.
		pattern = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
		if matches, _ := doublestar.Match(pattern, filepath.ToSlash(path)); matches != negated {
			return true
		}
	}
	return false
}
