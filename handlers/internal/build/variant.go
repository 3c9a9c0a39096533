package build

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build/owntree"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Variant says how a tree of the server's own differs from the user's, whose settings it copies.
// It may differ in nothing but its folder.
type Variant struct {
	// Purpose is a word such as "coverage". Name, which may be empty, tells the variants of one purpose apart.
	Purpose, Name           string
	CompileFlags, LinkFlags []string
	// Options are the project's settings in which it differs too.
	Options map[string]string
	// Timed asks a [Timer] to note when each step runs, if its build tool does not.
	Timed bool
	// BaseNamed means that the call named the base tree, so that it must have settings to copy.
	BaseNamed bool
	// Elsewhere has the tree's sources and its folder, unless it is nil. [Workspace.At] sets it.
	Elsewhere *Elsewhere
}

// Dir returns the variant's folder, given that of its base. Both start at the workspace.
// It lies beside the base, so that tests find their data by the same relative paths.
func (v Variant) Dir(base string) string {
	flat := strings.TrimLeft(strings.ReplaceAll(base, "/", "-"), ".-")
	if v.Purpose == "sanitizers" {
		return path.Join(buildtree.SanitizersDir, strings.TrimLeft(flat+"-"+v.Name, "-"))
	}
	parent, name := ".", flat
	if filepath.IsLocal(base) && base != "." {
		parent, name = path.Split(base)
	}
	words := slices.DeleteFunc([]string{".forgemcp", v.Purpose, v.Name, name}, func(w string) bool { return w == "" })
	return path.Join(parent, strings.Join(words, "-"))
}

// UseOwnFolder is [owntree.Use] for a variant's folder, with a coded error.
func UseOwnFolder(f Folders, settings string, adopt bool) error {
	err := owntree.Use(f.Dir, settings, adopt)
	if errors.Is(err, owntree.ErrForeign) {
		return fault.New(errcode.BuildTreeConflict, "%s %v", f.RelDir, err).
			WithHint("nothing was changed; move that folder away")
	}
	return err
}

// OwnTrees returns the ledger of the folders in which the server builds for its own ends.
func (w *Workspace) OwnTrees() *owntree.Ledger { return &w.own }

// openVariant is Open for a selection with a variant.
func (w *Workspace) openVariant(ctx context.Context, sel Selection) (Tree, error) {
	variant := *sel.Variant
	variant.BaseNamed, sel.Variant = sel.BinaryDir != "", nil
	base, err := w.Open(ctx, sel)
	if err != nil {
		return nil, err
	}
	varier, ok := base.(Varier)
	if !ok {
		return nil, Unsupported(base, "build in a tree of its own").
			WithHint("that takes CMake, Meson or Make; project__build and project__test use the ordinary tree")
	}
	return varier.Variant(variant)
}

// checkOutputsInside refuses to build a prepared variant that would write over the user's files.
func (l *Lease) checkOutputsInside() error {
	tree := l.Tree.Info()
	if !tree.Variant || tree.DescribedByBuild || l.workspace.sources != nil && l.workingCopy() == nil {
		return nil
	}
	targets, err := l.Tree.Targets()
	for _, target := range targets {
		outside := func(file string) bool { return !l.Owns(file) }
		if len(target.Compiled) > 0 && slices.ContainsFunc(target.Artifacts, outside) {
			return fault.New(errcode.Unsupported,
				"the target %s is written outside its build tree, so a second tree would replace it", target.Name).
				WithHint("%s", cmp.Or(tree.System.OutputsOutside, "have the project write its outputs in the build folder"))
		}
	}
	return err
}
