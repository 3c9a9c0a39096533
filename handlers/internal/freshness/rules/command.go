package rules

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

func split(command string) []string {
	if runtime.GOOS == "windows" {
		command = filepath.ToSlash(command)
	}
	words, err := shellquote.Split(command)
	if err != nil {
		return strings.Fields(command)
	}
	return words
}

// arguments splits a command that runs in dir, and reads its response files.
func arguments(command, dir string) (words []string) {
	for _, word := range split(command) {
		if name, ok := strings.CutPrefix(word, "@"); ok {
			text, _ := treefile.Read(hostfs.Abs(dir, name))
			words = append(words, split(string(text))...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// workingDir returns the folder to which a command of CMake's changes first.
func workingDir(command, otherwise string) string {
	first, _, _ := strings.Cut(command, " && ")
	_, dir, found := strings.Cut(first, "cd ")
	if words := split(strings.TrimPrefix(dir, "/D ")); found && len(words) == 1 && filepath.IsAbs(words[0]) {
		return filepath.Clean(words[0])
	}
	return otherwise
}

// values returns what follows each use of the options, in the same word or as the next one.
func values(words []string, options ...string) (found []string) {
	for i, word := range words {
		for _, option := range options {
			if value, ok := strings.CutPrefix(word, option); ok && value != "" {
				found = append(found, strings.TrimPrefix(value, "="))
			} else if ok && i+1 < len(words) {
				found = append(found, words[i+1])
			}
		}
	}
	return found
}

// SearchPath returns the folders in which a compiler that runs in dir looks for headers, in order.
func SearchPath(words []string, dir string) []string {
	folders := func(options ...string) []string {
		found := values(words, options...)
		for i := range found {
			found[i] = hostfs.Abs(dir, found[i])
		}
		return found
	}
	system := folders("-isystem", "-imsvc", "-external:I", "/external:I")
	// A folder that is named in both ways is searched as a system folder.
	plain := slices.DeleteFunc(folders("-I", "/I"), func(folder string) bool { return slices.Contains(system, folder) })
	return slices.Concat(folders("-iquote"), plain, system, folders("-idirafter"))
}

// LinkerInputs returns the scripts and libraries that the options of a linker that runs in dir name. For -l,
// it gives every file that could be meant in the folders of -L, whether or not it exists.
func LinkerInputs(words []string, dir string) (files []string) {
	var flat []string
	for _, word := range words {
		if list, ok := strings.CutPrefix(word, "-Wl,"); ok {
			flat = append(flat, strings.Split(list, ",")...)
		} else if word != "-Xlinker" {
			flat = append(flat, word)
		}
	}
	folders := values(flat, "-L")
	for _, script := range values(flat, "-T", "--script", "--version-script", "--dynamic-list", "-specs", "--specs") {
		files = append(files, script)
		for _, folder := range folders {
			files = append(files, filepath.Join(folder, script))
		}
	}
	for _, library := range values(flat, "-l") {
		names := []string{"lib" + library + ".a", "lib" + library + ".so"}
		if name, exact := strings.CutPrefix(library, ":"); exact {
			names = []string{name}
		}
		for _, folder := range folders {
			for _, name := range names {
				files = append(files, filepath.Join(folder, name))
			}
		}
	}
	for i, word := range flat {
		isOutput := i > 0 && slices.Contains([]string{"-o", "-soname", "--out-implib"}, flat[i-1])
		if !isOutput && !strings.HasPrefix(word, "-") && cxxfile.HasExtension(word, ".a", ".so", ".o", ".ld", ".lds") {
			files = append(files, word)
		}
	}
	for i := range files {
		files[i] = hostfs.Abs(dir, files[i])
	}
	return files
}
