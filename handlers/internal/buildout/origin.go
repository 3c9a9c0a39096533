package buildout

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// This file finds the files that other programs than the compiler mean: a code generator, and the CMake of a nested
// project. Both print paths from a folder that the output does not name.

// maxVisited bounds the entries that a search of a folder looks at.
const maxVisited = 50000

// walkFiles visits the files below dir, but for those in hidden folders and in those that skip names.
func walkFiles(dir string, skip func(path string) bool, visit func(path string)) {
	visited := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case visited > maxVisited:
			return fs.SkipAll
		case err != nil || path == dir:
		case !entry.IsDir():
			visit(path)
		case strings.HasPrefix(entry.Name(), ".") || skip(path):
			return fs.SkipDir
		}
		return nil
	})
}

// toolPlace matches "msg.proto:4:3: text", Bison's "parse.y:3.1-5: text" and a frame of a Python traceback.
var toolPlace = lazy.Regexp(`^(?:[\w.+-]+: )?([^\s:"]+\.\w+):(\d+)(?:[:.](\d+))?[\d.-]*:|^ +File "([^"]+)", line (\d+)`)

// placeIn returns the line of the user's that a failed program's output names: the first, or the last of a traceback.
func (p *Parser) placeIn(lines []string, command string) (at place) {
	for _, line := range lines {
		match := toolPlace.Get().FindStringSubmatch(line)
		if match == nil || strings.Contains(strings.ToLower(line), "warning: ") {
			continue
		}
		found := p.findInput(match[1]+match[4], command)
		if found == nil || !found.own {
			continue
		}
		at = place{file: found}
		at.line, _ = strconv.Atoi(match[2] + match[5])
		at.column, _ = strconv.Atoi(match[3])
		if match[1] != "" {
			break
		}
	}
	return at
}

// findInput finds a file that a generator named: in its command, from the usual folders, or as the only source
// whose path ends that way.
func (p *Parser) findInput(printed, command string) *file {
	suffix := string(filepath.Separator) + filepath.FromSlash(printed)
	for word := range strings.FieldsSeq(command) {
		if word = strings.Trim(word, `"'`); isAbs(word) && strings.HasSuffix(word, suffix) && hostfs.IsFile(word) {
			return p.resolve(word)
		}
	}
	if f := p.resolve(printed); f == nil || hostfs.IsFile(f.path) {
		return f
	}
	if p.sources == nil {
		p.sources = []string{}
		walkFiles(p.opts.SourceDir, func(dir string) bool { return dir == p.opts.BuildDir },
			func(path string) { p.sources = append(p.sources, path) })
	}
	ends := func(path string) bool { return strings.HasSuffix(path, suffix) }
	if i := slices.IndexFunc(p.sources, ends); i >= 0 && !slices.ContainsFunc(p.sources[i+1:], ends) {
		return p.resolve(p.sources[i])
	}
	return nil
}

// A nestedPath is a relative path that a CMake printed during a step of the build, such as an ExternalProject's.
type nestedPath struct {
	printed string
	// project is the name in "Performing configure step for 'name'", and command is the step's. Both may be unknown.
	project, command string
}

// nestedFile returns a file whose path is settled by placeNested, once that CMake has written its cache.
func (p *Parser) nestedFile(printed string) *file {
	key := nestedPath{printed, p.steps.project, p.steps.outerCommand}
	if p.nested[key] == nil {
		guess := p.resolve(filepath.Join(p.opts.SourceDir, printed))
		if guess == nil || len(p.nested) == maxRemarks {
			return guess
		}
		p.nested[key] = &file{path: guess.path, own: guess.own}
	}
	return p.nested[key]
}

// placeNested moves each nested path to the sources of the nested tree that it fits best.
func (p *Parser) placeNested() {
	if len(p.nested) == 0 {
		return
	}
	trees := p.nestedTrees()
	for key, f := range p.nested {
		fit := func(t nestedTree) (n int) {
			if strings.Contains(key.command+" ", filepath.ToSlash(t.dir)+" ") {
				n += 2
			}
			if key.project != "" && strings.Contains(strings.TrimPrefix(t.dir, p.opts.BuildDir), key.project) {
				n++
			}
			return n
		}
		having := slices.DeleteFunc(slices.Clone(trees), func(t nestedTree) bool {
			return !hostfs.IsFile(filepath.Join(t.source, key.printed))
		})
		if len(having) > 0 {
			best := slices.MaxFunc(having, func(a, b nestedTree) int {
				return cmp.Or(cmp.Compare(fit(a), fit(b)), a.configured.Compare(b.configured))
			})
			f.path = filepath.Join(best.source, key.printed)
		}
	}
}

type nestedTree struct {
	dir, source string
	configured  time.Time
}

// nestedTrees returns the CMake trees below the build folder.
func (p *Parser) nestedTrees() (trees []nestedTree) {
	skip := func(dir string) bool { return filepath.Base(dir) == "CMakeFiles" || filepath.Base(dir) == "_deps" }
	walkFiles(p.opts.BuildDir, skip, func(path string) {
		dir, name := filepath.Split(path)
		if dir = filepath.Clean(dir); name != "CMakeCache.txt" || dir == p.opts.BuildDir || !hostfs.IsFile(path) {
			return
		}
		cache, _ := os.ReadFile(path)
		_, rest, found := bytes.Cut(cache, []byte("\nCMAKE_HOME_DIRECTORY:INTERNAL="))
		source, _, _ := bytes.Cut(rest, []byte("\n"))
		// CMake writes this file on every run, and the cache only when it changes.
		if info, err := os.Stat(filepath.Join(dir, "CMakeFiles", "cmake.check_cache")); found && err == nil {
			trees = append(trees, nestedTree{dir, string(bytes.TrimSpace(source)), info.ModTime()})
		}
	})
	return trees
}
