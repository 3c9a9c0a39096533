package debugger

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A unit is a source that was compiled into a program, as its debug information spells it.
type unit struct {
	dir, name string
	// onlyLines means that it has no types, and so no variables, as with -g1.
	onlyLines bool
}

func (u unit) path() string {
	if path.IsAbs(u.name) {
		return path.Clean(u.name)
	}
	return path.Join(u.dir, u.name)
}

// ownFiles yields an ELF program, and the libraries that it finds outside the system's folders.
func ownFiles(program proc.Command) iter.Seq[*elf.File] {
	return func(yield func(*elf.File) bool) {
		files := []string{program.Path}
		for i, wanted := 0, true; i < len(files) && wanted; i++ {
			f, err := elf.Open(files[i])
			if err != nil {
				continue
			}
			for _, library := range ownLibraries(f, filepath.Dir(files[i]), program.Env) {
				if !slices.Contains(files, library) {
					files = append(files, library)
				}
			}
			wanted = yield(f)
			f.Close()
		}
	}
}

// readUnits lists the sources of a program and of its own libraries.
func readUnits(program proc.Command) (units []unit) {
	for f := range ownFiles(program) {
		units = append(units, unitsOf(f)...)
	}
	return units
}

func unitsOf(f *elf.File) (units []unit) {
	data, err := f.DWARF()
	if err != nil {
		return nil
	}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, _ := r.Next() // What cannot be read ends the list.
		if entry == nil {
			return units
		}
		dir, _ := entry.Val(dwarf.AttrCompDir).(string)
		name, ok := entry.Val(dwarf.AttrName).(string)
		if ok && entry.Tag == dwarf.TagCompileUnit && name != "<artificial>" {
			units = append(units, unit{dir, name, lacksTypes(data, entry)})
		}
	}
}

// lacksTypes reads a unit up to its first sign of full debug information.
func lacksTypes(data *dwarf.Data, unit *dwarf.Entry) bool {
	const gnuSplitFile dwarf.Attr = 0x2130
	r := data.Reader()
	for r.Seek(unit.Offset); ; {
		entry, err := r.Next()
		if entry == nil || entry.Tag == dwarf.TagCompileUnit && entry.Offset != unit.Offset {
			return err == nil
		}
		if cmp.Or(entry.Val(dwarf.AttrType), entry.Val(dwarf.AttrPrototyped), entry.Val(gnuSplitFile)) != nil {
			return false
		}
	}
}

func ownLibraries(f *elf.File, origin string, env []string) (libraries []string) {
	needed, _ := f.ImportedLibraries()
	runPath, _ := f.DynString(elf.DT_RUNPATH)
	oldRunPath, _ := f.DynString(elf.DT_RPATH)
	search := strings.Join(slices.Concat(oldRunPath, []string{proc.Getenv(env, "LD_LIBRARY_PATH")}, runPath), ":")
	search = strings.NewReplacer("${ORIGIN}", origin, "$ORIGIN", origin).Replace(search)
	for _, name := range needed {
		for dir := range strings.SplitSeq(search, ":") {
			if file := filepath.Join(dir, name); filepath.IsAbs(file) && hostfs.IsFile(file) {
				libraries = append(libraries, file)
				break
			}
		}
	}
	return libraries
}

// isStatic reports whether an ELF program has the C library in it.
func isStatic(program string) bool {
	f, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	return !slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// symbols has the names that a program defines or imports, each between line breaks.
type symbols string

func readSymbols(program proc.Command) symbols {
	var names strings.Builder
	for f := range ownFiles(program) {
		defined, _ := f.Symbols() // A stripped file has only the others.
		imported, _ := f.DynamicSymbols()
		for _, symbol := range slices.Concat(defined, imported) {
			names.WriteString("\n" + symbol.Name)
		}
	}
	return symbols(names.String() + "\n")
}

// hasC reports whether there is a symbol of exactly this name.
func (s symbols) hasC(name string) bool { return strings.Contains(string(s), "\n"+name+"\n") }

// has also finds a name that is part of a mangled one, where it follows its length.
func (s symbols) has(name string) bool {
	return s.hasC(name) || strings.Contains(string(s), strconv.Itoa(len(name))+name)
}
