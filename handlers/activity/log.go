// Package activity keeps a record of calls, and answers questions about it.
//
// The record is a folder of numbered segments of JSON lines. A line is appended
// in one write and a segment is never renamed, so writers need no lock. A call
// has a line at its end, and one at its start if it could outlast its server.
package activity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/tool"
)

const (
	version = 1
	// running is the outcome in the line of a call's start.
	running = "running"
	// timeLayout has a fixed width, so times in UTC compare as text.
	timeLayout = "2006-01-02T15:04:05.000Z"
	// gapFile has the time of the last line that was lost. It is empty, so a
	// full disk as a rule still has room for it.
	gapFile = "gap"
)

// line is the stored form of an entry.
type line struct {
	Version int `json:"v"`
	api.ActivityEntry
}

// Log implements tool.Recorder. Any number of them may share a folder.
type Log struct {
	dir     string
	maxSize int64

	mu        sync.Mutex
	lastMicro int64
	// held releases, by id, the locks that show other servers that a call still runs.
	held     map[string]func()
	lostAt   time.Time
	lostWhy  error
	unmarked bool // gapFile does not tell of the loss yet
}

// NewLog returns the log in dir, which is made on the first write.
func NewLog(dir string) *Log {
	return &Log{dir: dir, maxSize: limit.ActivityBytes, held: map[string]func(){}}
}

// An id is a time in microseconds and a random number, both in base 36. So ids
// sort by time, and servers need not agree on them.
const idTime, idRandom = 10, 4

// NewID implements tool.Recorder.
func (l *Log) NewID(started time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastMicro = max(l.lastMicro+1, started.UnixMicro())
	return fmt.Sprintf("%0*s%0*s", idTime, strconv.FormatInt(l.lastMicro, 36), idRandom, strconv.FormatInt(rand.Int64N(36*36*36*36), 36))
}

func isID(text string) bool {
	return len(text) == idTime+idRandom && !strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') })
}

func (l *Log) lockPath(id string) string { return filepath.Join(l.dir, id+".lock") }

// Begin implements tool.Recorder.
func (l *Log) Begin(call tool.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if release, taken := filelock.Try(l.lockPath(call.ID)); taken {
		l.held[call.ID] = release
	}
	l.write(entryOf(call))
}

// End implements tool.Recorder.
func (l *Log) End(call tool.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(entryOf(call))
	if release := l.held[call.ID]; release != nil {
		delete(l.held, call.ID)
		release()
		os.Remove(l.lockPath(call.ID))
	}
}

// stillRuns reports whether some server holds the lock of a call that has begun.
func (l *Log) stillRuns(id string) bool {
	l.mu.Lock()
	ours := l.held[id] != nil
	l.mu.Unlock()
	if _, err := os.Stat(l.lockPath(id)); ours || err != nil {
		return ours
	}
	release, taken := filelock.Try(l.lockPath(id))
	if taken {
		release()
		os.Remove(l.lockPath(id))
	}
	return !taken
}

func entryOf(call tool.Record) api.ActivityEntry {
	e := api.ActivityEntry{
		ID: call.ID, Time: stamp(call.Started), Tool: bounded(call.Tool), Outcome: cmp.Or(call.Outcome, running),
		Changed: len(call.Changed), JobID: call.JobID, Batch: call.Batch, Workspace: bounded(call.Workspace),
	}
	if call.Outcome != "" {
		e.DurationMs = new(int(call.Took.Milliseconds()))
	}
	onlyNamed := slices.DeleteFunc(slices.Clone(call.Named), func(name string) bool {
		_, changed := slices.BinarySearch(call.Changed, name)
		return changed
	})
	e.Paths = slices.Concat(call.Changed, onlyNamed)
	keepPaths(&e, limit.ActivityPaths)
	for i, name := range e.Paths {
		e.Paths[i] = bounded(name)
	}
	return e
}

func keepPaths(e *api.ActivityEntry, most int) {
	if extra := len(e.Paths) - most; extra > 0 {
		e.Paths, e.MorePaths = slices.Clone(e.Paths[:most]), e.MorePaths+extra
	}
}

func stamp(t time.Time) string { return t.UTC().Format(timeLayout) }

func bounded(text string) string {
	return bound.Text(strings.ToValidUTF8(text, "\uFFFD"), limit.ActivityText)
}

// write notes a failure for the next reader. l.mu is held.
func (l *Log) write(e api.ActivityEntry) {
	data, _ := json.Marshal(line{version, e})
	if err := l.appendLine(data); err != nil {
		l.lostAt, l.lostWhy, l.unmarked = time.Now(), hostfs.Cause(err), true
	}
	if l.unmarked {
		gap := filepath.Join(l.dir, gapFile)
		l.unmarked = cmp.Or(os.WriteFile(gap, nil, 0o600), os.Chtimes(gap, l.lostAt, l.lostAt)) != nil
	}
}

// loss says when a line was last lost by any server, or returns "".
func (l *Log) loss() string {
	l.mu.Lock()
	at, why := l.lostAt, fmt.Sprint(l.lostWhy)
	l.mu.Unlock()
	if info, err := os.Stat(filepath.Join(l.dir, gapFile)); err == nil && info.ModTime().After(at.Add(time.Second)) {
		at, why = info.ModTime(), "a write to the state folder failed"
	}
	if time.Since(at) > limit.ActivityAge {
		return ""
	}
	return fmt.Sprintf("some calls could not be recorded, the last at %s: %s", stamp(at), why)
}
