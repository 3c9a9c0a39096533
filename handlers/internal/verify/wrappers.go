package verify

import (
	"cmp"
	"path"
	"path/filepath"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// wrappers are the generated files that include the copy's by their absolute paths, as
// a unity source and a precompiled header do. Each gets a twin that includes the user's.
type wrappers struct {
	tree build.Info
	// The twins are in folder, which starts at dir. So do the keys of files.
	dir, folder string
	files       map[string][]byte
	// moved holds the twin of each file that was looked at, or "".
	moved map[string]string
}

func (w wrappers) replaceIn(c *command) {
	for i, word := range c.Arguments {
		if cxxfile.IsCode(word) {
			c.Arguments[i] = cmp.Or(w.twinOf(hostfs.Abs(c.Directory, word)), word)
		}
	}
	c.File = cmp.Or(w.twinOf(hostfs.Abs(c.Directory, c.File)), c.File)
}

func (w wrappers) twinOf(file string) string {
	twin, known := w.moved[file]
	if rel, err := filepath.Rel(w.tree.Dir, file); !known && err == nil && filepath.IsLocal(rel) {
		text, _ := treefile.Read(file) // What cannot be read stays.
		changed := includedPath.Get().ReplaceAllStringFunc(string(text), func(directive string) string {
			included := directive[len(`#include "`) : len(directive)-1]
			if own := w.tree.Original(included); hostfs.IsFile(own) {
				included = filepath.ToSlash(own)
			}
			return directive[:len(`#include "`)] + included + directive[len(directive)-1:]
		})
		if changed != string(text) {
			name := path.Join(w.folder, filepath.ToSlash(rel))
			twin, w.files[name] = filepath.Join(w.dir, name), []byte(changed)
		}
		w.moved[file] = twin
	}
	return twin
}

var includedPath = lazy.Regexp(`#include ["<](?:/|\w:)[^">\n]+[">]`)
