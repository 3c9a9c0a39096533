package workcopy

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/gitcopy"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A kind says how an item gets into the copy.
type kind uint8

const (
	folder kind = iota + 1
	// file is copied.
	file
	// link leads to the item's text.
	link
	// written is a file that holds the item's text.
	written
)

// An item is an entry that the copy is to have.
type item struct {
	kind       kind
	from, text string
	info       fs.FileInfo
	// state is that of a file of the checkout. It is zero for any other item.
	state stamp
}

// stamp changes when the item has to be written again.
func (it item) stamp() stamp {
	if it.kind == file {
		return stampOf(it.from, it.info)
	}
	return hash(it.text, int64(it.kind))
}

// A listing is one look at the checkout.
type listing struct {
	*Copy
	// items are keyed by their paths from the copy's own folder.
	items           map[string]item
	leftOut, shared []string
}

func (c *Copy) list() *listing {
	l := &listing{Copy: c, items: map[string]item{}}
	l.addAbove(c.above, new(limit.CopyFolder))
	// A project that names its build folder, as in ${CMAKE_SOURCE_DIR}/build/app, must find the copy's tree there.
	if l.items[c.nameOf(c.Base)].kind == 0 && l.items[c.nameOf(filepath.Dir(c.Base))].kind == folder {
		l.put(item{kind: link, from: c.Base, text: c.Twin(c.Tree)})
	}
	l.linkLargest()
	return l
}

func (l *listing) put(it item) { l.items[l.nameOf(it.from)] = it }

// addAbove adds a folder on the way to the workspace. room is how many more of the entries that
// lie beside that way may be copied.
func (l *listing) addAbove(dir string, room *int) {
	root := l.Files.Root()
	if dir == root {
		l.addFolder(dir, true)
		return
	}
	l.put(item{kind: folder, from: dir})
	rest, _ := filepath.Rel(dir, root)
	next, _, _ := strings.Cut(rest, string(filepath.Separator))
	l.addAbove(filepath.Join(dir, next), room)
	entries, _ := os.ReadDir(dir) // What cannot be listed is left out.
	for _, entry := range entries {
		name := entry.Name()
		switch path := filepath.Join(dir, name); {
		case name == next:
		case name == gitcopy.Name:
			l.addRepository(dir)
		case workfs.Holds(l.Checkout, dir):
			l.add(path, entry, func() bool { return l.fits(path, room) }, false)
		case path == l.Base || buildtree.IsUsualName(name) && l.isProjectTree(path):
			l.leftOut = append(l.leftOut, path)
		case entry.Type() == fs.ModeSymlink:
			l.addLink(path)
		default:
			l.put(item{kind: link, from: path, text: path})
		}
	}
}

// addFolder adds a folder of the checkout. If untrackedMayBeLarge, nobody has yet counted what git does not track in it.
func (l *listing) addFolder(dir string, untrackedMayBeLarge bool) {
	l.put(item{kind: folder, from: dir})
	entries, _ := os.ReadDir(dir) // What cannot be listed is left out.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Name() == gitcopy.Name {
			l.addRepository(dir)
		} else if !untrackedMayBeLarge || !entry.IsDir() || l.tracks(path) || workfs.Holds(path, l.Tree) {
			l.add(path, entry, func() bool { return true }, untrackedMayBeLarge)
		} else {
			l.add(path, entry, func() bool { return l.fits(path, new(limit.CopyFolder)) }, false)
		}
	}
}

// add adds an entry of the checkout. A folder is copied only if it fits.
func (l *listing) add(path string, entry fs.DirEntry, fits func() bool, untrackedMayBeLarge bool) {
	switch {
	case l.isLeftOut(path):
	case entry.Type().IsRegular():
		if info, err := entry.Info(); err == nil {
			l.put(item{kind: file, from: path, info: info, state: stampOf(path, info)})
		}
	case l.isProjectTree(path):
		l.leftOut = append(l.leftOut, path)
		l.addTracked(path, entry)
	case entry.Type() == fs.ModeSymlink && workfs.Holds(path, l.Tree):
		l.put(item{kind: folder, from: path}) // The copy's tree must not be made through a link.
	case entry.Type() == fs.ModeSymlink:
		l.addLink(path)
	case !entry.IsDir():
	case isPackageFolder(path) && !l.tracks(path):
		l.put(item{kind: link, from: path, text: path})
	case fits():
		l.addFolder(path, untrackedMayBeLarge)
	default:
		l.put(item{kind: link, from: path, text: path})
		l.shared = append(l.shared, path)
	}
}

