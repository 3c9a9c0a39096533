// Package toolchain finds the programs that the server runs, and pairs
// compilers into kits.
//
// A program is the one that the operator named; else the first that runs and is
// new enough in Visual Studio, on PATH, in a conventional place or in Xcode. As a
// rule a plain name comes before suffixed ones such as clang-19, of which the
// newest comes first. A file in the workspace is never run, however it is reached.
package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Options is what the operator chose.
type Options struct {
	// Workspace is the absolute path of the folder that no program may be in.
	Workspace string
	// Env is the server's environment, for PATH, HOME, CC and CXX.
	Env    []string
	Runner *proc.Runner
	// Paths holds programs named by a flag or variable; "" counts as absent.
	// One that cannot be used is an error, not a reason to look elsewhere.
	Paths map[ID]string
	// Toolchain limits the automatic kit: "gcc", "llvm" or "msvc". "auto" and
	// "" do not.
	Toolchain string
	// VisualStudio names the only instance to use. HostArch and TargetArch, if
	// "x64", "x86" or "arm64", choose among its compilers.
	VisualStudio, HostArch, TargetArch string
	// Places, when not nil, replaces the patterns of the conventional places.
	Places []string
}

// Source says how a program was found.
type Source string

// The sources.
const (
	Explicit     Source = "explicit"
	Environment  Source = "environment"
	OnPath       Source = "path"
	Conventional Source = "conventional"
	VisualStudio Source = "visual_studio"
	// DeveloperPrompt is the Visual Studio that the server's environment is set up for.
	DeveloperPrompt Source = "developer_environment"
	Xcode           Source = "xcode"
)

// Program is an installed program that ran.
type Program struct {
	// Path is absolute, with links left as they are: clang++ and ccache act on
	// the name that they are called by.
	Path string
	// Version is such as "3.25.1", or "" when the program does not tell.
	Version string
	Source  Source
}

// AtLeast reports whether the program is known to be that version or later.
func (p Program) AtLeast(version string) bool {
	return p.Version != "" && compareVersions(p.Version, version) >= 0
}

// Reason says why a program cannot be used.
type Reason string

// The reasons.
const (
	NotFound    Reason = "not_found"
	InWorkspace Reason = "in_workspace"
	TooOld      Reason = "too_old"
	DoesNotRun  Reason = "does_not_run"
)

// Finding is the outcome of looking for a program. With a Reason, the Program
// is the candidate that was turned down, if any, and has no Path.
type Finding struct {
	Program
	Reason Reason
	// Problem and Hint put the Reason in words, with no host path.
	Problem, Hint string
}

// Finder looks for programs when asked, and remembers each until its file
// changes. A miss is looked for again. It is safe for concurrent use.
type Finder struct {
	options Options
	// shims is the folder of Apple's shims, or "" on other systems.
	shims string

	mu     sync.Mutex
	found  map[ID]remembered
	probes map[probeKey]*probe
	kits   []Kit
}

type remembered struct {
	Program
	stamp stamp
}

// New returns a finder. It touches nothing until it is asked.
func New(options Options) *Finder {
	options.Env = withWindowsFolders(options.Env)
	f := &Finder{options: options, found: map[ID]remembered{}, probes: map[probeKey]*probe{}}
	if runtime.GOOS == "darwin" {
		f.shims = "/usr/bin"
	}
	return f
}

// Find returns the program, or tool_unavailable with a hint on installing it.
func (f *Finder) Find(ctx context.Context, id ID) (Program, error) {
	finding := f.Examine(ctx, id)
	switch {
	case finding.Reason == "":
		return finding.Program, nil
	case ctx.Err() != nil:
		return Program{}, ctx.Err()
	}
	return Program{}, fault.New(errcode.ToolUnavailable, "%s", finding.Problem).WithHint("%s", finding.Hint)
}

// Named reports whether the operator named the program.
func (f *Finder) Named(id ID) bool { return f.options.Paths[id] != "" }

