package testrun

import (
	"bytes"
	"debug/elf"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// NotInstrumented ends a [Report.SanitizerFailure] about programs that the sanitizers' flags did not reach.
const NotInstrumented = " was built without the sanitizers"

// A binary is what a file says of its sanitizers.
type binary struct {
	// native means an ELF program or library.
	native, sanitized bool
	// hasDeathTests means that it reads its own children's reports, and expects them. It is known only if sanitized.
	hasDeathTests bool
	// mayRedirect means that it calls a function with which it can send its own or a child's errors elsewhere.
	mayRedirect bool
}

func readBinary(path string) (b binary) {
	if !hostfs.IsFile(path) {
		return b
	}
	file, err := elf.Open(path)
	if err != nil {
		return b
	}
	defer file.Close()
	mentions := func(section string, words ...string) bool {
		s := file.Section(section)
		if s == nil {
			return false
		}
		names, _ := s.Data() // A damaged section names nothing.
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(names, []byte(word)) })
	}
	b.native = file.Type == elf.ET_EXEC || file.Type == elf.ET_DYN
	signs := []string{"__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "__ubsan_handle", "libubsan.", "libasan."}
	// A runtime that is linked in statically need not export anything.
	b.sanitized = mentions(".dynstr", signs...) || mentions(".strtab", signs...)
	b.mayRedirect = mentions(".dynstr", "\x00freopen", "\x00dup2\x00", "fork\x00", "\x00daemon\x00", "\x00popen\x00",
		"\x00system\x00", "\x00posix_spawn")
	// GoogleTest's macros call this inline function, so an optimised program has only its name for the debugger.
	const deathTest = "MakeDeathTestMatcher"
	b.hasDeathTests = b.sanitized && (mentions(".strtab", deathTest) ||
		mentions(".strtab", "DeathTest") && mentions(".debug_str", deathTest))
	return b
}

// checkInstrumented looks, in a sanitizers' tree, for binaries that no target of its own made,
// such as those of a nested project. It returns a failure if the tests ran one, and otherwise a warning.
func checkInstrumented(lease *build.Lease, ran []*build.Test) (failure, warning string) {
	tree := lease.Tree.Info()
	// A system that learns of its programs by building them has seen every compiler run.
	if !tree.Variant || !strings.HasPrefix(tree.RelDir, buildtree.SanitizersDir+"/") || tree.DescribedByBuild {
		return "", ""
	}
	targets, _ := lease.Tree.Targets() // They were read when the tree was taken.
	seen, hasProgram := map[string]bool{}, false
	for _, target := range targets {
		for _, file := range target.Artifacts {
			seen[filepath.Clean(file)] = len(target.Compiled) > 0 || target.Kind == build.Executable
		}
		hasProgram = hasProgram || target.Kind == build.Executable
	}
	var plain, used []string
	examine := func(path string) {
		if seen[path] {
			return
		}
		seen[path] = true
		if b := readBinary(path); b.native && !b.sanitized || isPlainArchive(path) {
			plain = append(plain, path)
		}
	}
	_ = filepath.WalkDir(tree.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains(
			[]string{"CMakeFiles", "meson-private", "vcpkg_installed", ".git", tree.StateDir}, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil && (info.Mode()&0o100 != 0 || filepath.Ext(path) == ".a") {
				examine(path)
			}
		}
		return nil
	})
	for _, test := range ran {
		// A tool in the workspace, such as an interpreter, may be there to start a program of the tree.
		if len(test.Command) > 0 && workfs.Holds(lease.FS.Root(), test.Command[0]) &&
			!strings.Contains(strings.Join(test.Command[1:], " "), tree.Dir) {
			examine(filepath.Clean(test.Command[0]))
		}
	}
	for i, path := range plain {
		plain[i], _ = lease.FS.Rel(path)
		if !hasProgram || slices.ContainsFunc(ran, func(test *build.Test) bool { return runs(test, path) }) {
			used = append(used, plain[i])
		}
	}
	switch {
	case len(used) > 0:
		return bound.Few(used) + NotInstrumented, ""
	case len(plain) > 0:
		return "", "not checked, because the sanitizers' flags did not reach them: " + bound.Few(plain)
	}
	return "", ""
}

// isPlainArchive reports whether a file is a static library in which no object names a sanitizer.
func isPlainArchive(path string) bool {
	if filepath.Ext(path) != ".a" {
		return false
	}
	data := readStart(path, 64<<20)
	return bytes.HasPrefix(data, []byte("!<arch>")) && !bytes.Contains(data, []byte("san_")) &&
		!bytes.Contains(data, []byte("-fsanitize="))
}

// runs reports whether a test's command, or a script in it, names a program.
func runs(test *build.Test, program string) bool {
	return slices.Contains(wordsOf(test), filepath.Base(program))
}

// wordsOf returns the words in a test's command and in the scripts that it names. Of a path, it has the last part.
func wordsOf(test *build.Test) []string {
	text := strings.Join(test.Command, " ")
	for _, word := range test.Command {
		path := hostfs.Abs(test.Dir, word)
		if start := readStart(path, 4); len(start) > 0 && string(start) != elf.ELFMAG {
			text += " " + string(readStart(path, 64<<10))
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=;|&<>(),", r) })
	for i, word := range words {
		words[i] = filepath.Base(word)
	}
	return words
}

// readStart returns the first bytes of a regular file, or nothing.
func readStart(path string, size int64) []byte {
	if !hostfs.IsFile(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, size)) // What was read is enough to go by.
	return data
}
