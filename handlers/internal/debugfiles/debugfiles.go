// Package debugfiles finds the source files that entries of DWARF debug information name by number.
package debugfiles

import (
	"debug/dwarf"
	"path"
	"path/filepath"
	"sort"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Files reads each compilation unit's list of files when it is first needed. It is not safe for concurrent use.
type Files struct {
	data  *dwarf.Data
	dirs  []string
	units []*dwarf.Entry
	lists map[*dwarf.Entry][]*dwarf.LineFile
}

// New takes the folders from which a path may start that a prefix map has made relative.
func New(data *dwarf.Data, dirs ...string) *Files {
	f := &Files{data: data, dirs: dirs, lists: map[*dwarf.Entry][]*dwarf.LineFile{}}
	for r := data.Reader(); ; r.SkipChildren() {
		unit, err := r.Next()
		if unit == nil || err != nil {
			return f
		}
		if unit.Tag != 0 {
			f.units = append(f.units, unit)
		}
	}
}

// Declared returns the absolute path of the file that declares an entry, or "" if the entry itself does not say.
func (f *Files) Declared(e *dwarf.Entry) string {
	number, ok := e.Val(dwarf.AttrDeclFile).(int64)
	after := sort.Search(len(f.units), func(i int) bool { return f.units[i].Offset > e.Offset })
	if !ok || after == 0 {
		return ""
	}
	unit := f.units[after-1]
	list, known := f.lists[unit]
	if !known {
		if lines, _ := f.data.LineReader(unit); lines != nil {
			list = lines.Files()
		}
		f.lists[unit] = list
	}
	if number < 0 || number >= int64(len(list)) || list[number] == nil {
		return ""
	}
	return f.absolute(list[number].Name, unit)
}

func (f *Files) absolute(name string, unit *dwarf.Entry) string {
	dir, _ := unit.Val(dwarf.AttrCompDir).(string)
	// In DWARF 5 Clang may list a file by its absolute path, to which debug/dwarf joins the directory anyway.
	source, _ := unit.Val(dwarf.AttrName).(string)
	if rest, ok := strings.CutPrefix(name, dir); ok && path.IsAbs(rest) &&
		(rest == path.Clean(source) || !hostfs.IsFile(name) && hostfs.IsFile(rest)) {
		return rest
	}
	if name = hostfs.Abs(dir, name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	for _, start := range f.dirs {
		if file := filepath.Join(start, name); hostfs.IsFile(file) {
			return file
		}
	}
	return ""
}
