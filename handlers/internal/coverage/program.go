package coverage

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A program is an executable, a library or an object that Clang instrumented. Only its path is known unless it is ELF.
type program struct {
	path string
	// id is its build ID. Without one, any profile may be its own.
	id    []byte
	shape shape
	// mute means that it was linked without the runtime, and so never writes a profile.
	mute bool
	// files are those that its map of code names.
	files []string
}

// A shape is the sizes from which a program makes the name of its profile.
type shape [3]uint64

// findPrograms returns the tree's instrumented executables and libraries, without their copies.
func findPrograms(lease *build.Lease) (programs []*program) {
	targets, _ := lease.Tree.Targets() // The tests were built from them.
	if runtime.GOOS != "linux" {
		for _, t := range targets {
			if t.Kind != build.OtherTarget && len(t.Compiled) > 0 && len(t.Artifacts) > 0 && treefile.Exists(t.Artifacts[0]) {
				programs = append(programs, &program{path: t.Artifacts[0]})
			}
		}
		return programs
	}
	seen := map[string]bool{}
	add := func(path string) {
		if p := readProgram(path); p != nil && (len(p.id) == 0 || !seen[string(p.id)]) {
			programs, seen[string(p.id)] = append(programs, p), true
		}
	}
	tree := lease.Tree.Info()
	walkFiles(tree, func(path string, entry fs.DirEntry) {
		if info, err := entry.Info(); err == nil && info.Mode()&0o100 != 0 {
			add(path)
		}
	})
	for _, t := range targets {
		// A project may put its programs among the sources.
		if t.Kind != build.OtherTarget && len(t.Artifacts) > 0 && !workfs.Holds(tree.Dir, t.Artifacts[0]) {
			add(t.Artifacts[0])
		}
	}
	return programs
}

// readProgram returns nil for a file that has no map of code.
func readProgram(path string) *program {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	p := &program{path: path}
	for _, s := range file.Sections {
		switch s.Name {
		case "__llvm_covmap":
			data, _ := s.Data() // A damaged section names nothing.
			p.files = append(p.files, mappedFiles(data, file.ByteOrder)...)
		case ".note.gnu.build-id":
			const header = 16
			data, _ := s.Data()
			p.id = data[min(header, len(data)):]
		case "__llvm_prf_names":
			p.shape[0] = s.Size
		case "__llvm_prf_cnts":
			p.shape[1] = s.Size
		case "__llvm_prf_data":
			p.shape[2] = s.Size
		}
	}
	if p.files = slices.Compact(slices.Sorted(slices.Values(p.files))); len(p.files) == 0 {
		return nil
	}
	if constants := file.Section(".rodata"); constants != nil && file.Type != elf.ET_REL {
		data, _ := constants.Data()
		p.mute = !bytes.Contains(data, []byte("LLVM_PROFILE_FILE"))
	}
	return p
}

// mappedFiles returns the names in a __llvm_covmap section. For each unit, that has a header of four
// words, the second of which is the size of the list that follows. Each unit is aligned to 8 bytes.
func mappedFiles(section []byte, order binary.ByteOrder) (files []string) {
	const headerSize, firstWithFolder = 16, 5
	for len(section) >= headerSize {
		size, version := uint64(order.Uint32(section[4:])), order.Uint32(section[12:])
		if size > uint64(len(section)-headerSize) {
			break
		}
		names, dir := unpackNames(section[headerSize:headerSize+size]), ""
		if version >= firstWithFolder && len(names) > 0 {
			dir, names = names[0], names[1:]
		}
		for _, name := range names {
			if !strings.HasPrefix(name, "/") {
				name = filepath.Join(dir, name)
			}
			files = append(files, filepath.Clean(name))
		}
		section = section[min((headerSize+size+7)&^7, uint64(len(section))):]
	}
	return files
}

// unpackNames reads a count, the sizes of the rest as it is and as it is compressed, and each name after its length.
func unpackNames(list []byte) (names []string) {
	const largest = 16 << 20
	next := func() uint64 {
		value, n := binary.Uvarint(list)
		list = list[max(n, min(1, len(list))):]
		return value
	}
	count, _, compressed := next(), next(), next()
	if compressed > 0 {
		r, err := zlib.NewReader(bytes.NewReader(list))
		if err != nil {
			return nil
		}
		list, _ = io.ReadAll(io.LimitReader(r, largest)) // What was read is enough to go by.
	}
	for ; count > 0 && len(list) > 0; count-- {
		size := next()
		size = min(size, uint64(len(list)))
		names, list = append(names, string(list[:size])), list[size:]
	}
	return names
}
