package cmake

import (
	"path"
	"path/filepath"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
)

// Database implements [build.Tree].
func (t *Tree) Database() (build.Database, error) {
	if dir, foreign := t.foreignDatabase(); foreign {
		return build.Database{Dir: dir, Foreign: true}, nil
	}
	if t.cache == nil || !treefile.Exists(filepath.Join(t.dir, compdb.FileName)) {
		if isProject(t.source) {
			return build.Database{}, fault.New(errcode.NotConfigured, "%s has no %s", t.relDir, compdb.FileName)
		}
		return build.Database{}, nil
	}
	database := build.Database{
		Dir: t.dir, Configuration: t.configuration, LeftOver: t.databaseTurnedOff() || !writesDatabase(t.Generator()),
	}
	if err := t.requireConfigured(); err != nil {
		database.Stale = t.system.FS.Scrub(fault.From(err).Message)
	} else if t.reply != nil {
		database.Stale = t.Staleness()
	}
	if database.Stale != "" {
		database.Stale += ", so compiler flags may be out of date: call cmake__configure"
	}
	return database, nil
}

// databaseTurnedOff goes by the cache, since CMake leaves the old file when the variable is turned off.
func (t *Tree) databaseTurnedOff() bool {
	exported := t.cache[exportVariable]
	return exported != "" && !cache.IsTrue(exported)
}

// DescribeDatabase says whether the tree has a valid compilation database.
func (t *Tree) DescribeDatabase() *api.CompilationDatabase {
	summary, err := t.system.databases.Check(filepath.Join(t.dir, compdb.FileName))
	switch {
	case t.cache != nil && !writesDatabase(t.Generator()):
		return &api.CompilationDatabase{Availability: "unsupported"}
	case t.databaseTurnedOff(), err != nil && t.system.CompileCommands == "off":
		return &api.CompilationDatabase{Availability: "off"}
	case err != nil:
		return &api.CompilationDatabase{Availability: "missing"}
	case !summary.Valid || summary.Entries == 0 && summary.Incomplete > 0:
		return &api.CompilationDatabase{Availability: "invalid"}
	}
	return &api.CompilationDatabase{
		Availability: "available", Path: path.Join(t.relDir, compdb.FileName),
		EntryCount: summary.Entries, InvalidEntries: summary.Incomplete, Fingerprint: summary.Fingerprint,
	}
}

// requireDatabase enforces --compile-commands required on a configured tree.
func (t *Tree) requireDatabase() error {
	if t.system.CompileCommands != "required" {
		return nil
	}
	if state := t.DescribeDatabase().Availability; state != "available" {
		return fault.New(errcode.CompileCommandsRequired, "the compilation database of %s is %s", t.relDir, state)
	}
	return nil
}
