package quality

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A role is what a file's extension says about it. Each tool takes the roles up to some point.
type role int

const (
	roleSource    role = iota
	roleHeader         // compiles by itself, as a rule
	roleFragment       // C++ that only makes sense where it is included
	roleAmbiguous      // other languages use the extension too
	roleOther
)

func roleOf(name string) role {
	switch {
	case cxxfile.HasExtension(name, ".def"): // as a rule a linker's file, or a table that must keep its layout
	case cxxfile.HasExtension(name, ".inc", ".m"):
		return roleAmbiguous
	case cxxfile.IsSource(name):
		return roleSource
	case cxxfile.IsHeader(name):
		return roleHeader
	case cxxfile.IsFragment(name):
		return roleFragment
	}
	return roleOther
}

// A source is a file that a call chose.
type source struct {
	path string
	// named tells a file that the call spelt out from one that was found.
	named bool
}

// A choice is the files of one call, and the lines that count in them.
type choice struct {
	sources []source // in path order
	// changed is nil when every line counts. It covers files that were not chosen too.
	changed map[string]gitcmd.Lines
}

func (c choice) lines(rel string) gitcmd.Lines {
	if c.changed == nil {
		return gitcmd.Lines{Whole: true}
	}
	return c.changed[rel]
}

// choose turns paths and changed into files. Folders and git yield those with a role up to widest,
// and a file that is named may have one up to widestNamed.
func (h *Handler) choose(ctx context.Context, paths []string, changed bool, widest, widestNamed role) (c choice, err error) {
	if len(paths) == 0 {
		if !changed {
			return c, fault.New(errcode.InvalidArguments, "no file was named").WithHint("pass paths, or changed: true")
		}
		paths = []string{"."}
	}
	files, folders, err := h.sortPaths(paths, widestNamed)
	if err != nil {
		return c, err
	}
	named := map[string]bool{}
	find := func(rel string) error {
		if roleOf(rel) <= widest && h.opts.FS.IsOwn(rel) {
			named[rel] = false
		}
		if len(named) > limit.CheckedFiles {
			return fault.New(errcode.InputTooLarge, "there are more than %d files to check", limit.CheckedFiles).WithHint("name fewer folders in paths")
		}
		return nil
	}
	if changed {
		if c.changed, err = h.opts.Git.Changed(ctx, files...); err == nil {
			err = h.findChanged(c.changed, folders, find)
		}
	} else {
		err = h.findBelow(ctx, folders, find)
	}
	if err != nil {
		return c, err
	}
	for _, rel := range files {
		if _, differs := c.changed[rel]; differs || !changed {
			named[rel] = true
		}
	}
	if len(named) == 0 && !changed {
		return c, fault.New(errcode.FileNotFound, "there is no C or C++ file in %s", strings.Join(folders, ", "))
	}
	for _, rel := range slices.Sorted(maps.Keys(named)) {
		c.sources = append(c.sources, source{rel, named[rel]})
	}
	return c, nil
}

func (h *Handler) sortPaths(paths []string, widest role) (files, folders []string, err error) {
	for _, name := range paths {
		rel, err := h.opts.FS.Resolve(name)
		if err != nil {
			return nil, nil, err
		}
		if info, err := os.Stat(h.opts.FS.Abs(rel)); err == nil && info.IsDir() {
			folders = append(folders, rel)
			continue
		}
		file, _, err := h.opts.FS.OpenFile(rel)
		if err != nil {
			return nil, nil, err
		}
		file.Close()
		if roleOf(rel) > widest {
			return nil, nil, notCode(rel)
		}
		files = append(files, rel)
	}
	return files, folders, nil
}

func notCode(rel string) error {
	return fault.New(errcode.InvalidArguments, "%s is not a C or C++ file", rel).
		WithHint("name sources and headers, such as .c, .cpp, .h or .hpp, or their folder")
}

func (h *Handler) findChanged(changed map[string]gitcmd.Lines, folders []string, find func(string) error) error {
	for rel := range changed {
		if slices.ContainsFunc(folders, func(dir string) bool { return dir == "." || strings.HasPrefix(rel, dir+"/") }) {
			if err := find(rel); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Handler) findBelow(ctx context.Context, folders []string, find func(string) error) error {
	var unreadable string
	options := workfs.WalkOptions{Unreadable: func(rel string) { unreadable = rel }}
	for _, dir := range folders {
		err := h.opts.FS.Walk(ctx, dir, options, func(e workfs.Entry) error {
			if e.IsDir() {
				return nil
			}
			return find(e.Path)
		})
		if err != nil {
			return err
		}
	}
	if unreadable != "" {
		return fault.New(errcode.IOError, "the folder %s cannot be read", unreadable)
	}
	return nil
}

// nearest returns the absolute path of the first file with one of the names in
// the folder dir or above it, as the LLVM tools look for theirs, or "".
func nearest(dir string, names ...string) string {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if file := filepath.Join(dir, name); hostfs.IsFile(file) {
				return file
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// inParallel calls work for each index below n, one to a processor. The first error ends the rest.
func inParallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	workers := pool.New().WithMaxGoroutines(runtime.GOMAXPROCS(0)).WithContext(ctx).WithCancelOnError().WithFirstError()
	for i := range n {
		workers.Go(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, i)
		})
	}
	return workers.Wait()
}
