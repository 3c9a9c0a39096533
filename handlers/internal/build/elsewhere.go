package build

import (
	"context"
	"path/filepath"
	"regexp"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Elsewhere is another copy of the project's sources, such as those of a revision.
type Elsewhere struct {
	// Host has the copy of the workspace as its own, so paths in its answers are the workspace's.
	Host *Host
	// From is the absolute folder that was copied, which holds the workspace, and To is its copy.
	From, To string
}

// Move changes the absolute paths in a setting to lead into the copy. A path to something that only
// the original has, such as an installed dependency, stays. A nil Elsewhere changes nothing.
func (e *Elsewhere) Move(setting string) string {
	if e == nil {
		return setting
	}
	from, to := filepath.ToSlash(e.From), filepath.ToSlash(e.To)
	paths := regexp.MustCompile(regexp.QuoteMeta(from) + `[^\s;:,="']*`)
	return paths.ReplaceAllStringFunc(setting, func(path string) string {
		rest := path[len(from):]
		if rest != "" && rest[0] != '/' || hostfs.Exists(path) && !hostfs.Exists(to+rest) {
			return path
		}
		return to + rest
	})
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
