package compdb

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// disk remembers the folders and files that have been looked at.
type disk struct {
	// folders is by the path as it was spelled, and files by the real path.
	folders map[string]*folder
	files   map[string]*file
	// asked holds the relative names that were looked for, in any folder.
	asked map[string]bool
}

// A folder is a listing. Most lookups of a header fail, and a listing answers
// them all at once, and tells by its date when one of them might succeed.
type folder struct {
	real  string
	stamp stamp
	// entries holds each name's type. lowered holds the names that have capitals, in lower case.
	entries map[string]fs.FileMode
	lowered map[string]bool
	// links holds what each link says.
	links map[string]string
}

// A file is one that some unit may read.
type file struct {
	snapshot
	// outline is nil for a file that is watched by its date alone.
	outline *outline
}

func (d *disk) init() {
	d.folders, d.files, d.asked = map[string]*folder{}, map[string]*file{}, map[string]bool{}
}

func (d *disk) folder(path string) *folder {
	f := d.folders[path]
	if f == nil {
		f = &folder{}
		f.list(path)
		d.folders[path] = f
	}
	return f
}

func (f *folder) list(path string) {
	f.stamp, f.real, f.entries, f.lowered = stampOf(path), filepath.Clean(path), nil, nil
	if !f.stamp.mode.IsDir() {
		return
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		f.real = real
	}
	entries, _ := os.ReadDir(path)
	f.entries, f.lowered, f.links = make(map[string]fs.FileMode, len(entries)), map[string]bool{}, map[string]string{}
	for _, e := range entries {
		f.entries[e.Name()] = e.Type()
		if e.Type()&fs.ModeSymlink != 0 {
			f.links[e.Name()], _ = os.Readlink(filepath.Join(path, e.Name()))
		}
		if lower := strings.ToLower(e.Name()); lower != e.Name() {
			f.lowered[lower] = true
		}
	}
}

// entry returns the type of a name in the folder, by the file system's own rule for letter case.
func (f *folder) entry(name string) (mode fs.FileMode, ok bool) {
	if mode, ok = f.entries[name]; ok {
		return mode, true
	}
	lower := strings.ToLower(name)
	if _, similar := f.entries[lower]; similar || f.lowered[lower] {
		if info, err := os.Lstat(filepath.Join(f.real, name)); err == nil {
			return info.Mode().Type(), true
		}
	}
	return 0, false
}

// joinPath is hostfs.Abs, except that ".." after a link leads where the system takes it.
func joinPath(dir, path string) string {
	if strings.Contains(path, "..") {
		whole := path
		if !filepath.IsAbs(path) {
			whole = dir + string(filepath.Separator) + path
		}
		plain := hostfs.Abs(dir, path)
		parent, name := filepath.Split(whole)
		if real, err := filepath.EvalSymlinks(parent); err == nil {
			if followed := filepath.Join(real, name); hostfs.Exists(followed) || !hostfs.Exists(plain) {
				return followed
			}
		}
	}
	return hostfs.Abs(dir, path)
}

func (d *disk) realFolder(path string) string { return d.folder(path).real }

func (d *disk) withRealFolder(path string) string {
	return filepath.Join(d.realFolder(filepath.Dir(path)), filepath.Base(path))
}

// target resolves every link in a file's path.
func (d *disk) target(path string) string {
	f, name := d.folder(filepath.Dir(path)), filepath.Base(path)
	if mode, _ := f.entry(name); mode&fs.ModeSymlink != 0 {
		d.asked[name] = true
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return real
		}
	}
	if f.real == filepath.Dir(path) {
		return path
	}
	return filepath.Join(f.real, name)
}

// find returns the path of the file that a relative name leads to from a folder, or "".
func (d *disk) find(dir, name string) string {
	for {
		f := d.folder(dir)
		d.asked[name] = true
		cut := strings.IndexAny(name, `/\`)
		if cut < 0 {
			mode, ok := f.entry(name)
			if ok && (mode.IsRegular() || mode&fs.ModeSymlink != 0 && hostfs.IsFile(filepath.Join(f.real, name))) {
				return filepath.Join(f.real, name)
			}
			return ""
		}
		first := name[:cut]
		if first != "" && first != "." && first != ".." {
			if _, ok := f.entry(first); !ok {
				return ""
			}
		}
		dir, name = filepath.Join(f.real, first), name[cut+1:]
	}
}

// file returns the record of a file, by its real path.
func (d *disk) file(path string) *file {
	f := d.files[path]
	if f == nil {
		f = &file{snapshot: snapshot{path: path, stamp: stampOf(path)}}
		d.files[path] = f
	}
	return f
}

// scanAll reads, in parallel, those of the files that have not been.
func scanAll(files []*file) {
	unread := map[*file]bool{}
	for _, f := range files {
		if f.outline == nil {
			unread[f] = true
		}
	}
	iter.ForEach(slices.Collect(maps.Keys(unread)), func(f **file) { (*f).scanned() })
}

func (f *file) scanned() *outline {
	if f.outline == nil {
		f.outline = scan(f.read())
	}
	return f.outline
}

// Update looks for changes on disk, and returns the sorted paths of the inputs that
// have other content, have gone, or have appeared where a unit looked for one.
// It knows only of the files that earlier calls have led to.
//
// It finds changes by size and date, wherever the file is. touched names files
// that are read again even if those are the same.
func (p *Project) Update(touched []string) (changed []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	suspects := map[string]bool{}
	for _, path := range touched {
		suspects[path], suspects[filepath.Dir(path)] = true, true
	}
	changed, moved := p.disk.updateFolders(suspects)
	for path, f := range p.disk.files {
		if !suspects[path] && f.stamp.holds(path) {
			continue
		}
		old := *f
		if f.outline == nil {
			f.stamp = stampOf(path)
			if f.stamp.size != old.stamp.size || f.stamp.modified != old.stamp.modified {
				changed = append(changed, path)
			}
			continue
		}
		if text := f.read(); f.hash != old.hash || f.stamp.exists != old.stamp.exists {
			f.outline = scan(text)
			changed = append(changed, path)
			moved = moved || !f.outline.sameDirectives(old.outline)
		}
	}
	if moved {
		p.graph = graph{}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// updateFolders lists again the folders that changed. It returns the files that have
// come, and whether any lookup may now have another result.
func (d *disk) updateFolders(suspects map[string]bool) (changed []string, moved bool) {
	type lookup struct{ dir, name string }
	var again []lookup
	for path, f := range d.folders {
		if !suspects[path] && f.stamp.holds(path) {
			continue
		}
		old := *f
		f.list(path)
		differing := f.differences(&old)
		if moved = moved || f.real != old.real; len(differing) == 0 {
			continue
		}
		for name := range d.asked {
			if first, _, _ := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/"); differing[first] {
				moved, again = true, append(again, lookup{path, name})
			}
		}
	}
	// This also lists the new folders on the way, so that what appears in them later is seen.
	for _, l := range again {
		if path := d.find(l.dir, l.name); path != "" {
			changed = append(changed, path)
		}
	}
	return changed, moved
}

// differences returns the names that lead elsewhere than in an older listing.
func (f *folder) differences(old *folder) map[string]bool {
	names := map[string]bool{}
	for name, mode := range f.entries {
		was, existed := old.entries[name]
		if !existed || was != mode || f.real != old.real || f.links[name] != old.links[name] {
			names[name] = true
		}
	}
	for name := range old.entries {
		if _, exists := f.entries[name]; !exists {
			names[name] = true
		}
	}
	return names
}
