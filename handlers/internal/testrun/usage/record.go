// Package usage learns which files tests use: by watching a run, and from what their programs import.
package usage

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Files holds the stamps of files and folders, by absolute path.
type Files map[string]Stamp

// A Stamp tells two states of a file apart. The zero value is that of no file.
type Stamp struct {
	Size, Modified, Changed int64
	// Sum is that of a small data file, which a build may copy again without changing it.
	Sum string `json:",omitempty"`
}

// Matches reports whether a file is as it was. No file matches the zero value.
func (s Stamp) Matches(file string) bool {
	now := StampOf(file)
	now.Sum = s.Sum
	return s != Stamp{} && (now == s || s.Sum != "" && sumOf(file) == s.Sum)
}

func sumOf(file string) string {
	data, err := hostfs.Read(file, limit.ComparedTestData)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// StampOf follows links, and leaves Sum empty.
func StampOf(file string) Stamp {
	info, err := os.Stat(file)
	if err != nil {
		return Stamp{}
	}
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: hostfs.ChangeTime(file, info)}
}

// A Record holds what each test opened when it last passed. One that cannot be read or stored
// is empty, which only makes more tests run.
type Record struct {
	// Tests holds a place in Groups for each test, since those of one program share their files.
	Tests  map[string]int
	Groups []*Files
}

const recordFile = "opened-files.json"

// Load reads a tree's record.
func Load(tree build.Info) Record {
	var r Record
	if treefile.ReadJSON(filepath.Join(tree.Dir, tree.StateDir, recordFile), &r) != nil {
		return Record{}
	}
	return r
}

// Of returns nil if nothing is known of the test.
func (r Record) Of(test *build.Test) *Files {
	if i, ok := r.Tests[keyOf(test)]; ok && i >= 0 && i < len(r.Groups) {
		return r.Groups[i]
	}
	return nil
}

// Update replaces what a tree's record has for the tests that ran, and drops the tests that are not among all.
func Update(tree build.Info, all []*build.Test, ran map[*build.Test]*Files) {
	var old Record
	if len(ran) < len(all) {
		old = Load(tree)
	}
	r, places := Record{Tests: map[string]int{}}, map[*Files]int{}
	for _, test := range all {
		files, ok := ran[test]
		if !ok {
			files = old.Of(test)
		}
		if files == nil {
			continue
		}
		if _, ok := places[files]; !ok {
			places[files], r.Groups = len(r.Groups), append(r.Groups, files)
		}
		r.Tests[keyOf(test)] = places[files]
	}
	_ = treefile.StoreJSON(tree.Dir, path.Join(tree.StateDir, recordFile), r)
}

// keyOf changes with anything that the project says about how to start a test.
func keyOf(test *build.Test) string {
	words := slices.Concat([]string{test.Name, test.Dir}, test.Command, test.Environment)
	// Meson gives this variable a random value.
	words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "MALLOC_PERTURB_=") })
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:10])
}

// Helpers holds, by the name of a test, the targets whose files it was seen to open
// although nothing says that it needs them. They are built with it, which saves a second run.
type Helpers map[string][]string

const helpersFile = "test-helpers.json"

// LoadHelpers reads those of a tree.
func LoadHelpers(tree build.Info) Helpers {
	var h Helpers
	if treefile.ReadJSON(filepath.Join(tree.Dir, tree.StateDir, helpersFile), &h) != nil || h == nil {
		return Helpers{}
	}
	return h
}

// AddHelpers stores more of them.
func AddHelpers(tree build.Info, more Helpers) {
	h := LoadHelpers(tree)
	for key, names := range more {
		more[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h[key], names))))
	}
	maps.Copy(h, more)
	_ = treefile.StoreJSON(tree.Dir, path.Join(tree.StateDir, helpersFile), h)
}
