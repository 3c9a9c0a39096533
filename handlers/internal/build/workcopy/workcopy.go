// Package workcopy keeps a private copy of the user's checkout, so that what a build or a test
// writes among the sources never reaches the user's files.
//
// The copy lies outside the workspace, where no build of the user's can find it. Each update makes it
// equal to the checkout again, except for what its own build has written: a build does not run again for
// a header that it once generated among the sources. What tests have written is undone. Builds are
// told from tests by [Copy.KeepBuilt], which comes between them.
//
// The server may be killed at any time, since an update goes by what it finds on disk.
//
// A link into the checkout, and an absolute path to it in a cache entry, an option or a preset, lead into the copy
// instead. Of the project's build trees only the tracked files are copied. If the build wrote over a source and a
// build script then changes, or the user changes an ignored file that the build wrote, the copy starts anew.
package workcopy

import (
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/gitcopy"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// filesDir is the folder, in a copy's own, that holds the files.
const filesDir = "files"

// Options say what is copied, and where to. The paths are absolute.
type Options struct {
	Files *workfs.FS
	Git   *gitcmd.Git
	// Dir is the copy's own folder, whose lock the caller holds.
	Dir string
	// Source is the project's folder, and Base the user's build tree. Of the project's build trees, only
	// tracked files are copied.
	Source, Base string
	// Tree is the place in the workspace at whose twin the copy's own build tree is made.
	Tree string
	// DescribesBuild reports whether files of a base name are build scripts.
	DescribesBuild func(name string) bool
}

// A Copy is one call's use of a copy. It is not safe for concurrent use.
type Copy struct {
	Options
	// Checkout is the top of the repository that tracks the workspace, or else the workspace.
	Checkout string
	// above is the outermost folder that has a twin. Between it and Checkout, the
	// twins hold links, so that a path such as ../common leads where it does for the user.
	above string

	listing *listing
	record  record
	// building means that whatever has changed in the copy since its update is a build's work.
	building bool
}

// New writes nothing.
func New(opts Options) *Copy {
	root := opts.Files.Root()
	c := &Copy{Options: opts, Checkout: root}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if hostfs.HasEntry(filepath.Join(dir, gitcopy.Name)) {
			if dir == root || opts.Files.Tracks(".") {
				c.Checkout = dir
			}
			break
		}
	}
	c.above = c.Checkout
	for range limit.CopyLevels {
		c.above = filepath.Dir(c.above)
	}
	return c
}

// Twin returns the path in the copy for one in the checkout.
func (c *Copy) Twin(path string) string { return filepath.Join(c.Dir, c.nameOf(path)) }

// Outermost returns the folder that holds all which has a twin.
func (c *Copy) Outermost() string { return c.above }

// nameOf is Twin as a path from the copy's own folder.
func (c *Copy) nameOf(path string) string {
	rel, _ := filepath.Rel(c.above, path) // Both are absolute.
	return filepath.Join(filesDir, rel)
}

// LeftOut returns the project's build trees, which the copy lacks.
func (c *Copy) LeftOut() []string { return c.listing.leftOut }

// Shared returns the checkout's folders that have too many files to copy, so that the copy links to them.
func (c *Copy) Shared() []string { return c.listing.shared }

// Changed returns the checkout's files that were written, made or removed since the update.
func (c *Copy) Changed() (files []string) {
	before, now := c.listing.items, c.list().items
	for name, was := range before {
		if was.state != 0 && was.state != now[name].state {
			files = append(files, was.from)
		}
	}
	for name, is := range now {
		if is.state != 0 && before[name].state == 0 {
			files = append(files, is.from)
		}
	}
	slices.Sort(files)
	return files
}