// Examine is Find for callers that report on a miss instead of failing.
func (f *Finder) Examine(ctx context.Context, id ID) Finding {
	f.mu.Lock()
	known, ok := f.found[id]
	f.mu.Unlock()
	if ok && known.stamp == stampOf(known.Path) && !f.inWorkspace(known.Path) {
		return Finding{Program: known.Program}
	}

	finding := f.search(ctx, id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if finding.Reason == "" {
		f.found[id] = remembered{finding.Program, stampOf(finding.Path)}
	} else {
		delete(f.found, id)
	}
	return finding
}

func (f *Finder) search(ctx context.Context, id ID) Finding {
	if path := f.options.Paths[id]; path != "" {
		return explain(id, f.qualify(ctx, id, f.named(ctx, path, Explicit)))
	}
	if id == CTest {
		// CTest reads files that CMake wrote, so they should be one release.
		if cmake := f.Examine(ctx, CMake); cmake.Reason == "" {
			for _, path := range []string{cmake.Path, resolve(cmake.Path)} {
				sibling := candidate{renamed(path, "cmake", "ctest"), cmake.Source}
				if finding := f.qualify(ctx, id, sibling); finding.Reason == "" {
					return finding
				}
			}
		}
	}
	miss := Finding{Reason: NotFound}
	for c := range f.candidates(ctx, append([]string{string(id)}, lookUp(id).aliases...)) {
		finding := f.qualify(ctx, id, c)
		if finding.Reason == "" {
			return f.newestBeside(ctx, id, finding)
		}
		if miss.Reason == NotFound {
			miss = finding
		}
	}
	return explain(id, miss)
}

// newestBeside passes over a distribution's old default when a newer release is
// installed next to it. A project's results depend on the version of its
// compiler, formatter and linter, so those stay as the plain name has them.
func (f *Finder) newestBeside(ctx context.Context, id ID, found Finding) Finding {
	if id != Clangd && id != LLDBDAP && id != LLVMSymbolizer {
		return found
	}
	for _, path := range suffixed([]string{filepath.Dir(found.Path)}, string(id)) {
		if compareVersions(versionInPath(path), found.Version) <= 0 {
			break
		}
		if newer := f.qualify(ctx, id, candidate{path, found.Source}); newer.Reason == "" {
			return newer
		}
	}
	return found
}

// qualify runs a candidate to see whether it will do.
func (f *Finder) qualify(ctx context.Context, id ID, c candidate) Finding {
	banner, reason := f.banner(ctx, c.path, "--version")
	if id == CompilerLauncher && reason == DoesNotRun {
		reason = "" // a wrapper script takes any argument for the compiler
	}
	finding := Finding{Program: Program{Source: c.source}, Reason: reason}
	if reason != "" {
		return finding
	}
	if finding.Version = versionIn(banner); finding.Version == "" {
		finding.Version = versionInPath(c.path, resolve(c.path))
	}
	if minimum := lookUp(id).minimum; finding.Version != "" && !finding.AtLeast(minimum) {
		finding.Reason = TooOld
		return finding
	}
	finding.Path = c.path
	return finding
}

// explain puts a miss in words.
func explain(id ID, finding Finding) Finding {
	subject := string(id)
	if finding.Source == Explicit {
		subject = "the " + subject + " that the operator named"
	}
	switch finding.Reason {
	case "":
		return finding
	case NotFound:
		finding.Problem = subject + " was not found, or is not executable"
	case InWorkspace:
		finding.Problem = subject + " is inside the workspace, where programs are never taken from"
	case TooOld:
		finding.Problem = fmt.Sprintf("%s is version %s, and %s or later is needed", subject, finding.Version, lookUp(id).minimum)
	case DoesNotRun:
		finding.Problem = subject + " fails when asked for its version"
	}
	switch {
	case finding.Source == Explicit:
		variable := strings.ToUpper(strings.ReplaceAll(string(id), "-", "_"))
		finding.Hint = fmt.Sprintf("correct or remove --%s or FORGEMCP_%s", id, variable)
	case finding.Reason == InWorkspace:
		finding.Hint = "set --workspace to the project's own folder, or install " + string(id) + " outside it"
	default:
		finding.Hint = installHint(id, finding.Reason)
	}
	return finding
}

// renamed gives the path of a program's sibling, keeping any prefix and suffix
// of its name, or "" when the name does not hold from.
func renamed(path, from, to string) string {
	dir, name := filepath.Split(path)
	i := strings.LastIndex(name, from)
	if i < 0 {
		return ""
	}
	return dir + name[:i] + to + name[i+len(from):]
}
