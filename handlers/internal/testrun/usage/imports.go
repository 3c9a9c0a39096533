package usage

import (
	"debug/elf"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A Reach says how far beyond itself a program can go.
type Reach int

const (
	// SelfContained programs import nothing that opens a file or starts a program.
	SelfContained Reach = iota
	// OpensFiles includes starting programs in the way that a test framework starts itself again.
	OpensFiles
	// StartsAnything is for programs that load libraries or call a shell, and for all that cannot be read.
	StartsAnything
)

var (
	runtimeLibrary = lazy.Regexp(`^(lib(c|m|stdc\+\+|c\+\+|c\+\+abi|gcc_s|unwind|pthread|dl|rt|atomic)\.|ld-)`)
	startsAnything = lazy.Regexp(`^(system|popen|posix_spawnp?|dlm?open|exec(l|lp|le|vp|vpe))$`)
	opensFiles     = lazy.Regexp(`open|exec|fork|clone|syscall|dlv?sym|stat(at|x|v?fs)?(64)?$|access|glob|scandir|ftw|` +
		`readlink|realpath|wordexp|setlocale|textdomain|fstream|filebuf|basic_file|filesystem`)
)

// Programs reads what the programs of a tree import, each only once.
type Programs struct {
	// libraries holds the tree's shared libraries, by their names without a version.
	libraries map[string]string
	known     map[string]Reach
}

// NewPrograms takes the tree's targets.
func NewPrograms(targets []build.Target) *Programs {
	p := &Programs{libraries: map[string]string{}, known: map[string]Reach{}}
	for _, target := range targets {
		if target.Kind == build.SharedLibrary && len(target.Artifacts) > 0 {
			p.libraries[withoutVersion(target.Artifacts[0])] = target.Artifacts[0]
		}
	}
	return p
}

func withoutVersion(library string) string {
	name, _, _ := strings.Cut(filepath.Base(library), ".so")
	return name
}

// Reach returns that of a test's program and of the libraries that it is linked to.
func (p *Programs) Reach(test *build.Test) Reach {
	if len(test.Command) == 0 {
		return StartsAnything
	}
	for _, entry := range test.Environment {
		if strings.HasPrefix(entry, "LD_PRELOAD=") {
			return StartsAnything
		}
	}
	return p.reach(test.Command[0])
}

func (p *Programs) reach(file string) Reach {
	if _, ok := p.known[file]; !ok {
		p.known[file] = SelfContained // Libraries may need each other.
		p.known[file] = p.read(file)
	}
	return p.known[file]
}

func (p *Programs) read(name string) (reach Reach) {
	if !treefile.Exists(name) {
		return StartsAnything
	}
	file, err := elf.Open(name)
	if err != nil {
		return StartsAnything
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	libraries, _ := file.ImportedLibraries()
	if err != nil || len(libraries) == 0 && !strings.Contains(filepath.Base(name), ".so") {
		return StartsAnything // It is linked statically.
	}
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF && startsAnything.Get().MatchString(symbol.Name) {
			return StartsAnything
		}
		if symbol.Section == elf.SHN_UNDEF && opensFiles.Get().MatchString(symbol.Name) {
			reach = OpensFiles
		}
	}
	for _, library := range libraries {
		if own, ok := p.libraries[withoutVersion(library)]; ok {
			reach = max(reach, p.reach(own))
		} else if !runtimeLibrary.Get().MatchString(library) {
			reach = max(reach, OpensFiles)
		}
	}
	return reach
}
