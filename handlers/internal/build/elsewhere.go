package build

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/workcopy"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Elsewhere is another copy of the project's sources, such as those of a revision.
type Elsewhere struct {
	// Host has the copy of the workspace as its own, so paths in its answers are the workspace's.
	Host *Host
	// From is the absolute folder that was copied, which holds the workspace, and To is its copy.
	From, To string

	// copied is set if the sources are the user's as they are now.
	copied *workcopy.Copy
}

// Current returns the folder of the workspace's copy and the workspace itself, if the sources are
// the user's as they are now. Otherwise, and for a nil Elsewhere, both are empty.
func (e *Elsewhere) Current() (twin, original string) {
	if e == nil || e.copied == nil {
		return "", ""
	}
	return e.Host.FS.Root(), e.copied.Files.Root()
}

// MoveAll is Move for each of some settings.
func (e *Elsewhere) MoveAll(settings []string) []string {
	moved := slices.Clone(settings)
	for i, setting := range moved {
		moved[i] = e.Move(setting)
	}
	return moved
}

// Move changes the absolute paths in a setting to lead into the copy. A path to something that only
// the original has, such as an installed dependency, stays. A nil Elsewhere changes nothing.
func (e *Elsewhere) Move(setting string) string {
	if e == nil {
		return setting
	}
	from, to := filepath.ToSlash(e.From), filepath.ToSlash(e.To)
	// The copy's own path may end in the original's.
	paths := regexp.MustCompile(`(?:` + regexp.QuoteMeta(to) + `|` + regexp.QuoteMeta(from) + `)[^\s;:,="']*`)
	var moved strings.Builder
	done := 0
	for _, at := range paths.FindAllStringIndex(setting, -1) {
		path := setting[at[0]:at[1]]
		rest, isOriginal := strings.CutPrefix(path, from)
		if !isOriginal || strings.HasPrefix(path, to) || rest != "" && rest[0] != '/' ||
			!workfs.StartsPath(setting[:at[0]], from) ||
			hostfs.Exists(path) && (!hostfs.Exists(to+rest) || e.isLeftOut(path)) {
			continue
		}
		moved.WriteString(setting[done:at[0]] + to + rest)
		done = at[1]
	}
	return moved.String() + setting[done:]
}

// isLeftOut reports whether a path is in a build tree of the user's, whose place in the copy another has taken.
func (e *Elsewhere) isLeftOut(path string) bool {
	return e.copied != nil &&
		slices.ContainsFunc(e.copied.LeftOut(), func(tree string) bool { return workfs.Holds(tree, filepath.Clean(path)) })
}

// At returns a workspace for other sources. Each of its trees is set up like the tree that the same
// selection means here, which is only read. The caller keeps others from using the sources meanwhile.
func (w *Workspace) At(sources Elsewhere) *Workspace {
	other := NewWorkspace(sources.Host, "", w.systems...)
	other.origin, other.sources = w, &sources
	return other
}

// openElsewhere is Open in a workspace that At has made.
func (w *Workspace) openElsewhere(ctx context.Context, sel Selection) (Tree, error) {
	variant := Variant{Purpose: "revision"}
	if sel.Variant != nil {
		variant = *sel.Variant
	}
	variant.Elsewhere, sel.Variant = w.sources, &variant
	return w.origin.Open(ctx, sel)
}
