// Package revision builds and tests the project as it was at a commit.
//
// A [Checkout] is a private folder with the files of a commit, which is reused and updated file by
// file. It has a [build.Workspace] of its own, so the ordinary workflows run in it, and the paths
// in their answers are the workspace's. The repository and the user's tree are only read.
//
// An ignored configure script is generated anew, not copied. Where a file that needs a filter, or a submodule's
// commit, is missing, a failure counts only if the test has passed without it at another commit.
package revision

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/owntree"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// folderFormat changes with the layout of a checkout's folder or of its manifest.
const folderFormat = "1"

// Sources say what a checkout is to hold. Their paths start at the workspace, and may lead above it.
type Sources struct {
	// Commit is a whole hash, as from [gitcmd.Git.Commit].
	Commit string
	// Working names the files to take as they are on disk. One that is not there is left out.
	Working []string
	// Texts holds files to write as given.
	Texts map[string][]byte
	// IgnoredCodeBefore, unless it is zero, leaves out the ignored C and C++ files that were written
	// at or after it, since those may have been generated from later sources.
	IgnoredCodeBefore time.Time
}

// A Checkout is one call's exclusive use of a private copy of the repository's files.
type Checkout struct {
	// Builds opens trees for the copy, each set up like the user's. A variant may add flags.
	Builds *build.Workspace
	// Lacking names what the last Update could not provide, such as a submodule's commit that was never fetched.
	Lacking []string
	// Release must be called once.
	Release func()

	user *build.Workspace
	// top is the repository's working tree, and prefix leads from it to the workspace.
	top, prefix string
	// dir is the checkout's folder. It holds the manifest, and files, which is the copy of top.
	dir, files string
	// exposed means that tools could read the copy, so that it must not hold what they are denied.
	exposed bool
}

// Take waits until no one else uses the checkout of a name, such as "bisect". Each name has a
// folder of its own, so a caller that needs two commits or two sets of flags takes two names.
// The checkout holds what it held before until Update is called.
func Take(ctx context.Context, builds *build.Workspace, name string) (*Checkout, error) {
	repo, err := builds.Git.Repository(ctx)
	if err != nil {
		return nil, err
	}
	c := &Checkout{user: builds, prefix: repo.Prefix}
	c.top = filepath.Join(builds.FS.Root(), strings.Repeat("../", strings.Count(repo.Prefix, "/")))
	c.dir = workfs.Target(filepath.Join(builds.CopiesDir, "revisions", name))
	// Some projects spell the name of their own folder.
	c.files = filepath.Join(c.dir, "files", filepath.Base(c.top))
	c.exposed = builds.FS.MayRead(cmp.Or(builds.FS.RelOfAlias(c.files), filepath.ToSlash(c.files)))
	if c.Release, err = builds.OwnTrees().Take(ctx, c.dir); err != nil {
		return nil, err
	}
	if err := c.open(ctx); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

func (c *Checkout) open(ctx context.Context) error {
	// A system that has no second tree is refused before anything is copied.
	if _, err := c.user.Open(ctx, build.Selection{Variant: &build.Variant{Purpose: "revision"}}); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.dir), 0o700); err != nil {
		return err
	}
	if err := owntree.Use(c.dir, folderFormat+" "+c.top, true); err != nil {
		return err
	}
	return c.openBuilds()
}

// openBuilds makes a build layer that remembers nothing of the copy's earlier files.
func (c *Checkout) openBuilds() error {
	root := filepath.Join(c.files, c.prefix)
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	files, err := c.user.FS.OpenCopy(root)
	if err != nil {
		return err
	}
	host := *c.user.Host
	host.FS, host.Git, host.ChoiceFile, host.BuildDir = files, gitcmd.New(root, host.Runner, host.Tools), "", ""
	c.Builds = c.user.At(build.Elsewhere{Host: &host, From: c.top, To: c.files})
	return nil
}

// Debugger returns one that takes the copy for the workspace, or nil if d cannot.
func (c *Checkout) Debugger(d testrun.Debugger) testrun.Debugger {
	return testrun.DebuggerIn(d, c.Builds.FS)
}

// NotesFile returns the path of a file in which the holder may keep something for the next one.
func (c *Checkout) NotesFile() string { return filepath.Join(c.dir, "notes.json") }

// gitAt runs git in a folder of the user's, given from the top of the repository.
func (c *Checkout) gitAt(folder string) *gitcmd.Git {
	if folder == c.prefix {
		return c.user.Git
	}
	return gitcmd.New(filepath.Join(c.top, folder), c.user.Runner, c.user.Tools)
}
