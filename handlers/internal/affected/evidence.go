package affected

import (
	"context"
	"path"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
)

// evidence is what earlier runs, and the tests' programs, show of the files that tests use.
// Tests are given by their places in the whole list.
type evidence struct {
	// needs holds the targets whose files a test opened or names.
	needs map[int][]string
	// readers are the tests that opened a file which has changed since, and read holds those files.
	readers []int
	read    map[string]bool
	// unknown are the tests that can open files, and have not been seen to pass as they are now.
	unknown []int
}

// A comparison says how the files that a test opened stand now.
type comparison struct {
	targets, changed []string
	// rebuilt means that the test may now open others.
	rebuilt bool
}

// weigh looks at the disk as it is now, so its result lasts until the next build.
func (s *search) weigh(targets []build.Target, tests []*build.Test) evidence {
	e := evidence{needs: map[int][]string{}, read: map[string]bool{}}
	programs, owners := usage.NewPrograms(targets), map[string]string{}
	isBuilt := false
	for _, target := range targets {
		for _, file := range target.Artifacts {
			owners[file], isBuilt = target.Name, isBuilt || treefile.Exists(file)
		}
	}
	compared := map[*usage.Files]comparison{nil: {rebuilt: true}}
	for i, test := range tests {
		if test.Disabled || programs.Reach(test) == usage.SelfContained {
			continue
		}
		files := s.record.Of(test)
		c, ok := compared[files]
		if !ok {
			c = s.compare(*files, owners)
			compared[files] = c
		}
		if e.needs[i] = c.targets; len(s.changes.code) > 0 {
			e.needs[i] = slices.Concat(c.targets, s.tests.NamedBy(test))
		}
		for _, file := range c.changed {
			e.read[file] = true
		}
		// A tree is not built only to learn about files that git ignores.
		mayHaveChanged := len(s.changes.code) > 0 || s.hasIgnored && isBuilt
		if len(c.changed) > 0 {
			e.readers = append(e.readers, i)
		} else if (c.rebuilt || s.tests.HasBrokenTargets()) && mayHaveChanged {
			e.unknown = append(e.unknown, i)
		}
	}
	return e
}

func (s *search) compare(files usage.Files, owners map[string]string) (c comparison) {
	for file, stamp := range files {
		_, isChangedCode := s.changes.code[file]
		differs := !stamp.Matches(file)
		if target := owners[file]; target != "" {
			c.targets, c.rebuilt = append(c.targets, target), c.rebuilt || differs
		} else if differs || isChangedCode || slices.Contains(s.changes.docs, file) {
			c.changed = append(c.changed, file)
		}
	}
	return c
}

// findIgnored reports whether the workspace has files that git ignores, outside its build trees.
// Git cannot say whether they have changed.
func (s *search) findIgnored(ctx context.Context) (found bool) {
	trees := map[string]bool{}
	err := s.lease.Git.Ignored(ctx, s.lease.FS.Root(), func(name string) {
		found = found || !s.inBuildTree(path.Clean(name), trees)
	})
	return found || err != nil
}
