// Package gnumake is the driver for Makefiles, whether written by hand or by autotools.
//
// Make has no description of a project to offer, and even a dry run runs the
// project's code. So the driver watches the real build (see package record),
// and asks Make for its rules only in calls that may run that code anyway.
//
// Make is asked on every build, so rules that always run do. It is also told to remake what no longer matches the
// record: outputs whose flags changed in any folder's Makefile, binaries that were built outside the server unless
// git tracks them, and files written by a recipe that then failed. No binary or source is deleted or given another
// time, so a binary changes only by its own recipe. Only a generated file whose input was replaced by an older one
// gets an old time. Outside Linux, a program that a test runs without depending on it is seen only if Make prints
// the command.
package gnumake

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// makefileNames are in the order in which Make tries them.
var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// System implements [build.System].
type System struct {
	*build.Host
	// logs holds a *record.Log for each tree's folder. Only the holder of the tree's lock uses it.
	logs    sync.Map
	records freshness.Tracker
}

// New returns the driver. It reads and starts nothing.
func New(host *build.Host) *System { return &System{Host: host} }

// About implements [build.System].
func (s *System) About() build.About {
	return build.About{
		VariantsCopy: true,
		Name:         "make", Title: "Make", BuildTool: "project__build",
		NoTests:        "the Makefile needs a check or test target, or Makefile.am a TESTS variable",
		FlagsLost:      "the Makefile may pass -fno-sanitize",
		OutputsOutside: "have the Makefile write its outputs to relative paths, and build the ordinary tree again",
	}
}

// Claim implements [build.System].
func (s *System) Claim(_ build.Selection, folders build.Folders) build.Claim {
	switch {
	case isConfigured(folders.Dir) || isConfigured(folders.Source):
		return build.HasTree
	case makefileIn(folders.Source) != "" || has(folders.Source, "configure", "configure.ac", "configure.in"):
		return build.HasProject
	}
	return build.NoClaim
}

// IsProjectFile implements [build.System].
func (s *System) IsProjectFile(name string) bool {
	return slices.Contains(makefileNames, name) || name == "configure.ac" ||
		cxxfile.HasExtension(name, ".mk", ".mak", ".am")
}

// Programs implements [build.Demander].
func (s *System) Programs(folders build.Folders) []string {
	switch {
	case !needsAutoreconf(folders.Source) || makefileIn(folders.Source) != "":
		return nil
	case has(folders.Source, "Makefile.am"):
		return []string{"autoreconf", "automake"}
	}
	return []string{"autoreconf"}
}

// Open implements [build.System].
func (s *System) Open(_ context.Context, sel, current build.Selection) (build.Tree, error) {
	return s.Locate(sel, current)
}

// Locate implements [build.System].
func (s *System) Locate(sel, current build.Selection) (build.Tree, error) {
	if sel.Configuration != "" {
		return nil, fault.New(errcode.Unsupported, "a Make project has no configurations").
			WithHint(`set its variables with options, such as {"CFLAGS": "-g -O0"}`)
	}
	if sel.SourceDir+sel.BinaryDir == "" {
		sel.SourceDir, sel.BinaryDir = current.SourceDir, current.BinaryDir
	}
	f, err := s.Folders(sel)
	if err != nil {
		return nil, err
	}
	automake := has(f.Source, "Makefile.am") && has(f.Source, "configure", "configure.ac", "configure.in")
	named := sel.BinaryDir+s.BuildDir != ""
	switch {
	case isConfigured(f.Dir), named && (automake || makefileIn(f.Dir) != ""):
	case sel.BinaryDir != "" && f.Dir != f.Source:
		return nil, fault.New(errcode.Unsupported,
			"%s has no Makefile, and the project builds among its sources", f.RelDir).
			WithHint("leave binary_dir out; options can set a variable for the output folder, if there is one")
	case automake && !isConfigured(f.Source):
		sel.BinaryDir = s.usualTree(f.Source)
		if f, err = s.Folders(sel); err != nil {
			return nil, err
		}
	default:
		// Only Automake promises that a build outside the sources works.
		f.Dir, f.RelDir = f.Source, f.RelSource
	}
	t := &Tree{system: s, folders: f, source: f.Source, work: f.Dir, purpose: sel.Purpose}
	t.configures = automake || isConfigured(f.Dir) || hostfs.IsFile(t.stateFile(configuredStamp)) ||
		makefileIn(f.Dir) == "" || has(f.Source, "configure") && has(f.Source, "Makefile.in")
	return t, nil
}

// usualTree returns the folder of an Automake project's tree: one that is configured, or else a free one.
func (s *System) usualTree(source string) string {
	entries, _ := os.ReadDir(s.FS.Root())
	for _, entry := range entries {
		if buildtree.IsUsualName(entry.Name()) && isConfigured(s.FS.Abs(entry.Name())) {
			return entry.Name()
		}
	}
	for _, dir := range s.TreesBeside() {
		if isConfigured(dir) && workfs.Target(buildtree.SourceOf(dir)) == workfs.Target(source) {
			return dir
		}
	}
	return s.FreeFolder("build-autotools", isBegun)
}

// isBegun reports whether the server or configure has started to make a tree in dir.
func isBegun(dir string) bool { return has(dir, build.SharedStateDir, "config.log", "config.status") }

// has reports whether dir has an entry of any of the names.
func has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return hostfs.Exists(filepath.Join(dir, name)) })
}

func isConfigured(dir string) bool { return has(dir, "config.status") }

func needsAutoreconf(source string) bool {
	return has(source, "configure.ac", "configure.in") &&
		(!has(source, "configure") || has(source, "Makefile.am") && !has(source, "Makefile.in"))
}

// makefileIn returns the name of the file that Make would read in dir, or "".
func makefileIn(dir string) string {
	for _, name := range makefileNames {
		if hostfs.IsFile(filepath.Join(dir, name)) {
			return name
		}
	}
	return ""
}
