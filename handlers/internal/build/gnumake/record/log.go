package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

const (
	logName    = "steps.json"
	logVersion = 1
)

// A Log is all that is known of how a tree's files were made.
type Log struct {
	Version int `json:"version"`
	// Tree is absolute. A log that was copied along with its tree is not used.
	Tree string `json:"tree"`
	// Steps are keyed by their output.
	Steps map[string]*Step `json:"steps"`
	// SystemFiles are the system's headers that the steps have read. Most steps read the same ones.
	SystemFiles []string `json:"system_files,omitempty"`
	// Folders are keyed by their path.
	Folders map[string]*folder `json:"folders"`
	// Unseen holds the times of the binaries that the server's builds made without a shim's seeing it.
	// The tree's other binaries are there as unvouched.
	Unseen map[string]int64 `json:"unseen"`
	// DoubleColon holds the base names of the files that are known to have double-colon rules.
	DoubleColon []string `json:"double_colon,omitempty"`
	// RunByTests are the programs that the tests were seen to run without having Make build them first.
	RunByTests []string `json:"run_by_tests,omitempty"`
	// Unfinished holds the times of the files that were written by a recipe which then failed.
	Unfinished map[string]int64 `json:"unfinished,omitempty"`
	// Leftovers are keyed by the objects whose sources are gone.
	Leftovers map[string]leftover `json:"leftovers,omitempty"`
	// NeverIdle means that Make had work to do but compiled nothing, as with a rule that always runs.
	NeverIdle bool `json:"-"`
	// FailedLinks are those that the last Collect took in.
	FailedLinks []Link `json:"-"`

	shims   Shims
	changed bool
	// stored is the time of the file that the log was read from or last written to.
	stored int64
	// latest are the steps that were collected since the log was opened.
	latest []*Step
	// expired and found hold the times that Expire saw on the outdated files and on the unrecorded binaries.
	expired, found map[string]int64
	recipe         func(file string) (own, partial bool)
}

// A Link is a whole command that links, as it ran in Dir. Output is absolute.
type Link struct {
	Output, Dir string
	Words       []string
}

// Open reads the log of the tree in the absolute folder. One that cannot be read is empty.
func Open(tree string, shims Shims) *Log {
	l := &Log{shims: shims, stored: timeOf(filepath.Join(shims.Dir, logName))}
	err := treefile.ReadJSON(filepath.Join(shims.Dir, logName), l)
	if err != nil || l.Version != logVersion || l.Tree != tree ||
		l.Steps == nil || l.Folders == nil || l.Unseen == nil {
		return &Log{
			Version: logVersion, Tree: tree, shims: shims, changed: true,
			Steps: map[string]*Step{}, Folders: map[string]*folder{}, Unseen: map[string]int64{},
		}
	}
	maps.DeleteFunc(l.Steps, func(_ string, s *Step) bool { return s == nil })
	return l
}

// Reopen is Open for the holder of the tree's lock, who may pass the log that an earlier holder used, or nil.
func Reopen(earlier *Log, tree string, shims Shims) *Log {
	if earlier == nil || earlier.changed || earlier.Tree != tree ||
		earlier.stored != timeOf(filepath.Join(shims.Dir, logName)) {
		return Open(tree, shims)
	}
	earlier.latest, earlier.expired, earlier.found = nil, nil, nil
	return earlier
}

// Sorted returns the steps in the order of their outputs.
func (l *Log) Sorted() []*Step {
	return slices.SortedFunc(maps.Values(l.Steps), func(a, b *Step) int { return cmp.Compare(a.Output, b.Output) })
}

