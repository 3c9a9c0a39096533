package debugger

import (
	"debug/dwarf"
	"debug/elf"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A unit is a source that was compiled into a program, as its debug information spells it.
type unit struct{ dir, name string }

func (u unit) path() string {
	if path.IsAbs(u.name) {
		return path.Clean(u.name)
	}
	return path.Join(u.dir, u.name)
}

// readUnits lists the sources of an ELF program, and of the libraries that it finds outside the system's folders.
func readUnits(program proc.Command) (units []unit) {
	files := []string{program.Path}
	for i := 0; i < len(files); i++ {
		f, err := elf.Open(files[i])
		if err != nil {
			continue
		}
		units = append(units, unitsOf(f)...)
		for _, library := range ownLibraries(f, filepath.Dir(files[i]), program.Env) {
			if !slices.Contains(files, library) {
				files = append(files, library)
			}
		}
		f.Close()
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
			units = append(units, unit{dir, name})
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

// hasOnlyLines reports whether a program's debug information lacks variables, as with -g1.
// Full information has at least the type that main returns.
func hasOnlyLines(program string) bool {
	f, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	const largest = 32 << 20 // Lines alone do not take this much.
	if info := f.Section(".debug_info"); info == nil || info.Size > largest {
		return false
	}
	data, err := f.DWARF()
	if err != nil {
		return false
	}
	const gnuSplitFile dwarf.Attr = 0x2130
	for r := data.Reader(); ; {
		entry, err := r.Next()
		if entry == nil {
			return err == nil
		}
		if entry.Tag == dwarf.TagBaseType || entry.Tag == dwarf.TagSkeletonUnit || entry.Val(gnuSplitFile) != nil {
			return false
		}
	}
}
