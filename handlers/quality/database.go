package quality

import (
	"context"
	"path"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/verify"
	"forgemcp.example/forgemcp/runtime/fault"
)

// openDatabase also returns the database's folder, from the workspace.
func (l *linter) openDatabase(
	ctx context.Context, find verify.FindDatabase, scratch string,
) (*compdb.Project, string, error) {
	const hint = "have the build system write it, or leave compile_commands_dir out"
	database, err := find(ctx)
	if err != nil {
		return nil, "", err
	}
	rel, _ := l.opts.FS.Name(database.Dir)
	name := path.Join(rel, compdb.FileName)
	// The path policy must allow the file.
	file, _, err := l.opts.FS.OpenFile(name)
	if fault.Is(err, errcode.FileNotFound) {
		return nil, "", fault.New(errcode.NotConfigured, "there is no %s", name).WithHint(hint)
	} else if err != nil {
		return nil, "", err
	}
	file.Close()
	project, err := compdb.Open(ctx, compdb.Options{
		Root: l.opts.FS.Root(), Dir: database.Dir, Configuration: database.Configuration,
		Scratch: scratch, Reader: l.program.Version,
	})
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case err != nil:
		return nil, "", fault.New(errcode.NotConfigured, "%s is not a valid compilation database: %v", name, err).
			WithHint(hint)
	case len(project.Units()) == 0:
		return nil, "", fault.New(errcode.NotConfigured, "%s has no commands", name).WithHint(hint)
	}
	return project, rel, nil
}

func (h *Handler) findDatabase(ctx context.Context, asked string) (build.Database, error) {
	if asked != "" {
		rel, err := h.opts.FS.Resolve(asked)
		if path.Base(rel) == compdb.FileName {
			rel = path.Dir(rel)
		}
		return build.Database{Dir: h.opts.FS.Abs(rel)}, err
	}
	if database, err := h.opts.Builds.PrepareDatabase(ctx); database.Dir != "" || err != nil {
		return database, err
	}
	dir := compdb.Search(h.opts.FS.Root())
	if dir == "" {
		return build.Database{}, fault.New(errcode.NotConfigured,
			"there is no %s, and without its flags clang-tidy's findings would be wrong", compdb.FileName).
			WithHint("have the build system write one (CMake with Ninja or Make, Meson, or `bear -- make`), or pass compile_commands_dir")
	}
	return build.Database{Dir: dir}, nil
}

// checkReadByBuild refuses a named file that is C or C++ neither by its name nor by its use.
func (h *Handler) checkReadByBuild(project *compdb.Project, sources []source) error {
	at := slices.IndexFunc(sources, func(s source) bool {
		return roleOf(s.path) == roleOther && len(project.Readers(h.opts.FS.Abs(s.path))) == 0
	})
	if at >= 0 {
		return notCode(sources[at].path)
	}
	return nil
}
