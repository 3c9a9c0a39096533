package revision

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// listIgnored adds the user's ignored files that a build may need: local settings, downloaded
// dependencies and test data. No commit has them, and a checkout in place would keep them too.
func (c *Checkout) listIgnored(ctx context.Context, codeBefore time.Time, want map[string]wanted) error {
	var entries []string
	if err := c.user.Git.Ignored(ctx, c.top, func(name string) { entries = append(entries, name) }); err != nil {
		return err
	}
	slices.Sort(entries)
	autotools := false
	for name := range want {
		autotools = autotools || isConfigureSource(path.Base(name))
	}
	folder := "/"
	for _, entry := range entries {
		if strings.HasPrefix(entry, folder) {
			continue // Git lists both a folder of ignored files and those files.
		}
		if strings.HasSuffix(entry, "/") {
			folder = entry
		}
		found := c.borrowable(entry, func(file string, info fs.FileInfo) bool {
			tooNew := !codeBefore.IsZero() && cxxfile.IsCode(file) && !info.ModTime().Before(codeBefore)
			return !tooNew && !(autotools && isAutotoolsProduct(file))
		})
		maps.DeleteFunc(found, func(name string, _ wanted) bool { return clashes(name, want) })
		maps.Copy(want, found)
	}
	return nil
}

// clashes reports whether the commit has a file of the name, or in the place of one of its folders.
func clashes(name string, want map[string]wanted) bool {
	for ; name != "."; name = path.Dir(name) {
		if _, taken := want[name]; taken {
			return true
		}
	}
	return false
}

// borrowable returns the files at or below an ignored entry that no build has made, or none if they are too many.
func (c *Checkout) borrowable(entry string, accept func(file string, info fs.FileInfo) bool) map[string]wanted {
	found, start := map[string]wanted{}, filepath.Join(c.top, entry)
	var seen, size int64
	_ = filepath.WalkDir(start, func(file string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be read is left out.
		}
		if d.IsDir() {
			if record.IsForeignFolder(file) || buildtree.IsOwn(file) || buildtree.IsBegun(file) {
				return filepath.SkipDir
			}
			return nil
		}
		info, err := d.Info()
		isFile := d.Type().IsRegular() || d.Type() == fs.ModeSymlink
		if seen++; err == nil && isFile && !isProduct(file, d) && accept(file, info) {
			name, _ := filepath.Rel(c.top, file)
			found[filepath.ToSlash(name)], size = wanted{kind: borrowed, origin: originOf(info)}, size+info.Size()
		}
		if seen > limit.IgnoredFiles || size > limit.IgnoredSize {
			clear(found)
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

// isProduct recognises what a compiler, a linker or a test run has written.
func isProduct(file string, entry fs.DirEntry) bool {
	name := entry.Name()
	return buildtree.IsBookkeeping(name) || name == "compile_commands.json" || name == ".git" ||
		cxxfile.HasExtension(name, ".d", ".la", ".log", ".trs", ".gcda", ".gcno", ".swp") || record.IsBinary(file, entry)
}

func isConfigureSource(name string) bool { return name == "configure.ac" || name == "configure.in" }

// isAutotoolsProduct recognises what autoreconf and configure write. The copy makes its own, from its commit's files.
func isAutotoolsProduct(file string) bool {
	name := filepath.Base(file)
	return slices.Contains([]string{"configure", "aclocal.m4", "libtool", "Makefile.in"}, name) ||
		strings.HasSuffix(name, ".h.in") || strings.HasPrefix(name, "stamp-h") || hostfs.IsFile(file+".in")
}
