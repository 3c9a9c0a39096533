package freshness

import (
	"context"
	"path"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Redater follows the edits in one workspace, for all of its build trees. It is safe for concurrent use.
type Redater struct {
	redater *workfs.Redater
}

// NewTracker reads nothing yet. isProjectFile recognises the base names of the files that describe a build.
func NewTracker(fs *workfs.FS, isProjectFile func(name string) bool) *Redater {
	return &Redater{fs.Redater(func(name string) bool { return IsCompilerInput(name) || isProjectFile(name) })}
}

// Close stops watching the workspace.
func (t *Redater) Close() { t.redater.Close() }

// RevealEdits makes a tree's build tool see every edit since the tree's last
// build. The warning names the files for which that could not be done.
func (t *Redater) RevealEdits(ctx context.Context, last Stamps) (warning string, err error) {
	started := last.timeOf(startStamp)
	if started.IsZero() {
		return "", nil
	}
	refused, err := t.redater.Redate(ctx, started, last.timeOf(endStamp))
	if len(refused) > 0 {
		warning = "changed, but too old for the build tool to notice: " + bound.Few(refused) + "; build the target clean"
	}
	return warning, err
}

// Stamps are two empty files in a tree. Their times are those of the server's
// last build there, by the file system's clock.
type Stamps struct {
	// Tree is absolute, and Folder starts there.
	Tree, Folder string
}

const (
	startStamp = "build-started"
	endStamp   = "build-ended"
)

// MarkStart notes that a build starts now.
func (s Stamps) MarkStart() { s.mark(startStamp) }

// MarkEnd notes that a build has ended.
func (s Stamps) MarkEnd() { s.mark(endStamp) }

// mark reports no error, since a tree that cannot be written fails its build anyway.
func (s Stamps) mark(name string) { _ = treefile.Store(s.Tree, path.Join(s.Folder, name), nil) }

func (s Stamps) timeOf(name string) time.Time {
	return treefile.ModTime(filepath.Join(s.Tree, s.Folder, name))
}
