package testrun

import (
	"context"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/testrun/usage"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// builtTargets is what a runner has brought up to date.
type builtTargets struct {
	// names holds targets and their dependencies. all means that the default build has passed.
	names map[string]bool
	all   bool
	// partly means that the tests are meant to be fresh, although only some targets were built for them.
	partly bool
	// broken is the failure of a target that may write files which the tests use.
	broken error
	// listChanged means that a program that lists its own tests has been built.
	listChanged bool
	// keepsEvidence has a run record what the tests open, even without a full build.
	keepsEvidence bool

	parts     map[string]build.Part
	described bool
	index     *nameIndex
}

// without returns the targets that are yet to be built, sorted and once each.
func (b *builtTargets) without(targets []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(targets)))
	return slices.DeleteFunc(sorted, func(name string) bool { return b.names[name] })
}

func (b *builtTargets) takeListChanged() (changed bool) {
	changed, b.listChanged = b.listChanged, false
	return changed
}

// parts describes a configured tree's targets. It is nil if only the whole default build is safe.
func (r *Runner) parts() map[string]build.Part {
	if divider, ok := r.lease.Tree.(build.Divider); ok && !r.built.described {
		r.built.parts, _ = divider.Parts() // A full build reports what is wrong with the tree.
		r.built.described, r.built.index = true, nil
		removeStandIns(r.built.parts)
	}
	return r.built.parts
}

// Build brings targets, or with none the default ones, up to date. A failure is compile_failed.
func (r *Runner) Build(ctx context.Context, targets ...string) error {
	b := &r.built
	if len(targets) == 0 && b.all {
		return nil
	}
	targets = slices.Compact(slices.Sorted(slices.Values(targets)))
	for _, name := range targets {
		b.listChanged = b.listChanged || b.parts[name].ListsTests && !b.names[name]
	}
	if err := r.lease.EnsureBuilt(ctx, targets...); err != nil {
		return err
	}
	if len(targets) == 0 {
		b.all, b.broken = true, nil
		b.described = false // The build may have configured the tree again.
		for name, part := range r.parts() {
			if part.Default {
				targets = append(targets, name)
			}
		}
	}
	if b.names == nil {
		b.names = map[string]bool{}
	}
	for _, name := range targets {
		b.names[name] = true
		for _, dependency := range r.parts()[name].Dependencies {
			b.names[dependency] = true
		}
	}
	return nil
}

// buildIfPossible builds targets that may turn out not to matter. If one fails, none counts as built.
func (r *Runner) buildIfPossible(ctx context.Context, targets []string) error {
	if targets = r.built.without(targets); len(targets) == 0 {
		return nil
	}
	if err := r.Build(ctx, targets...); !fault.Is(err, errcode.CompileFailed) {
		return err
	}
	return nil
}

// BuildFor builds the targets that some tests need, and readies the runner to run them without a full build.
// It also builds the helpers that they used before, and the targets whose use no run would show.
func (r *Runner) BuildFor(ctx context.Context, tests []*build.Test, needed []string) error {
	b, tree := &r.built, r.lease.Tree.Info()
	if r.parts() == nil {
		return r.buildUndivided(ctx, needed)
	}
	var unseen, helpers []string
	for name, part := range r.parts() {
		if !b.partly && part.Default && (part.Writes || isMissing(part) && !canStandIn(part, tree)) {
			unseen = append(unseen, name)
		}
	}
	remembered := usage.LoadHelpers(tree)
	for _, test := range tests {
		helpers = append(helpers, remembered[test.Name]...)
	}
	helpers = slices.DeleteFunc(helpers, func(name string) bool { return b.partly || r.parts()[name].Name == "" })
	b.partly, needed, unseen = true, b.without(needed), b.without(unseen)
	everything := b.without(slices.Concat(needed, unseen, helpers))
	if len(everything) == 0 {
		return nil
	}
	err := r.Build(ctx, everything...)
	if !fault.Is(err, errcode.CompileFailed) || len(everything) == len(needed) {
		return err
	}
	// Only a failure of the needed targets is sure to matter.
	if len(needed) > 0 {
		if err := r.Build(ctx, needed...); err != nil {
			return err
		}
	}
	if unseen = b.without(unseen); len(unseen) > 0 {
		if b.broken = r.Build(ctx, unseen...); !fault.Is(b.broken, errcode.CompileFailed) {
			return b.broken
		}
		r.warnOfBrokenTarget()
	}
	return nil
}

func (r *Runner) warnOfBrokenTarget() {
	r.lease.Warn("a target that the tests are not known to need does not build; " +
		r.lease.Tree.Info().System.BuildTool + " gives its errors")
}

// HasBrokenTargets reports whether BuildFor failed to build a target that may write files which tests use.
func (r *Runner) HasBrokenTargets() bool { return r.built.broken != nil }

func (r *Runner) buildUndivided(ctx context.Context, needed []string) error {
	if err := r.Build(ctx); err != nil {
		return err
	}
	if needed = r.built.without(needed); len(needed) == 0 {
		return nil
	}
	return r.Build(ctx, needed...)
}

// isMissing reports whether a target lacks a file that a test might open.
func isMissing(part build.Part) bool {
	return hasUsableFile(part) && !treefile.Exists(part.Artifacts[0])
}

// canStandIn reports whether a file in the place of a target's own would show every attempt to use that.
func canStandIn(part build.Part, tree build.Info) bool {
	return !part.Aliased && workfs.Holds(tree.Dir, part.Artifacts[0])
}
