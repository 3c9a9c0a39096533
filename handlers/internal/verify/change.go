package verify

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A change is how the files on disk differ from a commit. Its paths start at the workspace.
type change struct {
	// since is the call's revision, or empty for HEAD.
	since string
	// touched holds every file that may differ, also deleted ones and those above the workspace.
	touched map[string]gitcmd.Touch
	// lines holds the new and edited lines of the user's files. Those of an untracked file are all new.
	lines map[string]gitcmd.Lines
	// digests holds the hash that each file of code in lines had at the start.
	digests map[string]string
}

func readChange(ctx context.Context, host *build.Host, since string) (*change, error) {
	touched, err := host.Git.Touched(ctx, since)
	if err != nil {
		return nil, err
	}
	lines, err := host.Git.ChangedSince(ctx, since)
	if err != nil {
		return nil, err
	}
	if err := addSubmodules(ctx, host, touched, lines); err != nil {
		return nil, err
	}
	// Git lists the files of a build tree unless it is told to ignore them.
	maps.DeleteFunc(touched, func(name string, touch gitcmd.Touch) bool {
		return touch == gitcmd.Added && !strings.HasPrefix(name, "../") && !host.FS.IsOwn(name)
	})
	maps.DeleteFunc(lines, func(name string, _ gitcmd.Lines) bool { return !host.FS.IsOwn(name) })
	c := &change{since: since, touched: touched, lines: lines, digests: map[string]string{}}
	for name := range lines {
		if cxxfile.IsCode(name) {
			c.digests[name] = digest(host, name)
		}
	}
	return c, nil
}

// addSubmodules adds the uncommitted lines of the submodules that have touched code.
func addSubmodules(
	ctx context.Context, host *build.Host, touched map[string]gitcmd.Touch, lines map[string]gitcmd.Lines,
) error {
	submodules := map[string]bool{}
	for name := range touched {
		if _, known := lines[name]; known || !cxxfile.IsCode(name) || strings.HasPrefix(name, "../") {
			continue
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if hostfs.HasEntry(host.FS.Abs(path.Join(dir, ".git"))) {
				submodules[dir] = true
				break
			}
		}
	}
	for dir := range submodules {
		inner, err := gitcmd.New(host.FS.Abs(dir), host.Runner, host.Tools).Changed(ctx)
		if err != nil {
			return err
		}
		for name, changed := range inner {
			lines[path.Join(dir, name)] = changed
		}
	}
	return nil
}

// digest is empty for a file that cannot be read.
func digest(host *build.Host, name string) string {
	file, err := host.FS.Read(name)
	if err != nil {
		return ""
	}
	return file.SHA256
}

// has reports whether a place is on a changed line.
func (c *change) has(at wire.Location) bool {
	return !at.External && at.Line > 0 && c.lines[at.Path].Has(at.Line)
}

// code returns the C and C++ files that have new or edited lines, in order.
func (c *change) code() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.digests)), func(name string) bool {
		return !c.lines[name].Whole && len(c.lines[name].Spans) == 0
	})
}

// editedSince returns the files of code that have been edited since the change
// was read. A new untracked file does not count, as a build or a test may have written it.
func (c *change) editedSince(ctx context.Context, host *build.Host) (edited []string, err error) {
	now, err := host.Git.ChangedSince(ctx, c.since)
	for name, lines := range now {
		if _, known := c.digests[name]; !known && !lines.Whole && cxxfile.IsCode(name) && host.FS.IsOwn(name) {
			edited = append(edited, name)
		}
	}
	for name, before := range c.digests {
		if digest(host, name) != before {
			edited = append(edited, name)
		}
	}
	slices.Sort(edited)
	return edited, err
}
