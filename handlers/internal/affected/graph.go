package affected

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/impact"
)

// impactGraph joins a tree's tests to its targets, and to the changed files that they name.
func (s *search) impactGraph(targets []build.Target, tests []*build.Test, changed []string) *impact.Graph {
	programs, bases := map[string]bool{}, map[string]bool{}
	for _, file := range changed {
		bases[filepath.Base(file)] = true
	}
	nodes := make([]impact.Target, len(targets))
	for i, target := range targets {
		nodes[i] = impact.Target{
			Name: target.Name, Artifacts: target.Artifacts, Dependencies: target.Dependencies,
			Definitions: target.Definitions,
			Module:      target.Kind == build.Module, Shared: target.Kind == build.SharedLibrary,
		}
		for _, file := range target.Artifacts {
			programs[file], bases[filepath.Base(file)] = true, true
		}
	}
	scripts := map[string]string{}
	entries := make([]impact.Test, len(tests))
	for i, test := range tests {
		entries[i] = impact.Test{
			Name: test.Name, Dir: test.Dir, Command: test.Command, Environment: test.Environment,
			Requires: test.Requires, Serves: slices.Concat(test.SetsUp, test.CleansUp), After: test.After,
			Needs: slices.Concat(test.Needs, s.evidence.needs[i]),
		}
		if len(test.Command) == 0 || programs[filepath.Clean(test.Command[0])] {
			continue
		}
		for _, file := range test.Command {
			if !filepath.IsAbs(file) {
				file = filepath.Join(test.Dir, file)
			}
			if _, read := scripts[file]; !read && !programs[file] {
				scripts[file] = s.namesInScript(file, bases)
			}
			entries[i].Script += scripts[file]
		}
	}
	return impact.New(nodes, entries, treefile.RealPaths())
}

// namesInScript returns those of the base names that a file holds, if it is a
// small text file of the workspace. Thousands of tests may share one script.
func (s *search) namesInScript(file string, bases map[string]bool) string {
	if info, err := os.Stat(file); err != nil || info.Size() > limit.TestScript {
		return ""
	}
	if _, inside := s.lease.FS.Rel(treefile.RealPath(file)); !inside {
		return ""
	}
	data, err := treefile.Read(file)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return ""
	}
	var names strings.Builder
	for path := range impact.Paths(string(data)) {
		if base := filepath.Base(path); bases[base] {
			names.WriteString(base + "\n")
		}
	}
	return names.String()
}
