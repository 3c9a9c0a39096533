package coverage

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A scope is the files that a call asks about. It gathers their counts, and is safe for concurrent use.
type scope struct {
	fs *workfs.FS
	// files are keyed by their absolute paths, without links. The set does not change.
	files map[string]*File

	mu       sync.Mutex
	realPath func(string) string
}

// newScope finds the C and C++ files that paths name. In a folder, it leaves out what git ignores, and dependencies.
func newScope(ctx context.Context, fs *workfs.FS, paths []string) (*scope, error) {
	s := &scope{fs: fs, files: map[string]*File{}, realPath: treefile.RealPaths()}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, name := range paths {
		rel, err := fs.Resolve(name)
		if err != nil {
			return nil, err
		}
		if hostfs.IsFile(fs.Abs(rel)) {
			s.files[s.realPath(fs.Abs(rel))] = newFile(rel)
			continue
		}
		err = fs.Walk(ctx, rel, workfs.WalkOptions{}, func(e workfs.Entry) error {
			if e.Type().IsRegular() && cxxfile.IsCode(e.Path) && !cxxfile.IsDependency(strings.TrimPrefix(e.Path, rel+"/")) {
				s.files[s.realPath(fs.Abs(e.Path))] = newFile(e.Path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, f := range s.files {
		if cxxfile.IsCode(f.Path) {
			return s, nil
		}
	}
	return nil, fault.New(errcode.InvalidArguments, "there is no C or C++ file in %.300s", strings.Join(paths, ", ")).
		WithHint("paths takes sources, headers and folders")
}

// find returns the absolute path of the scope's file that a compiler in the folder dir knew by a name, or "".
func (s *scope) find(tree build.Info, dir, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// With -ffile-prefix-map, a relative name may start anywhere. In a copy, it may also start in the original folder.
	for _, base := range []string{dir, tree.Source, tree.Dir, s.fs.Root()} {
		file := hostfs.Abs(base, name)
		if real := s.realPath(tree.Original(filepath.Clean(file))); s.files[real] != nil {
			return real
		}
		if filepath.IsAbs(name) || filepath.IsAbs(file) && hostfs.IsFile(file) {
			break
		}
	}
	return ""
}

// add sums counts into the file at a path that find returned.
func (s *scope) add(file string, counts *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[file].add(counts)
}

// changedAfter reports whether a file was changed after a time, even if it was given an older date.
func changedAfter(file string, t time.Time) bool {
	info, err := os.Stat(file)
	return err != nil || hostfs.ChangeTime(file, info) > t.UnixNano()
}

// baseNames returns those of the files for which keep holds, once each.
func (s *scope) baseNames(keep func(*File) bool) []string {
	names := map[string]bool{}
	for file, f := range s.files {
		if keep(f) {
			names[path.Base(f.Path)], names[filepath.Base(file)] = true, true
		}
	}
	return slices.Collect(maps.Keys(names))
}

// finish reads the files for what was not compiled, and returns those with code, the least covered first.
// It also names those that cannot be read.
func (s *scope) finish() (files []*File, unread []string) {
	for _, f := range s.files {
		content, err := s.fs.Read(f.Path)
		if err != nil {
			content, unread = nil, append(unread, f.Path)
		}
		if f.text = newText(""); content != nil && cxxfile.IsCode(f.Path) {
			f.text = newText(content.Text)
		}
		if f.uncompiled = f.text.uncompiled(f.Lines); f.Compiled() || len(f.uncompiled) > 0 {
			files = append(files, f)
		}
	}
	sortFiles(files)
	slices.Sort(unread)
	return files, unread
}
