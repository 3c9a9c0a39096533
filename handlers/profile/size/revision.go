package size

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/revision"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// measureAt builds the same target from a commit's sources, in a tree that is set up like the current one.
func measureAt(
	ctx context.Context, builds *build.Workspace, commit string, now *subject,
) (_ *binsize.Binary, warnings []string, err error) {
	if now.target == "" {
		return nil, nil, fault.New(errcode.InvalidArguments,
			"no target of the current tree is known to make %s, so it cannot be built at a revision",
			builds.Display(now.path)).
			WithHint("name its target, or leave since out")
	}
	checkout, err := revision.Take(ctx, builds, "size")
	if err != nil {
		return nil, nil, err
	}
	defer checkout.Release()
	if err := checkout.Update(ctx, revision.Sources{Commit: commit}); err != nil {
		return nil, nil, err
	}
	if len(checkout.Lacking) > 0 {
		warnings = append(warnings, "the revision was built without "+bound.Few(checkout.Lacking))
	}
	// Otherwise __FILE__, as in every assert, would be longer in the copy and seem to be a change.
	root := binsize.Move{From: checkout.Builds.FS.Root(), To: builds.FS.Root()}
	variant := &build.Variant{Purpose: "revision"}
	if now.mapsPrefixes && plainPath.Get().MatchString(root.From+root.To) && now.Spells(root.To+"/") {
		variant.CompileFlags = []string{"-fmacro-prefix-map=" + root.From + "=" + root.To}
	}
	lease, err := checkout.Builds.Take(ctx, build.Selection{Purpose: build.ForBuilding, Variant: variant})
	if err != nil {
		return nil, nil, err
	}
	defer lease.Release()
	_, files, err := buildTarget(ctx, lease, now.target, "")
	if coded, ok := errors.AsType[*fault.Error](err); ok && slices.Contains(
		[]errcode.Code{errcode.CompileFailed, errcode.InvalidArguments}, coded.Code) {
		return nil, nil, fault.New(coded.Code, "at %.12s: %s", commit, coded.Message).
			WithHint("give a revision at which the target builds, or leave since out")
	} else if err != nil {
		return nil, nil, err
	}
	before, err := read(checkout.Builds, files)
	if err != nil {
		return nil, nil, err
	}
	return before, warnings, before.Relocate(binsize.Move{From: lease.Tree.Info().Dir, To: now.project.Dir}, root)
}

// plainPath matches what every build system passes on in a flag as it is.
var plainPath = lazy.Regexp(`^[\w/.+-]+$`)

// mapsPrefixes reports whether a tree's compiler is known to have -fmacro-prefix-map.
func mapsPrefixes(tree build.Tree) bool {
	varier, ok := tree.(build.Varier)
	if !ok {
		return false
	}
	compiler := varier.Compiler()
	major, _, _ := strings.Cut(compiler.Version, ".")
	version, _ := strconv.Atoi(major)
	return compiler.Family == "GNU" && version >= 8 || compiler.Family == "Clang" && version >= 10
}
