package record

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// unvouched stands in [Log.Unseen] for the time of a binary that none of the server's builds made.
const unvouched = -1

// Rules are what the caller knows of the Makefiles.
type Rules struct {
	// Source is the absolute folder of the project's headers.
	Source string
	// Settings returns the files that decide the flags of the commands in a folder.
	Settings func(dir string) []string
	// Recipe reports whether a file is known to have a recipe of its own, and whether Make
	// may do only a part of the work for it, as with $? or double-colon rules.
	Recipe func(file string) (own, partial bool)
	// Tracked returns those of the files that are under version control.
	Tracked func(files []string) map[string]bool
	// Outdated has the outputs whose sources, headers or Makefiles are not the ones that they were made from.
	Outdated map[string]bool
}

// Expire has Make make again each file that may not match its inputs, whether or not the Makefile lists them.
// That includes the binaries that no shim saw being made. It touches none of them: see [Log.Remake].
func (l *Log) Expire(rules Rules) error {
	c := &check{log: l, rules: rules, times: map[string]int64{}, outdated: map[*Step]bool{}}
	c.sources = map[string]map[string]freshness.Identity{}
	c.lastHiddenEdit = sync.OnceValue(func() int64 { return lastHiddenEdit(rules.Source, l.Tree) })
	l.expired, l.found, l.recipe = map[string]int64{}, map[string]int64{}, rules.Recipe
	for output, s := range l.Steps {
		// Only the audit's findings need a look, and the steps that it passes over.
		if _, outdated := rules.Outdated[output]; (outdated || s.Made == 0) && slices.ContainsFunc(s.Sources, isGone) {
			l.changed = true
			l.orphan(output)
			l.noteLeftover(s)
			defer delete(l.Steps, output)
		}
	}
	l.dropLeftovers(rules.Tracked)
	for object := range l.Leftovers {
		l.orphan(object) // Make may have put it back.
	}
	l.expireUnfinished()
	for output, s := range l.Steps {
		if outdated := c.isOutdated(s); outdated && c.timeOf(output) != 0 {
			l.expired[output] = c.timeOf(output)
			c.doubtMembers(s)
			s.Expired, l.changed = true, l.changed || !s.Expired
		}
	}
	var doubtful []string
	for _, binary := range l.unrecorded() {
		made := c.timeOf(binary)
		if l.found[binary] = made; made != l.Unseen[binary] || c.lastHiddenEdit() > made {
			doubtful = append(doubtful, binary)
		}
	}
	tracked := rules.Tracked(doubtful)
	for _, binary := range doubtful {
		if !tracked[binary] || !isPrebuilt(binary) && c.lastHiddenEdit() > c.timeOf(binary) {
			l.expired[binary] = c.timeOf(binary)
		}
	}
	return l.writeRemakeRules()
}

// isPrebuilt reports whether a binary is an object or a library with no source beside it.
func isPrebuilt(binary string) bool {
	return filepath.Ext(binary) != "" && len(sourcesBeside(binary)) == 0
}

func sourcesBeside(binary string) (sources []string) {
	for _, extension := range []string{".c", ".cc", ".cpp", ".cxx"} {
		if source := withoutExtension(binary) + extension; hostfs.IsFile(source) {
			sources = append(sources, source)
		}
	}
	return sources
}

// orphan notes, in the archives that hold an object, that its source is gone.
func (l *Log) orphan(object string) {
	for _, s := range l.Steps {
		if s.Kind == Archive && slices.Contains(s.Inputs, object) && !slices.Contains(s.Orphans, object) {
			s.Orphans = append(s.Orphans, object)
		}
	}
}

// MayBeIdle reports whether it is worth asking Make if it has nothing to do.
func (l *Log) MayBeIdle() bool { return len(l.Steps) > 0 && len(l.expired) == 0 && !l.NeverIdle }

// IsStale reports whether a file that a step made was found outdated, and has not been made since.
func (l *Log) IsStale(file string) bool {
	s := l.Steps[file]
	return s != nil && s.Expired && l.expired[file] != 0 && l.expired[file] == timeOf(file)
}

