package compdb

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// An Invocation is a unit's command as the build runs it, without launchers and with response files expanded.
type Invocation struct {
	Compiler string
	// Flags are its options in order, each with the word that is its value, if it has one. They lack the source.
	Flags [][]string
	// Language is as for -x. MSVC means that the options are those of cl.
	Language string
	MSVC     bool
}

// Invocation reads a unit's entry again, since units keep only the flags that Clang's tools need.
func (p *Project) Invocation(ctx context.Context, u *Unit) (in Invocation, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	file, err := os.Open(p.database.path)
	if err != nil {
		return in, err
	}
	defer file.Close()
	l := loader{Project: p, sets: map[string]*flagSet{}, texts: map[string]string{}, options: map[option]*option{}}
	err = decode(file, func(e entry) error {
		if in.Compiler != "" || p.disk.withRealFolder(joinPath(hostfs.Abs(p.opts.Dir, e.Directory), e.File)) != u.File {
			return ctx.Err()
		}
		if other := l.unit(e); other != nil && other.ID() == u.ID() {
			words := e.words()
			in = Invocation{Compiler: words[0], Language: u.flags.language, MSVC: u.flags.msvc}
			in.Flags = groupFlags(p.expandResponses(u.Directory, words[1:], 0), u, e.File)
		}
		return nil
	})
	if err == nil && in.Compiler == "" {
		err = errors.New("it has changed meanwhile")
	}
	return in, err
}

// groupFlags puts each option together with its value, and drops the input.
func groupFlags(words []string, u *Unit, file string) (flags [][]string) {
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		word, needsValue := words[i], false
		switch {
		case word == file || hostfs.Abs(u.Directory, word) == hostfs.Abs(u.Directory, file):
			continue
		case len(word) > 1 && u.flags.msvc && (word[0] == '/' || word[0] == '-'):
			_, needsValue = msvcOption(word)
		case len(word) > 1 && word[0] == '-':
			_, needsValue = gnuOption(word)
		case !strings.HasPrefix(word, "@") && hostfs.IsFile(hostfs.Abs(u.Directory, word)):
			continue // A command that also links has more inputs.
		}
		start := i
		if needsValue && i+1 < len(words) {
			i++
		}
		// An option of Clang's front end has an -Xclang before its value too.
		if word == "-Xclang" && i+2 < len(words) && words[i+1] == "-Xclang" && !strings.HasPrefix(words[i+2], "-") {
			i += 2
		}
		flags = append(flags, words[start:i+1:i+1])
	}
	return flags
}

// ReadsBuildProducts reports whether compiling a unit by itself may read something out of date that only a
// build makes: a generated file, a precompiled header or a module.
func (p *Project) ReadsBuildProducts(u *Unit) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	isPrecompiled := func(header string) bool {
		return isPrecompiledStub(header) ||
			slices.ContainsFunc(append(u.IncludeFolders(), u.Directory), func(dir string) bool {
				return hostfs.Exists(hostfs.Abs(dir, header)+".gch") || hostfs.Exists(hostfs.Abs(dir, header)+".pch")
			})
	}
	return !hostfs.IsFile(u.File) || p.generatedDoubt(u) != "" || len(importsOf(closure(p.rootsOf(u)))) > 0 ||
		u.flags.has("-include-pch", "-fpch-preprocess", "@") ||
		slices.ContainsFunc(u.flags.values("-include"), isPrecompiled)
}
