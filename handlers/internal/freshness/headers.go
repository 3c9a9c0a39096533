package freshness

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// A folder is a listing as it was last seen.
type folder struct {
	ID    Identity
	Young bool
	// Names are sorted and in lower case. A link is there a second time, followed by a slash and its target.
	Names []string
}

func list(path string) *folder {
	f := &folder{ID: Identify(path)}
	if !f.ID.Folder {
		return f
	}
	f.Young = f.ID.isYoung()
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if f.Names = append(f.Names, name); entry.Type()&os.ModeSymlink != 0 {
			f.Names = append(f.Names, name+"/"+linkTarget(filepath.Join(path, entry.Name())))
		}
	}
	slices.Sort(f.Names)
	return f
}

func (f *folder) has(name string) bool {
	_, found := slices.BinarySearch(f.Names, name)
	return found
}

// refreshFolders lists the folders that have changed, and reports whether some header may now be found elsewhere.
func (r *record) refreshFolders() (moved bool) {
	names := map[string]bool{} // that came or went
	for path, old := range r.Folders {
		if Identify(path) == old.ID && !old.Young {
			continue
		}
		now := list(path)
		r.Folders[path] = now
		moved = moved || now.ID.Inode != old.ID.Inode
		for _, pair := range [][2]*folder{{old, now}, {now, old}} {
			for _, name := range pair[0].Names {
				if !pair[1].has(name) {
					name, _, _ = strings.Cut(name, "/")
					names[name], r.dirty = true, true
				}
			}
		}
	}
	if moved || len(names) == 0 {
		return moved
	}
	mentions := func(path string) bool {
		for part := range strings.FieldsFuncSeq(strings.ToLower(path), isSeparator) {
			if names[part] {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(r.Files, func(f file) bool {
		return mentions(f.Path) || slices.ContainsFunc(f.Includes, func(in include) bool { return mentions(in.Name) })
	})
}

func isSeparator(r rune) bool { return r == '/' || r == '\\' }

// headers finds headers as a compiler would, and adds the folders in which it looks to the record.
type headers struct {
	*record
	byName map[lookup][]*header
	byPath map[string]*header
	// byFile has what each input leads to. It is for one search path, so that it stays small.
	byFile map[int][]mention
	search int
}

type lookup struct {
	name string
	all  bool
}

type header struct {
	path, base string
	// sum stands for where the path leads. It is zero until it is needed.
	sum uint64
}

type mention struct {
	*header
	probe bool
}

// unread returns the headers that a compilation would now find, but did not read, and a sum of them. They are
// those with the name of one that it did read, and those for which it asked with __has_include.
func (h *headers) unread(o *output) (paths []string, sum uint64) {
	if h.byFile == nil || h.search != o.Search {
		h.byName, h.byFile, h.search = map[lookup][]*header{}, map[int][]mention{}, o.Search
	}
	seen, bases := make(map[string]bool, len(o.Listed)), make(map[string]bool, len(o.Listed))
	for i := range o.Listed.all() {
		path := h.Files[i].Path
		seen[path], bases[strings.ToLower(filepath.Base(path))] = true, true
	}
	for i := range o.Listed.all() {
		for _, m := range h.mentions(i) {
			if seen[m.path] || !m.probe && !bases[m.base] {
				continue
			}
			if m.sum == 0 {
				hash := fnv.New64a()
				hash.Write([]byte(treefile.RealPath(m.path)))
				m.sum = hash.Sum64()
			}
			seen[m.path], paths, sum = true, append(paths, m.path), sum+m.sum
		}
	}
	return paths, sum
}

// mentions returns the headers to which an input's text leads, or its own name does.
func (h *headers) mentions(index int) []mention {
	found, known := h.byFile[index]
	if known {
		return found
	}
	add := func(probe bool, headers ...*header) {
		for _, header := range headers {
			if header != nil {
				found = append(found, mention{header, probe})
			}
		}
	}
	f := &h.Files[index]
	dir := filepath.Dir(f.Path)
	for _, in := range f.Includes {
		var beside *header
		if in.Quoted && !in.Next {
			beside = h.find(dir, in.Name)
		}
		switch {
		case in.Name == "":
			for _, name := range h.folder(dir).Names {
				add(false, h.find(dir, name))
			}
		case beside != nil:
			add(in.Probe, beside)
		default:
			add(in.Probe, h.onPath(lookup{in.Name, in.Next})...)
		}
	}
	// A macro or a compiler's option may have named the file.
	for _, dir := range h.Searches[h.search] {
		if name, ok := strings.CutPrefix(f.Path, dir); ok && name != "" && isSeparator(rune(name[0])) {
			add(false, h.onPath(lookup{name: name[1:]})...)
		}
	}
	h.byFile[index] = found
	return found
}

func (h *headers) onPath(l lookup) []*header {
	found, known := h.byName[l]
	if known {
		return found
	}
	for _, dir := range slices.Concat(h.Searches[h.search], defaultSearch) {
		if header := h.find(dir, l.name); header != nil {
			if found = append(found, header); !l.all {
				break
			}
		}
	}
	h.byName[l] = found
	return found
}

// find returns nil unless a folder has a file of that name, which may have folders in it.
func (h *headers) find(dir, name string) *header {
	if filepath.IsAbs(name) {
		dir, name = filepath.Dir(name), filepath.Base(name)
	}
	path := dir
	for part := range strings.FieldsFuncSeq(name, isSeparator) {
		if part != "." && part != ".." && !h.folder(path).has(strings.ToLower(part)) {
			return nil
		}
		path = filepath.Join(path, part)
	}
	found, known := h.byPath[path]
	if !known {
		if Identify(path).isFile() {
			found = &header{path: path, base: strings.ToLower(filepath.Base(path))}
		}
		h.byPath[path] = found
	}
	return found
}

func (h *headers) folder(path string) *folder {
	if h.Folders[path] == nil {
		h.Folders[path] = list(path)
	}
	return h.Folders[path]
}
