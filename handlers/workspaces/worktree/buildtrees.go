package worktree

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// buildTrees tells a checkout's build trees from its work, whatever git ignores.
type buildTrees struct {
	top   string
	known map[string]bool
}

// buildTreesIn takes the committed files. A folder that has any, other than one
// such as .gitkeep, is no build tree, whatever has been built in it.
func buildTreesIn(top string, committed []string) buildTrees {
	b := buildTrees{top, map[string]bool{".": false}}
	for _, name := range committed {
		for dir := path.Dir(name); dir != "." && !strings.HasPrefix(path.Base(name), ".git"); dir = path.Dir(dir) {
			b.known[dir] = false
		}
	}
	return b
}

// is also knows a tree whose first configure never got as far as the cache.
func (b buildTrees) is(dir string) bool {
	answer, known := b.known[dir]
	if !known {
		abs := filepath.Join(b.top, dir)
		answer = buildtree.IsOutput(abs) || buildtree.IsBegun(abs)
		b.known[dir] = answer
	}
	return answer
}

// added reports whether an edit is a new file in a build tree, or a new link that is one.
func (b buildTrees) added(e statusLine) bool {
	isNew := e.untracked() || e.staged == 'A' || e.onDisk == 'A'
	for dir := path.Clean(e.path); isNew && dir != "."; dir = path.Dir(dir) {
		if b.is(dir) {
			return true
		}
	}
	return false
}

// marksTree reports whether a file, or a folder that it is in, is one by which a build tree is known.
func marksTree(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), buildtree.IsMarker)
}

func (c checkout) filesOf(ctx context.Context, commit string) ([]string, error) {
	return c.fields(ctx, gitcmd.Command{Args: []string{"ls-tree", "-r", "-z", "--name-only", commit}})
}

// uncommitted parts what differs from HEAD into work and the output of builds.
func (c checkout) uncommitted(ctx context.Context, head, untracked string) (work, built []statusLine, err error) {
	edits, err := c.status(ctx, untracked)
	if err != nil || len(edits) == 0 {
		return nil, nil, err
	}
	committed, err := c.filesOf(ctx, head)
	trees := buildTreesIn(c.dir, committed)
	return slices.DeleteFunc(edits, func(e statusLine) bool {
		if !trees.added(e) {
			return false
		}
		built = append(built, e)
		return true
	}), built, err
}
