// Package freshness sees to it that a build's outputs match the files as they are now.
//
// Ninja and Make only ask whether an input is newer than its output. They would keep the
// object of a file that was restored from a backup or saved while the compiler read it,
// or whose header is now found in another folder.
//
// So each tree has a record of what every output was built from, by identity and content.
// An output that no longer matches it is made again, even if the build tool would not notice by
// itself. An output that is new to the record, whoever built it, is trusted only if all
// its inputs were in place before its step began. No input is ever written to.
//
// Make keeps no log of its steps. So where another program built a tree with Make, an input that changed in the
// minute before its output, and after CMake ran, is compiled once more. If another program ran a custom command
// whose output lies among the sources, a warning names that file. ccache is bypassed until a header that is now
// found first has been compiled.
package freshness

import (
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Step is one command of a build. Its paths are absolute and clean.
type Step struct {
	// Output is the file whose removal makes the build tool run the step again.
	Output string
	Kind   Kind
	// Built is the time with which the build tool compares the inputs' times. It is zero if there is no output.
	Built time.Time
	// Started is the earliest that the command can have begun.
	Started time.Time
	// Configured is when the build tool's rules were last written.
	Configured time.Time
	// Unknown means that the list of what the command read has been lost, so that it has to run again.
	Unknown bool
	// Parent is the Output of the step that builds the nested project to which this step belongs, if any.
	Parent string
	// Log is empty unless Ninja runs the step.
	Log LogEntry
	// Reads is called only for an output that is new to the record.
	Reads func() Reads
}

// A LogEntry is the name under which Ninja's log has a step.
type LogEntry struct{ File, Name string }

// RevokedHash stands for the command in an entry that the server added to have a step run again.
const RevokedHash = "0"

// A Kind says what a step does.
type Kind int

const (
	// Custom is any command of the project's own.
	Custom Kind = iota
	Compile
	Link
	// Configure writes the build tool's rules. Its output is made to look old, since the tool cannot do without it.
	Configure
)

// Reads are the files that a step read. Objects and libraries that the same build tool makes are left out.
type Reads struct {
	// Listed are those whose times the build tool looks at, and Unlisted the others.
	Listed, Unlisted []string
	// Search has the folders in which a compiler looks for headers, in order.
	Search []string
}

// A Reader visits every step of a tree. Before it reads a file that tells of the steps, or
// of whether they ran, it passes the file to depend. It is called again only when one of those has changed.
type Reader func(depend func(path string), visit func(Step))

// A Tree is a build tree in one configuration. The caller holds its lock.
type Tree struct {
	// Dir is absolute, and StateDir starts there.
	Dir, StateDir string
	// Configuration is empty unless the tree holds several.
	Configuration string
	// OnlyGenerated means that Dir holds no sources.
	OnlyGenerated bool
	Read          Reader
}

// These empty files in the state folder have the times of the server's last build.
const (
	startStamp = "build-started"
	endStamp   = "build-ended"
)

func (t Tree) generates(path string) bool { return t.OnlyGenerated && workfs.Holds(t.Dir, path) }

func (t Tree) recordName() string {
	if t.Configuration != "" {
		return path.Join(t.StateDir, "inputs-"+path.Base(t.Configuration))
	}
	return path.Join(t.StateDir, "inputs")
}

// Now notes that a build starts, and returns the time by the clock of the tree's file system.
func (t Tree) Now() time.Time {
	name := path.Join(t.StateDir, startStamp)
	_ = treefile.Store(t.Dir, name, nil) // A tree that cannot be written fails its build anyway.
	return treefile.ModTime(filepath.Join(t.Dir, name))
}

// A Tracker keeps the records of the trees that were last used in memory. The zero value
// is ready, and safe for concurrent use.
type Tracker struct {
	mu     sync.Mutex
	recent []*record
}

// An Outcome is what the next build has to know.
type Outcome struct {
	// BypassCache means that a compiler cache may answer with an object whose header is no longer the one found.
	BypassCache bool
	// Kept are the outputs that are out of date, but could not be removed.
	Kept []string
}

// Invalidate makes the build tool redo every step whose output does not match its inputs.
func (tr *Tracker) Invalidate(tree Tree) Outcome {
	r := tr.take(tree)
	defer tr.put(tree, r)
	newAudit(tree, r, time.Time{}).run()
	return Outcome{Kept: r.invalidate(tree), BypassCache: len(r.Shadowed) > 0}
}

// Record notes what a build made, even one that failed or was cancelled. It removes nothing. It reports
// whether the build itself changed a file without redoing the steps that read it, as a copy with an old time does.
func (tr *Tracker) Record(tree Tree, started time.Time) (incomplete bool) {
	r := tr.take(tree)
	defer tr.put(tree, r)
	a := newAudit(tree, r, started)
	a.run()
	return a.incomplete
}

// RecordIdle is Record for a build that had nothing to do, but may have written its logs.
func (tr *Tracker) RecordIdle(tree Tree) {
	r := tr.take(tree)
	defer tr.put(tree, r)
	for i := range r.Evidence {
		if e := &r.Evidence[i]; filepath.Base(e.Path) == ".ninja_log" {
			e.ID = Identify(e.Path)
		}
	}
}

// Inspect returns the outputs that do not match their inputs. It writes nothing, so it needs no lock.
func Inspect(tree Tree) map[string]bool {
	r := load(filepath.Join(tree.Dir, tree.recordName()))
	newAudit(tree, r, time.Time{}).run()
	outdated := map[string]bool{}
	for path, o := range r.Outputs {
		if o.State != fresh {
			outdated[path] = true
		}
	}
	return outdated
}

// take returns a tree's record, which is the caller's alone until put.
func (tr *Tracker) take(tree Tree) *record {
	file := filepath.Join(tree.Dir, tree.recordName())
	var r *record
	tr.mu.Lock()
	if i := slices.IndexFunc(tr.recent, func(r *record) bool { return r.path == file }); i >= 0 {
		r = tr.recent[i]
		tr.recent = slices.Delete(tr.recent, i, i+1)
	}
	tr.mu.Unlock()
	if r == nil || r.stored != Identify(file) {
		return load(file)
	}
	return r
}

func (tr *Tracker) put(tree Tree, r *record) {
	const most = 3
	if r.dirty {
		r.store(tree)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.recent = append(tr.recent, r); len(tr.recent) > most {
		tr.recent = slices.Delete(tr.recent, 0, 1)
	}
}

// IsCompilerInput reports whether a compiler or an assembler is likely to read a file of this name.
func IsCompilerInput(name string) bool {
	return cxxfile.IsCode(name) || cxxfile.HasExtension(name, ".s", ".asm")
}
