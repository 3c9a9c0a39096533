package size

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A subject is a binary that has been read. Its tree stays locked until release is called, once.
type subject struct {
	*binsize.Binary
	// path is absolute. target is empty if none is known to make the file.
	path, target, configuration string
	project                     remedy.Project
	warnings                    []string
	mapsPrefixes                bool
	release                     func()
}

// open builds and reads the target of a name, or the one that makes a file. Any other file is read as it is.
func open(ctx context.Context, builds *build.Workspace, name string) (*subject, error) {
	s := &subject{release: func() {}}
	s.project = remedy.Project{FS: builds.FS, Source: builds.FS.Root(), Dir: builds.FS.Root()}
	var file string
	if rel, err := builds.FS.Resolve(name); err == nil && hostfs.IsFile(builds.FS.Abs(rel)) {
		file = builds.FS.Abs(rel)
	}
	var files []string
	lease, err := builds.Take(ctx, build.Selection{Purpose: build.ForBuilding})
	if err == nil {
		s.release = lease.Release
		s.target, files, err = buildTarget(ctx, lease, name, file)
	}
	switch {
	case err == nil:
		s.configuration, s.warnings = lease.Tree.Info().Configuration, lease.Warnings()
	case file != "" && ctx.Err() == nil && (lease == nil || fault.Is(err, errcode.InvalidArguments)):
		files, err = []string{file}, nil
		s.warnings = []string{"nothing was built, since no target of the current tree is known to make " + name}
	}
	if err == nil && lease != nil {
		s.project, s.mapsPrefixes = lease.Describe(lease.Tree), mapsPrefixes(lease.Tree)
	}
	if err == nil {
		s.path = files[0]
		s.Binary, err = read(builds, files)
	}
	if err != nil {
		s.release()
		return nil, err
	}
	if s.Stripped {
		s.warnings = append(s.warnings, "it is stripped, so only exported symbols are known; link it without -s")
	}
	return s, nil
}

// buildTarget returns a target's name in the tree and its binaries. If the name is a path, file is absolute.
func buildTarget(ctx context.Context, lease *build.Lease, name, file string) (_ string, files []string, err error) {
	if err := lease.EnsurePrepared(ctx, build.Need{UpToDate: true}); err != nil {
		return "", nil, err
	}
	describedByBuild := lease.Tree.Info().DescribedByBuild
	target, err := find(lease.Tree, name, file)
	// Building install or clean would do much, and leave nothing to measure.
	if describedByBuild && (err == nil && len(target.Artifacts) == 0 || err != nil && file != "") {
		if err := lease.EnsureBuilt(ctx); err != nil {
			return "", nil, err
		}
		target, err = find(lease.Tree, name, file)
	}
	if err != nil && (!describedByBuild || file != "") {
		return "", nil, err
	}
	if err != nil || len(target.Artifacts) > 0 {
		name = cmp.Or(target.Name, name)
		if err := lease.EnsureBuilt(ctx, name); err != nil {
			return "", nil, err
		}
		if target, err = find(lease.Tree, name, ""); err != nil {
			return "", nil, err
		}
	}
	if len(target.Artifacts) == 0 {
		return "", nil, fault.New(errcode.InvalidArguments, "the target %.200q makes no program or library", name).
			WithHint("%s", build.Suggest("", binaryTargets(lease.Tree), lease.Tree.Info().System.ListTargets))
	}
	if cxxfile.HasExtension(target.Artifacts[0], ".o", ".obj") {
		return target.Name, target.Artifacts, nil
	}
	return target.Name, target.Artifacts[:1], nil
}

// find returns the target of a name, or else the one that makes a file.
func find(tree build.Tree, name, file string) (build.Target, error) {
	target, err := tree.Target(name)
	if err == nil {
		return target, nil
	}
	targets, _ := tree.Targets() // The error about the name says more.
	dir, base := filepath.Split(filepath.Join(tree.Info().Dir, name))
	for _, t := range targets {
		for _, artifact := range t.Artifacts {
			if file != "" && treefile.RealPath(artifact) == treefile.RealPath(file) {
				return t, nil
			}
			// Libtool's libx.la stands for .libs/libx.so.1, or else for .libs/libx.a.
			stem, isLibtool := strings.CutSuffix(filepath.Join(dir, libtool.ObjectDir, base), ".la")
			if isLibtool && (strings.HasPrefix(artifact, stem+".so") || artifact == stem+".a" && err != nil) {
				target, err = t, nil
			}
		}
	}
	return target, err
}

func binaryTargets(tree build.Tree) (names []string) {
	targets, _ := tree.Targets()
	for _, t := range targets {
		if len(t.Artifacts) > 0 {
			names = append(names, t.Name)
		}
	}
	return names
}

func read(builds *build.Workspace, files []string) (*binsize.Binary, error) {
	mayRead := func(file string) error {
		if _, known := builds.FS.Name(treefile.RealPath(file)); !known || builds.FS.Conceals(file) {
			return fault.New(errcode.PathDenied, "%s may not be read", builds.Display(file)).
				WithHint("name a target whose files are in the workspace or its build tree")
		}
		return nil
	}
	for _, file := range files {
		if builds.FS.Conceals(file) {
			return nil, mayRead(file)
		}
	}
	binary, err := binsize.Read(mayRead, files...)
	_, isCoded := errors.AsType[*fault.Error](err)
	_, isPath := errors.AsType[*fs.PathError](err)
	if err == nil || isCoded || isPath {
		return binary, err
	}
	hint := "name a program, library or object for Linux or for a device; PE and Mach-O files are not read"
	if errors.Is(err, binsize.ErrLinkTime) {
		hint = "name a program or shared library that links it"
	}
	return nil, fault.New(errcode.Unsupported, "%s has no sizes to read: %v", builds.Display(files[0]), err).
		WithHint("%s", hint)
}
