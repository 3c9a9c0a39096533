// Package build is the one layer between the tools and the build systems.
//
// A build system is a driver: a [System] that opens a [Tree]. A driver returns
// plain data, and its trees may have more abilities: [Tester], [Varier] and
// [Tracer]. The [Workspace] chooses the driver for a call, remembers the
// current tree, and hands out a [Lease], through which everything is built.
package build

import (
	"context"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/runtime/workfs"
)

// A System is the driver of one build system. It is safe for concurrent use.
// None of its methods writes anything or runs the project's code.
type System interface {
	About() About
	// Claim says how strongly the disk and the selection point at this system. It starts no program.
	Claim(Selection, Folders) Claim
	// IsProjectFile reports whether files of this base name describe a build, as CMakeLists.txt does.
	IsProjectFile(name string) bool
	// Locate returns the tree that a selection means, which need not exist yet. It starts no program.
	// current is the tree of calls that name none, or zero if that is not one of this system's.
	Locate(sel, current Selection) (Tree, error)
	// Open is Locate for a tree in which programs are to be run, so it may probe the compilers.
	Open(ctx context.Context, sel, current Selection) (Tree, error)
}

// About holds a system's names, and the advice that errors give to its users.
type About struct {
	// Name is for results, such as "cmake". Title is for sentences, such as "CMake".
	Name, Title string
	// DiagnosticKind is the kind of an error in configuring. The default is "build".
	DiagnosticKind string
	// BuildTool is the tool that gives a failed build's errors in full.
	BuildTool string
	// The rest are hints, and may be empty. These say how to list the targets and the tests.
	ListTargets, ListTests string
	// NoTests says what a project without tests lacks.
	NoTests string
	// FlagsLost says what may have kept a variant's flags from the compiler, and
	// OutputsOutside how to keep a variant's outputs in its own tree.
	FlagsLost, OutputsOutside string
	// VariantsCopy means that each of the system's variants makes its own copy of the sources.
	VariantsCopy bool
}

// A Claim is a reason for a system to serve a call. The strongest one wins.
type Claim int

const (
	NoClaim Claim = iota
	// HasProject means that the source folder has the system's project file.
	HasProject
	// HasTree means that the system has set up the build folder.
	HasTree
	// Named means that the call or the operator gave a setting which only this system has.
	Named
)

// A Selection is what a call says about its build tree. All of it is optional.
type Selection struct {
	// System is a driver's name, for a tool that serves only that one.
	System                                           string
	SourceDir, BinaryDir, Preset, Kit, Configuration string
	Purpose                                          Purpose
	// Variant, unless it is nil, asks for that twin of the tree which the rest means.
	Variant *Variant
}

// A Purpose is what a tree is opened for. It decides between presets that share a name.
type Purpose int

const (
	ForConfiguring Purpose = iota
	ForBuilding
	ForTesting
)

// Folders are the folders that a call names, or else the operator's, or else the root and "build".
type Folders struct {
	// Source and Dir are absolute. RelSource and RelDir start at the workspace, but
	// RelDir is absolute for a variant that has to be outside it.
	Source, Dir       string
	RelSource, RelDir string
}

// A Tree is a build tree as one call uses it. It is not safe for concurrent use.
// Workflows call Prepare and Build through a [Lease], and never directly.
type Tree interface {
	// Info is instant.
	Info() Info
	// State and Database look at the disk, but start no program and write nothing.
	State() State
	// Database gives not_configured for a project that has yet to write one, or zero to have its flags guessed.
	Database() (Database, error)
	// CheckConfigured reads the tree again, and returns an error unless it can be used as it is.
	CheckConfigured() error
	// Prepare reads the tree again and configures it if that is needed. The result is nil if
	// nothing was run. Otherwise there is one, even along with an error.
	Prepare(context.Context, Need) (*Result, error)
	// Build runs the build tool in a prepared tree. A build that fails is a result, and not an error.
	Build(context.Context, Request) (*Result, error)
	// Targets and Target describe a configured tree. An unknown name is invalid_arguments.
	Targets() ([]Target, error)
	Target(name string) (Target, error)
	// Options returns a configured tree's settings that the project itself declares, sorted
	// by name. It starts no program. A system that cannot list them returns none.
	Options() ([]Option, error)
}

