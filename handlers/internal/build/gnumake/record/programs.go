package record

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
)

// Doubtful returns the programs and shared libraries that may not match their sources: those that
// [Log.Expire] found outdated or of unknown origin, and that have not been made since.
func (l *Log) Doubtful() (files []string) {
	all := maps.Clone(l.expired)
	for file, then := range l.found {
		if l.Unseen[file] != then {
			all[file] = then
		}
	}
	for file, then := range all {
		info, err := os.Stat(file)
		if err == nil && info.Mode()&0o111 != 0 && info.ModTime().UnixNano() == then {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// NoteRunByTests adds a program to RunByTests.
func (l *Log) NoteRunByTests(file string) {
	if !slices.Contains(l.RunByTests, file) {
		l.RunByTests, l.changed = append(l.RunByTests, file), true
	}
}

// Origin guesses at a binary that no step made. It is the project's own if the folder has a source that lies beside
// it or that it names, as its symbol table does. It is old if such a source, or any header, is newer.
func Origin(binary, folder string) (own, old bool) {
	data, _ := treefile.Read(binary)
	made, beside, newerHeader := timeOf(binary), sourcesBeside(binary), false
	isNewer := func(path string) bool { return timeOf(path) > made || freshness.Identify(path).Changed > made }
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != folder && IsForeignFolder(path):
			return filepath.SkipDir
		case !isSource(path):
			newerHeader = newerHeader || cxxfile.IsCode(path) && isNewer(path)
		case slices.Contains(beside, path) || bytes.Contains(data, []byte("\x00"+entry.Name()+"\x00")):
			own, old = true, old || isNewer(path)
		}
		return nil
	})
	return own, old || own && newerHeader
}
