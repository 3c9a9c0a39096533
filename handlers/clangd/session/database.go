package session

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

const flagsFile = "compile_flags.txt"

// database is where the compiler flags come from.
type database struct {
	// dir is absolute, and empty for fallback flags.
	dir, configuration string
	// fallback holds the flags for a project without a database, and given says that compile_flags.txt has them.
	fallback []string
	given    bool
	// added holds the flags that clangd's configuration adds.
	added []string
	// stale says why the flags may be wrong.
	stale string

	chosen bool
	tree   string // Builds.CurrentID when it was chosen
}

// openDatabase chooses again if a file or the current tree has changed, and
// reports whether the catalog has another project.
func (s *Session) openDatabase(ctx context.Context, touched bool) (replaced bool, err error) {
	old, now := s.database, database{chosen: true, added: s.settings.added, tree: s.opts.Builds.CurrentID()}
	project := s.catalog.Project
	rewritten := project == nil || project.Stale()
	if old.chosen && old.tree == now.tree && !touched && !rewritten {
		return false, nil
	}
	s.database.chosen = false
	if err := s.findDatabase(&now); err != nil {
		return false, err
	}
	if now.fallback, now.given = s.fallbackFlags(); now.dir == "" && !now.given {
		now.stale = "there is no compilation database, so fallback flags are used: includes and macros may be wrong"
	}
	if !rewritten && now.dir == old.dir && now.configuration == old.configuration &&
		slices.Equal(now.fallback, old.fallback) && slices.Equal(now.added, old.added) {
		s.database = now
		return false, nil
	}
	clangd, err := s.opts.Tools.Find(ctx, toolchain.Clangd)
	if err != nil {
		return false, err
	}
	project, err = compdb.Open(ctx, compdb.Options{
		Root: s.opts.FS.Root(), Dir: now.dir, Configuration: now.configuration, Reader: clangd.Version,
		FallbackFlags: now.fallback, AddedFlags: now.added, Scratch: filepath.Join(s.opts.StateDir, "commands"),
	})
	switch path := filepath.Join(now.dir, compdb.FileName); {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case errors.Is(err, fs.ErrNotExist):
		return false, fault.New(errcode.NotConfigured, "there is no file %s", path).
			WithHint("configure the project, or give clangd__start another compile_commands_dir")
	case err != nil:
		return false, fault.New(errcode.NotConfigured, "%s is not a valid compilation database: %v", path, err).
			WithHint("have the build system write it again, as project__build does")
	}
	s.database = now
	s.catalog.SetProject(project)
	return true, nil
}

func (s *Session) findDatabase(d *database) (err error) {
	if d.dir = s.given; d.dir != "" || s.opts.CompileCommands == "off" {
		return nil
	}
	current, err := s.opts.Builds.Database()
	d.dir, d.configuration, d.stale = current.Dir, current.Configuration, current.Stale
	if d.dir != "" {
		return nil
	}
	if d.dir = compdb.Choose(s.opts.FS.Root(), s.tree.Files()); d.dir != "" {
		return nil
	}
	if err == nil && s.opts.CompileCommands == "required" {
		return fault.New(errcode.NotConfigured, "the project has no %s, and the server requires one", compdb.FileName).
			WithHint("have the build system write one; clangd__start takes its folder")
	}
	return err
}

// fallbackFlags are those of compile_flags.txt, or else the usual include folders.
func (s *Session) fallbackFlags() (flags []string, given bool) {
	text, err := readRegular(s.opts.FS.Abs(flagsFile))
	if err != nil {
		return []string{"-I" + s.opts.FS.Root(), "-I" + s.opts.FS.Abs("include"), "-I" + s.opts.FS.Abs("src")}, false
	}
	text, _ = io.ReadAll(textpos.NewReader(bytes.NewReader(text)))
	for line := range strings.Lines(string(text)) {
		if flag := strings.TrimSpace(line); flag != "" {
			flags = append(flags, flag)
		}
	}
	return flags, true
}

func readRegular(path string) ([]byte, error) { return hostfs.Read(path, limit.FileSize) }