// Kept returns the outdated files that Make did not make again, although it has since made others from them.
func (l *Log) Kept() (files []string) {
	for _, s := range l.latest {
		for _, input := range s.Inputs {
			if s.Kind != Archive && l.IsStale(input) {
				files = append(files, input)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// libtoolObject returns the file that stands for an object in the rules, if libtool compiled it.
func libtoolObject(object string) string {
	return strings.TrimSuffix(libtool.Wrapper(object), ".o") + ".lo"
}

// A check looks at each file once.
type check struct {
	log            *Log
	rules          Rules
	times          map[string]int64
	outdated       map[*Step]bool
	lastHiddenEdit func() int64
	// sources has the sources of each folder that was listed.
	sources map[string]map[string]freshness.Identity
}

func (c *check) timeOf(file string) int64 {
	t, known := c.times[file]
	if !known {
		t = timeOf(file)
		c.times[file] = t
	}
	return t
}

func (c *check) isOutdated(s *Step) bool {
	if outdated, known := c.outdated[s]; known {
		return outdated
	}
	c.outdated[s] = false // A step may read its own output.
	c.outdated[s] = c.examine(s)
	return c.outdated[s]
}

func (c *check) examine(s *Step) bool {
	made := c.timeOf(s.Output)
	switch {
	case made == 0:
		// Make deletes intermediate files, and what was linked from them must still follow their sources.
		made = s.Made
	case made != s.Made:
		// Someone else has built it, perhaps with other headers or flags.
		return true
	}
	_, outdated := c.rules.Outdated[s.Output]
	if outdated || len(s.Orphans) > 0 || s.Untraced && c.lastHiddenEdit() > made || c.mayLackSource(s, made) {
		return true
	}
	isRemade := func(input string) bool {
		maker := c.log.Steps[input]
		if maker == nil {
			return c.log.isLeftover(input)
		}
		changed := c.timeOf(input)
		return changed > made || changed == 0 && maker.Made > made || c.isOutdated(maker)
	}
	return slices.ContainsFunc(s.Inputs, isRemade) || c.rulesChanged(s, made)
}

func (c *check) rulesChanged(s *Step, since int64) bool {
	return slices.ContainsFunc(c.rules.Settings(s.Dir), func(file string) bool { return c.timeOf(file) > since })
}

// doubtMembers has an archive whose Makefile has changed lose its outdated members.
// Those that the Makefile still lists are compiled again, and so come back.
func (c *check) doubtMembers(s *Step) {
	if s.Kind != Archive || !c.rulesChanged(s, s.Made) {
		return
	}
	for _, member := range s.Inputs {
		if maker := c.log.Steps[member]; maker != nil && c.isOutdated(maker) && !slices.Contains(s.Orphans, member) {
			s.Orphans, c.log.changed = append(s.Orphans, member), true
		}
	}
}

// mayLackSource reports whether a source has come, with an old time, into a folder from which a step compiles
// and links at once. A wildcard would now list it, and Make would see nothing new.
func (c *check) mayLackSource(s *Step, made int64) bool {
	if s.Kind == Object {
		return false
	}
	seen := map[string]bool{}
	for _, source := range s.Sources {
		if dir := filepath.Dir(source); !seen[dir] && c.timeOf(dir) > made {
			seen[dir] = true
			for file, id := range c.sourcesIn(dir) {
				if id.Modified <= made && id.Changed > made && !slices.Contains(s.Sources, file) {
					return true
				}
			}
		}
	}
	return false
}

func (c *check) sourcesIn(dir string) map[string]freshness.Identity {
	if c.sources[dir] == nil {
		c.sources[dir] = map[string]freshness.Identity{}
		entries, _ := os.ReadDir(dir) // A folder that is gone has no sources.
		for _, entry := range entries {
			if file := filepath.Join(dir, entry.Name()); isSource(file) {
				c.sources[dir][file] = freshness.Identify(file)
			}
		}
	}
	return c.sources[dir]
}

// AdoptOthersBuilds takes the outputs that someone else has built again for the work of the recorded
// steps. That is right only of Makefiles that follow the headers themselves, and whose flags are fixed.
func (l *Log) AdoptOthersBuilds() error {
	for _, s := range l.Steps {
		if made := timeOf(s.Output); made != 0 && made != s.Made {
			s.Made, s.Started, s.Expired, l.changed = made, 0, false, true
		}
	}
	return l.store()
}

// lastHiddenEdit returns the time of the last change that a Makefile may have missed.
func lastHiddenEdit(dirs ...string) (newest int64) {
	for _, top := range slices.Compact(dirs) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && path != top && IsForeignFolder(path):
				return filepath.SkipDir
			case cxxfile.IsCode(path):
				// Make sees a source change by itself, unless the source came with an old time.
				if id := freshness.Identify(path); !isSource(path) || id.Changed-id.Modified > int64(time.Second) {
					newest = max(newest, id.Modified, id.Changed)
				}
			}
			return nil
		})
	}
	return newest
}