// Collect takes in what the shims have noted, and stores the log and the compilation database. env has the
// PATH without the shims. It returns how many steps ran, and how many of them failed.
func (l *Log) Collect(env []string) (ran, failed int, err error) {
	entries, _ := os.ReadDir(l.shims.pending())
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return cmp.Compare(entryTime(a), entryTime(b)) })
	real := treefile.RealPaths()
	indexOf := l.systemFileIndexer()
	l.FailedLinks = nil
	for _, entry := range entries {
		record, isCommand := strings.CutSuffix(filepath.Join(l.shims.pending(), entry.Name()), ".command")
		if !isCommand {
			continue
		}
		data, _ := treefile.Read(record + ".command")
		words := strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
		for _, s := range parse(real(words[0]), words[1:]) {
			// A probe of the compiler leaves no source, or writes to the null device.
			if slices.ContainsFunc(s.Sources, isGone) || strings.HasPrefix(s.Output, "/dev/") {
				continue
			}
			if len(s.Flags) > 0 {
				if path, found := proc.LookPath(s.Flags[0], s.Dir, env); found {
					s.Flags[0] = path
				}
			}
			s.addHeaders(record, indexOf)
			s.Started = entryTime(entry)
			if ran++; hostfs.IsFile(record + ".failed") {
				if failed++; s.Kind == Program || s.Kind == Shared {
					l.FailedLinks = append(l.FailedLinks, Link{s.Output, s.Dir, words[1:]})
				}
			} else {
				s.Made = timeOf(s.Output)
			}
			if old := l.Steps[s.Output]; old != nil && s.Kind == Archive {
				// An archive may be given only the members that have changed.
				held := slices.DeleteFunc(old.Inputs, func(file string) bool { return slices.Contains(old.Orphans, file) })
				s.Inputs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Inputs, held))))
				s.Inputs = slices.DeleteFunc(s.Inputs, isGone)
			}
			l.Steps[s.Output], l.latest, l.changed = s, append(l.latest, s), true
		}
	}
	for _, entry := range entries {
		_ = os.Remove(filepath.Join(l.shims.pending(), entry.Name())) // One that stays is only read again.
	}
	for _, binary := range l.unrecorded() {
		now := timeOf(binary)
		if now == l.Unseen[binary] {
			continue
		}
		if l.found == nil || l.found[binary] == now {
			now = unvouched
		}
		l.Unseen[binary], l.changed = now, l.changed || l.Unseen[binary] != now
	}
	return ran, failed, l.store()
}

// JustMadeFrom returns a function that gives the outputs of the collected compilations which read a file.
func (l *Log) JustMadeFrom() func(file string) []string {
	index := sync.OnceValue(func() map[string][]string {
		outputs := map[string][]string{}
		for _, s := range l.latest {
			if s.Made == 0 || len(s.Sources) == 0 {
				continue
			}
			for _, file := range slices.Concat(s.Sources, s.Inputs) {
				outputs[file] = append(outputs[file], s.Output)
			}
		}
		return outputs
	})
	return func(file string) []string { return index()[treefile.RealPath(file)] }
}

// systemFileIndexer returns a function that gives a file's index in SystemFiles, to which it adds a new one.
func (l *Log) systemFileIndexer() func(string) int {
	indexes := make(map[string]int, len(l.SystemFiles))
	for i, file := range l.SystemFiles {
		indexes[file] = i
	}
	return func(file string) int {
		if _, known := indexes[file]; !known {
			indexes[file], l.SystemFiles = len(l.SystemFiles), append(l.SystemFiles, file)
		}
		return indexes[file]
	}
}

// FilesRead returns all that a step read, but for what other steps make.
func (l *Log) FilesRead(s *Step) []string {
	files := slices.DeleteFunc(slices.Concat(s.Sources, s.Inputs), func(file string) bool { return l.Steps[file] != nil })
	for _, i := range s.System {
		if i >= 0 && i < len(l.SystemFiles) {
			files = append(files, l.SystemFiles[i])
		}
	}
	return files
}

// File returns the path at which the log is stored.
func (l *Log) File() string { return filepath.Join(l.shims.Dir, logName) }

func entryTime(entry os.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

func isGone(file string) bool { return !hostfs.Exists(file) }

// timeOf returns when a file was last written, or zero if it is not there.
func timeOf(file string) int64 {
	if t := treefile.ModTime(file); !t.IsZero() {
		return t.UnixNano()
	}
	return 0
}

func (l *Log) store() error {
	if !l.changed {
		return nil
	}
	if err := treefile.StoreJSON(l.shims.Dir, logName, l); err != nil {
		return err
	}
	l.changed, l.stored = false, timeOf(filepath.Join(l.shims.Dir, logName))
	return l.storeDatabase()
}

// storeDatabase leaves a database that is still right as it is, so that clangd need not read it again.
func (l *Log) storeDatabase() error {
	type entry struct {
		Directory string   `json:"directory"`
		File      string   `json:"file"`
		Output    string   `json:"output"`
		Arguments []string `json:"arguments"`
	}
	var entries []entry
	for _, s := range l.Sorted() {
		// Libtool compiles a source twice, and the two differ only in -fPIC.
		if twin := libtool.Wrapper(s.Output); twin != s.Output && s.Kind == Object && l.Steps[twin] != nil {
			continue
		}
		for _, source := range s.Sources {
			if !cxxfile.HasExtension(source, ".s", ".sx") && !isGone(source) {
				arguments := slices.Concat(s.Flags, []string{"-c", source, "-o", s.Output})
				entries = append(entries, entry{s.Dir, source, s.Output, arguments})
			}
		}
	}
	file := filepath.Join(l.shims.Dir, compdb.FileName)
	if len(entries) == 0 {
		_ = os.Remove(file) // There may be none.
		return nil
	}
	data, err := json.MarshalIndent(entries, "", " ")
	if old, _ := treefile.Read(file); err != nil || bytes.Equal(old, data) {
		return err
	}
	return treefile.Store(l.shims.Dir, compdb.FileName, data)
}
