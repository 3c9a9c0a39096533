package compdb

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
)

// maxNeighbours bounds the flag sets that are tried on a file's #include lines.
const maxNeighbours = 32

// Guess makes up a unit for a file that no build reads. It has the flags of a
// near unit in the file's language: the one that finds most of its headers.
func (p *Project) Guess(file string) *Unit {
	p.mu.Lock()
	defer p.mu.Unlock()
	file = p.disk.withRealFolder(file)
	neighbours := p.neighbours(file)
	language := languageOfName(file)
	if language == "" {
		language = langCXX
		if len(neighbours) > 0 && neighbours[0].isC() && mayBeC(file) {
			language = neighbours[0].language
		}
	}
	isC := language == langC || language == langObjC
	alike := slices.DeleteFunc(slices.Clone(neighbours), func(f *flagSet) bool { return f.isC() != isC })
	if len(alike) > 0 {
		neighbours = alike
	}

	line := commandLine{driver: "clang", language: language}
	set := &flagSet{directory: p.opts.Root, language: language}
	if len(neighbours) == 0 {
		if !isC {
			line.driver, line.options = "clang++", []option{{"-std", "gnu++20"}}
		}
		line.options = append(line.options, parseCommandLine(line.driver, p.opts.FallbackFlags, file).options...)
	} else {
		lender := p.bestLender(file, neighbours[:min(len(neighbours), maxNeighbours)])
		line.driver, set.directory, set.msvc = lender.driver, lender.directory, lender.msvc
		for _, o := range lender.options {
			// A precompiled header may include the file, or be in the other language.
			ofLanguage := o.name == "-std" || o.name == "-include" || strings.HasPrefix(o.name, "/std:")
			if !(ofLanguage && lender.isC() != isC) && o.name != "@" {
				line.options = append(line.options, *o)
			}
		}
	}
	set.id, set.driver = line.id(set.directory), line.driver
	g := p.includes()
	if known := g.guesses[file]; known != nil && known.flags.id == set.id {
		return known
	}
	for _, o := range line.options {
		set.options = append(set.options, &o)
	}
	set.compiler = p.compilerOf(set)
	g.guesses[file] = &Unit{File: file, Directory: set.directory, flags: set, guessed: true}
	return g.guesses[file]
}

// neighbours returns the flag sets, those of the units nearest to a file first.
func (p *Project) neighbours(file string) (sets []*flagSet) {
	nearness := map[*flagSet]int{}
	dir, name := filepath.Dir(file), stem(file)
	for _, u := range p.units {
		score := 1 + 4*sharedFolders(u.File, file)
		if filepath.Dir(u.File) == dir {
			score += 2
		}
		if stem(u.File) == name {
			score++
		}
		if nearness[u.flags] == 0 {
			sets = append(sets, u.flags)
		}
		nearness[u.flags] = max(nearness[u.flags], score)
	}
	slices.SortStableFunc(sets, func(a, b *flagSet) int { return cmp.Compare(nearness[b], nearness[a]) })
	return sets
}

func (p *Project) bestLender(file string, sets []*flagSet) (best *flagSet) {
	most := -1
	for _, f := range sets {
		found := 0
		for _, d := range p.disk.file(p.disk.target(file)).scanned().directives {
			if h, ok := parseHeaderName(d.operand); ok && d.isInclude() {
				if at := p.resolve(p.searchPathOf(f), filepath.Dir(file), h); at.path != "" {
					found++
				}
			}
		}
		if found > most {
			best, most = f, found
		}
	}
	return best
}

// mayBeC reports whether neither a header's name nor its text is plainly C++.
func mayBeC(file string) bool {
	if cxxfile.IsHeader(file) && !cxxfile.HasExtension(file, ".h") ||
		cxxfile.HasExtension(file, ".ipp", ".tpp", ".tcc", ".txx") {
		return false
	}
	text := (&snapshot{path: file}).read()
	if strings.Contains(text, "__cplusplus") {
		return true
	}
	for t := range cxxlex.Tokens(text) {
		if t.Text == "namespace" || t.Text == "template" || t.Text == "class" || strings.HasPrefix(text[t.Offset:], "::") {
			return false
		}
	}
	return true
}
