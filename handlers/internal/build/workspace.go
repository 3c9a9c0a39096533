package build

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/owntree"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
)

// A Workspace holds one workspace's build systems, its current tree, and the
// locks on its trees. It is safe for concurrent use.
type Workspace struct {
	*Host
	systems []System
	locks   job.Turns // keyed by the tree's folder
	own     owntree.Ledger
	records *freshness.Tracker

	// origin and sources are set in a workspace that At has made.
	origin  *Workspace
	sources *Elsewhere

	// restored reads the choice of an earlier server, before current is first used.
	restored sync.Once

	mu sync.Mutex
	// current is the tree that was last configured or built, and zero before that.
	current Selection
	// resets counts the calls of ResetCurrent.
	resets   int
	outcomes map[outcomeKey]outcome
}

// NewWorkspace reads and starts nothing. Of two systems with equal claims, the
// earlier one is used. lockDir is where servers keep their locks on build trees.
func NewWorkspace(host *Host, lockDir string, systems ...System) *Workspace {
	w := &Workspace{
		Host: host, systems: systems, locks: job.Turns{LockDir: lockDir}, outcomes: map[outcomeKey]outcome{},
		records: &freshness.Tracker{},
	}
	w.own = owntree.Ledger{Locks: &w.locks, MaxBytes: limit.OwnTreesSize, MaxTrees: limit.OwnTrees}
	if lockDir != "" {
		w.own.Dir = filepath.Join(lockDir, "own")
	}
	return w
}

// IsProjectFile reports whether files of this base name describe a build to any of the systems.
func (w *Workspace) IsProjectFile(name string) bool {
	return slices.ContainsFunc(w.systems, func(s System) bool { return s.IsProjectFile(name) })
}

// Open returns the tree of a call. It writes nothing and runs none of the project's code.
func (w *Workspace) Open(ctx context.Context, sel Selection) (Tree, error) {
	if w.origin != nil {
		return w.openElsewhere(ctx, sel)
	}
	if sel.Variant != nil {
		return w.openVariant(ctx, sel)
	}
	system, err := w.choose(sel)
	if err != nil {
		return nil, err
	}
	return system.Open(ctx, sel, w.Current(system))
}

// choose returns the system that a selection names, else the current tree's if
// the call names no tree, else the one with the strongest claim.
func (w *Workspace) choose(sel Selection) (System, error) {
	current := w.currentTree()
	name := sel.System
	if name == "" && sel.SourceDir+sel.BinaryDir+sel.Preset+sel.Kit == "" {
		name = current.System
	}
	if system := w.System(name); system != nil {
		return system, nil
	}
	folders, err := w.Folders(sel)
	if err != nil {
		return nil, err
	}
	best, strongest := w.System(current.System), NoClaim
	for _, system := range w.systems {
		claim := system.Claim(sel, folders)
		if claim > strongest || claim == strongest && system.About().Name == current.System {
			best, strongest = system, claim
		}
	}
	if best == nil {
		return nil, noSystem(folders.Source)
	}
	return best, nil
}

// System returns the driver of a name, or nil.
func (w *Workspace) System(name string) System {
	for _, system := range w.systems {
		if system.About().Name == name {
			return system
		}
	}
	return nil
}

// locate is Open for a caller that may start no program. A folder that no
// system claims is shown to the first one, which says what it makes of it.
func (w *Workspace) locate(sel Selection) (Tree, error) {
	system, err := w.choose(sel)
	if isNoSystem(err) {
		system = w.systems[0]
	} else if err != nil {
		return nil, err
	}
	return system.Locate(sel, w.Current(system))
}

// Database returns the current tree's compilation database, and starts no program. It
// offers one that a failed configure left behind, since code can still be read with it.
// Without one, a project gives not_configured and any other folder the zero value.
func (w *Workspace) Database() (Database, error) {
	tree, err := w.locate(Selection{})
	if err != nil {
		return Database{}, err
	}
	return tree.Database()
}

// PrepareDatabase configures the current tree if it needs that, and returns its compilation
// database, or the zero value if it has none. It may run the project's code.
func (w *Workspace) PrepareDatabase(ctx context.Context) (Database, error) {
	tree, err := w.Open(ctx, Selection{})
	if isNoSystem(err) {
		return Database{}, nil
	} else if err != nil {
		return Database{}, err
	}
	if database, _ := tree.Database(); database.Foreign {
		return database, nil
	}
	lease, err := w.Lock(ctx, tree)
	if err != nil {
		return Database{}, err
	}
	defer lease.Release()
	failure := lease.EnsureDescribed(ctx)
	database, err := tree.Database()
	// A build that fails has still shown its commands, and the code can be read with them.
	shown := tree.Info().DescribedByBuild && database.Dir != "" && fault.Is(failure, errcode.CompileFailed)
	if failure != nil && !shown {
		return Database{}, failure
	}
	if database.LeftOver || fault.Is(err, errcode.NotConfigured) {
		return Database{}, nil
	}
	return database, err
}
