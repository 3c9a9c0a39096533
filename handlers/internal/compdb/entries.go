package compdb

import (
	"os"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// An Entry is a command of a database as the build's own compiler gets it, and not as Clang's tools need it.
type Entry struct {
	Directory, File string
	// Output is empty if the command names none.
	Output string
	// Arguments start with the compiler. A launcher such as ccache is left out.
	Arguments []string
}

// Entries reads the database in a folder.
func Entries(dir string) (entries []Entry, err error) {
	file, err := os.Open(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = decode(file, func(e entry) error {
		if len(e.Arguments) == 0 {
			e.Arguments = splitCommand(e.Command)
		}
		found := Entry{Directory: hostfs.Abs(dir, e.Directory), Arguments: withoutLaunchers(e.Arguments)}
		found.File = hostfs.Abs(found.Directory, e.File)
		if i := slices.Index(found.Arguments, "-o"); i >= 0 && i+1 < len(found.Arguments) {
			found.Output = hostfs.Abs(found.Directory, found.Arguments[i+1])
		}
		if len(found.Arguments) > 0 {
			entries = append(entries, found)
		}
		return nil
	})
	return entries, err
}