// addRepository gives the twin of a working tree a repository of its own.
func (l *listing) addRepository(top string) {
	dir := l.nameOf(filepath.Join(top, gitcopy.Name))
	for name, e := range gitcopy.List(top, "..") {
		it := item{kind: written, from: e.From, text: e.Text, info: e.Info}
		if e.Folder {
			it.kind = folder
		} else if e.From != "" {
			it.kind = file
		}
		l.items[dir], l.items[filepath.Join(dir, name)] = item{kind: folder}, it
	}
}

// addTracked adds what git tracks at or below an entry of a build tree.
func (l *listing) addTracked(path string, entry fs.DirEntry) {
	switch {
	case !l.tracks(path):
	case entry.IsDir():
		l.put(item{kind: folder, from: path})
		entries, _ := os.ReadDir(path) // What cannot be listed is left out.
		for _, entry := range entries {
			l.addTracked(filepath.Join(path, entry.Name()), entry)
		}
	case entry.Type() == fs.ModeSymlink:
		l.addLink(path)
	default:
		l.add(path, entry, nil, false)
	}
}

// addLink adds a link of the user's. None may lead back into the checkout, where a test would write through it.
func (l *listing) addLink(path string) {
	text, err := os.Readlink(path)
	if err != nil {
		return
	}
	if filepath.IsAbs(text) || !workfs.Holds(l.Checkout, filepath.Join(filepath.Dir(path), text)) {
		text = workfs.Target(path)
		if workfs.Holds(l.Checkout, text) || workfs.Holds(text, l.Checkout) && workfs.Holds(l.above, text) {
			text = l.Twin(text)
		}
	}
	l.put(item{kind: link, from: path, text: text})
}

func (l *listing) tracks(path string) bool { return l.Files.Tracks(filepath.ToSlash(path)) }

// isLeftOut recognises what the server, other tools and a build among the sources keep for themselves.
func (l *listing) isLeftOut(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".forgemcp") || name == ".hg" || name == ".svn" || name == "__pycache__" ||
		name == "clangd" && filepath.Base(filepath.Dir(path)) == ".cache" ||
		path == l.Files.Abs(buildtree.SanitizersDir) || path == filepath.Dir(l.Dir) ||
		(name == "CMakeFiles" || name == "CMakeCache.txt" || name == "compile_commands.json") && !l.tracks(path)
}

// isProjectTree is false of a dependency's build tree, whose libraries the project may link.
func (l *listing) isProjectTree(dir string) bool {
	if workfs.Holds(dir, l.Source) {
		return false
	}
	if buildtree.IsOwn(dir) {
		return true
	}
	source := buildtree.SourceOf(dir)
	return source != "" && workfs.Target(source) == workfs.Target(l.Source) && buildtree.IsOutput(dir)
}

// isPackageFolder recognises where npm and Python install programs. These are large, and some cannot be moved.
func isPackageFolder(dir string) bool {
	return filepath.Base(dir) == "node_modules" || hostfs.IsFile(filepath.Join(dir, "pyvenv.cfg"))
}

// fits takes the number of entries below a folder from room, and reports whether there was enough.
func (l *listing) fits(dir string, room *int) bool {
	if *room < 0 {
		return false
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed takes no room.
	*room -= len(entries)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && entry.Name() != gitcopy.Name && !l.isLeftOut(path) && !l.isProjectTree(path) &&
			!isPackageFolder(path) && !l.fits(path, room) {
			return false
		}
	}
	return *room >= 0
}

// linkLargest has links stand for the largest files, until the rest are within the limit.
func (l *listing) linkLargest() {
	var files []item
	var size int64
	for _, it := range l.items {
		if it.state != 0 {
			files, size = append(files, it), size+it.info.Size()
		}
	}
	if size <= limit.CopySize {
		return
	}
	slices.SortFunc(files, func(a, b item) int {
		return cmp.Or(cmp.Compare(b.info.Size(), a.info.Size()), strings.Compare(a.from, b.from))
	})
	for ; size > limit.CopySize; files = files[1:] {
		it := files[0]
		it.kind, it.text, size = link, it.from, size-it.info.Size()
		l.put(it)
	}
}