// An Option is a setting of the project's, which [Need] can change.
type Option struct {
	// Value is in the system's own spelling.
	Name, Value, Description string
	// Choices are the values that it can have, if it is not a switch and they are known.
	Choices []string
	// EnableWith is the value that turns on a switch which is off, such as "ON". Otherwise it is empty.
	EnableWith string
}

// Info is what was known of a tree when it was last read.
type Info struct {
	System About
	Folders
	// StateDir is the folder, from Dir, in which the server keeps its own files about the tree.
	StateDir string
	// Exists means that the system has begun to set the folder up, even if it failed.
	Exists bool
	// Variant marks a tree that a Varier made. Such a tree never becomes current.
	Variant bool
	// Copy is the absolute folder of the copy of the workspace in which a variant builds, if it has one.
	Copy string
	// CopyOf is the absolute folder of that workspace.
	CopyOf string
	// DescribedByBuild means that the targets and their flags are known only after a build.
	DescribedByBuild bool

	Preset, Kit, Configuration string
	// MultiConfig means that the tree holds other configurations too.
	MultiConfig bool
	// Env is what the tree's programs and tests need on top of the runner's environment.
	Env []string
	// Warnings say which settings did not take effect in this call.
	Warnings []string
}

// Original returns the workspace's file for an absolute path in the tree's Copy, and any other path as it is.
// So it does for what a build tree inside the copy holds.
func (i Info) Original(path string) string {
	rel, err := filepath.Rel(i.Copy, path)
	if i.Copy == "" || err != nil || !filepath.IsLocal(rel) ||
		workfs.Holds(i.Copy, i.Dir) && workfs.Holds(i.Dir, path) {
		return path
	}
	return filepath.Join(i.CopyOf, rel)
}

// State says whether a tree is ready for use.
type State struct {
	Configured bool
	// Stale says why a configured tree no longer matches the project.
	Stale string
	// Settings are a few words for a summary, such as the generator.
	Settings []string
}

// A Database is where a tree's compile_commands.json is.
type Database struct {
	// Dir is absolute, and empty if there is no database.
	Dir           string
	Configuration string
	// Stale says why the commands may be out of date.
	Stale string
	// LeftOver means that the tree no longer writes the file.
	LeftOver bool
	// Foreign means that the folder is another system's tree, which has to be taken as it is.
	Foreign bool
}

// A Need says what a caller wants of a prepared tree.
type Need struct {
	// Options are the project's settings to change, by name.
	Options map[string]string
	// Targets are about to be built. One that the tree does not have is invalid_arguments.
	Targets []string
	// UpToDate asks for the checks that a driver may otherwise leave to its
	// build tool, because the caller will read the tree before building.
	UpToDate bool
}

// A Request says what to build.
type Request struct {
	// Targets is empty for the default ones.
	Targets []string
	// Jobs is zero for the default.
	Jobs int
	// BypassCache keeps a compiler cache from answering out of what it knows of included files.
	BypassCache bool
	// Env is added to the build tool's environment.
	Env []string
	// Everything asks a [Rebuilder] to build anew even what looks up to date.
	Everything bool
}

// A Target is something that a tree can build. Its paths are absolute.
type Target struct {
	Name string
	Kind TargetKind
	// Artifacts are the files that it makes, the main one first.
	Artifacts []string
	// Env is what its program needs on top of the tree's, such as the folders of uninstalled libraries.
	Env     []string
	Sources []string
	// Compiled are those of Sources that a compiler is run on, with these Definitions.
	Compiled, Definitions []string
	// Dependencies are names of targets, direct or not.
	Dependencies []string
	// Described is when the system's description of the target last changed, if that is known.
	Described time.Time
}

// A TargetKind says what a target makes.
type TargetKind int

const (
	OtherTarget TargetKind = iota
	Executable
	SharedLibrary
	// Module is a library that programs load by name, and never link to.
	Module
)
