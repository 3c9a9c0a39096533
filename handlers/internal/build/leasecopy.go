package build

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/build/workcopy"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// This file holds what a lease does for a tree in a copy of the checkout.

// workingCopy returns nil unless the lease is from a workspace that Isolate has made.
func (l *Lease) workingCopy() *workcopy.Copy {
	if l.workspace.sources == nil {
		return nil
	}
	return l.workspace.sources.copied
}

// Owns reports whether a file that the lease's tree writes is its own, and not the user's too.
func (l *Lease) Owns(file string) bool {
	sources := l.workspace.sources
	return workfs.Holds(l.Tree.Info().Dir, file) || sources != nil && workfs.Holds(sources.To, treefile.RealPath(file))
}

// BeforeTests must be called before tests run. In a copy, it refuses those that would run among the user's files.
func (l *Lease) BeforeTests(tests []*Test) error {
	copied := l.workingCopy()
	if copied == nil {
		return nil
	}
	realPath := treefile.RealPaths()
	for _, test := range tests {
		dir := realPath(test.Dir)
		if !test.Disabled && workfs.Holds(copied.Checkout, dir) && !workfs.Holds(copied.Dir, filepath.Clean(test.Dir)) {
			return fault.New(errcode.Unsupported,
				"the test %s would run in your own folder %q, and not in a copy", test.Name, l.nameInCheckout(dir)).
				WithHint("base its working folder on the project's source or build folder; project__test runs it as it is")
		}
	}
	return copied.KeepBuilt()
}

// AfterTests warns where a copy may not have kept the tests from the user's files.
func (l *Lease) AfterTests() {
	copied := l.workingCopy()
	if copied == nil {
		return
	}
	if shared := copied.Shared(); len(shared) > 0 {
		l.Warn("too many files to copy, so what tests write there is in your checkout: " + l.namesInCheckout(shared))
	}
	if changed := copied.Changed(); len(changed) > 0 {
		l.Warn("changed in your checkout meanwhile, by an edit or by a test that reaches past its copy: " +
			l.namesInCheckout(changed))
	}
}

// noteLeftOut explains a failed build that names one of the user's build trees, which a copy lacks.
func (l *Lease) noteLeftOut(r *Result) {
	copied := l.workingCopy()
	if copied == nil || r == nil || r.Passed {
		return
	}
	for _, dir := range copied.LeftOut() {
		name := l.nameInCheckout(dir)
		names := func(d wire.Diagnostic) bool { return strings.Contains(d.Message+d.Text, name+"/") }
		if slices.ContainsFunc(r.Diagnostics, names) {
			r.Notes = append(r.Notes, "this was built in a copy of the workspace, which lacks the build tree "+name)
		}
	}
}

func (l *Lease) nameInCheckout(file string) string {
	name, _ := filepath.Rel(l.workspace.origin.FS.Root(), file) // Both are absolute.
	return filepath.ToSlash(name)
}

func (l *Lease) namesInCheckout(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = l.nameInCheckout(file)
	}
	return bound.Few(names)
}
