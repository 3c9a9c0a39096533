package cmake

import (
	"context"
	"path"
	"path/filepath"

	"github.com/sourcegraph/conc"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const minimumVersion = "3.23"

// Status serves cmake__status. What is wrong with the set-up is part of the
// answer, not an error.
func (h *Handler) Status(ctx context.Context, _ api.CMakeStatusInput) (out api.CMakeStatusOutput, err error) {
	var probes conc.WaitGroup
	probes.Go(func() { out.CMake = h.describeProgram(ctx, toolchain.CMake) })
	probes.Go(func() { out.CTest = h.describeProgram(ctx, toolchain.CTest) })
	probes.Wait()
	out.Available, out.MinimumCMakeVersion = out.CMake.Available && out.CTest.Available, minimumVersion

	warn := func(err error) { out.Warnings = append(out.Warnings, h.opts.FS.Scrub(fault.From(err).Message)) }
	t, err := h.resolve(ctx, selection{})
	if err != nil {
		warn(err)
		return out, ctx.Err()
	}
	out.Profile = &api.CMakeProfile{
		SourceDir: t.relSource, BinaryDir: t.relDir, BinaryDirSource: t.origin,
		Preset: t.presetName(), Kit: t.kitID, Generator: t.generator(), Compiler: t.compiler(),
		Configuration: t.configuration, Configured: t.configured(),
	}
	out.CompilationDatabase = h.describeDatabase(t)
	if err := t.checkProject(); err != nil {
		warn(err)
	}
	if _, _, foreign := h.foreignTree(t); foreign || t.cache != nil {
		if err := h.requireConfigured(t); err != nil {
			warn(err)
		} else {
			out.Profile.Stale = h.readStaleness(t)
		}
	}
	return out, nil
}

func (h *Handler) describeProgram(ctx context.Context, id toolchain.ID) api.CMakeProgram {
	program, err := h.opts.Tools.Find(ctx, id)
	if err != nil {
		e := fault.From(err)
		return api.CMakeProgram{Error: e.Message + "; " + e.Hint}
	}
	return api.CMakeProgram{Available: true, Version: program.Version}
}

func (h *Handler) describeDatabase(t *tree) *api.CompilationDatabase {
	summary, err := h.databases.Check(filepath.Join(t.dir, compdb.FileName))
	exported := t.cache[exportVariable]
	turnedOff := exported != "" && !cache.IsTrue(exported)
	switch {
	case t.cache != nil && !writesDatabase(t.generator()):
		return &api.CompilationDatabase{Availability: "unsupported"}
	case turnedOff, err != nil && h.opts.CompileCommands == "off":
		// CMake leaves the old file when the variable is turned off.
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
func (h *Handler) requireDatabase(t *tree) error {
	if h.opts.CompileCommands != "required" {
		return nil
	}
	if state := h.describeDatabase(t).Availability; state != "available" {
		return fault.New(errcode.CompileCommandsRequired, "the compilation database of %s is %s", t.relDir, state)
	}
	return nil
}