// IsForeignFolder reports whether a folder in a project belongs to some tool or to another build.
func IsForeignFolder(dir string) bool {
	name := filepath.Base(dir)
	return slices.Contains([]string{".git", ".hg", ".svn", ".cache", ".venv", "node_modules"}, name) ||
		strings.HasPrefix(name, ".forgemcp") || buildtree.IsBookkeeping(name) || buildtree.IsOutput(dir)
}

// A folder is what a folder of the tree held when its time was Changed.
type folder struct {
	Changed  int64    `json:"changed"`
	Folders  []string `json:"folders,omitempty"`
	Binaries []string `json:"binaries,omitempty"`
	// NoRevisions means that nothing in it is named as RCS and SCCS name their files.
	NoRevisions bool `json:"no_revisions,omitempty"`
}

// MayHaveRevisions reports whether Make might check a file out of RCS or SCCS, in the tree or the source folder.
func (l *Log) MayHaveRevisions(source string) bool {
	var visit func(dir string) bool
	visit = func(dir string) bool {
		f := l.folder(dir)
		return !f.NoRevisions ||
			slices.ContainsFunc(f.Folders, func(name string) bool { return visit(filepath.Join(dir, name)) })
	}
	return visit(l.Tree) || source != l.Tree && visit(source)
}

// folder lists a folder only if it has changed.
func (l *Log) folder(dir string) *folder {
	if now := timeOf(dir); l.Folders[dir] == nil || l.Folders[dir].Changed != now {
		l.Folders[dir], l.changed = readFolder(dir, now), true
	}
	return l.Folders[dir]
}

func holdsRevisions(entry fs.DirEntry) bool {
	name := entry.Name()
	return name == "RCS" || name == "SCCS" || strings.HasSuffix(name, ",v") || strings.HasPrefix(name, "s.")
}

// unrecorded returns the tree's objects and programs that no step is known to make.
func (l *Log) unrecorded() (binaries []string) {
	var visit func(dir string)
	visit = func(dir string) {
		f := l.folder(dir)
		for _, name := range f.Binaries {
			file := filepath.Join(dir, name)
			object := strings.TrimSuffix(name, ".lo") + ".o"
			if l.Steps[file] == nil && l.Steps[filepath.Join(dir, object)] == nil &&
				l.Steps[filepath.Join(dir, libtool.ObjectDir, object)] == nil {
				binaries = append(binaries, file)
			}
		}
		for _, name := range f.Folders {
			visit(filepath.Join(dir, name))
		}
	}
	visit(l.Tree)
	return binaries
}

func readFolder(dir string, changed int64) *folder {
	entries, _ := os.ReadDir(dir)
	f := &folder{Changed: changed, NoRevisions: !slices.ContainsFunc(entries, holdsRevisions)}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && !IsForeignFolder(path) {
			f.Folders = append(f.Folders, entry.Name())
		} else if IsBinary(path, entry) {
			f.Binaries = append(f.Binaries, entry.Name())
		}
	}
	return f
}

// IsBinary reports whether a file is an object, a library or a compiled program.
func IsBinary(path string, entry fs.DirEntry) bool {
	if !entry.Type().IsRegular() || cxxfile.IsCode(path) {
		return false
	}
	if cxxfile.HasExtension(path, ".o", ".lo", ".a", ".gch", ".exe") {
		return true
	}
	// Objects for a shared library often have an extension of their own, such as .pico.
	mayBeObject := strings.HasSuffix(filepath.Ext(path), "o") || cxxfile.HasExtension(path, ".obj", ".os")
	if info, err := entry.Info(); err != nil || info.Mode()&0o111 == 0 && !mayBeObject {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, _ = file.Read(magic[:]) // What is too short matches nothing.
	return slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x64\x86"},
		func(prefix string) bool { return strings.HasPrefix(string(magic[:]), prefix) })
}
