package edit

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const (
	journalFolder  = "journal"
	journalVersion = 1
	// A record that does not parse was cut short before any file was touched,
	// or is being written just now. Age tells which.
	tornRecordAge = time.Hour
)

// phase is how far a commit got. It is one digit at a fixed place in the
// record, so changing it is atomic and needs no free space.
type phase int

const (
	tidying  phase = iota // the files are all old or all new; only spare copies remain
	swapping              // every new and old copy is ready, and some may be in use
	undoing               // old copies are being put back

	phaseOffset = len(`{"phase":`)
)

// record is what the journal keeps of one commit while it runs. It holds no
// content: that waits beside each file, on the same disk.
type record struct {
	Phase   phase   `json:"phase"`
	Version int     `json:"version"`
	ID      string  `json:"id"`
	Files   []entry `json:"files"`
	// Folders are those that the commit makes or may empty, outermost first.
	Folders []string `json:"folders,omitempty"`
	// Blobs marks the record of a Replace, whose hashes are Blob states.
	Blobs bool `json:"blobs,omitempty"`
}

func (r record) rels() []string {
	rels := make([]string, len(r.Files))
	for i, file := range r.Files {
		rels[i] = file.Path
	}
	return rels
}

// entry has the hashes of a file before and after, each Absent if there is no file.
type entry struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// Spares is the folder of the spare copies, if the file's own cannot hold them.
	Spares string `json:"spares,omitempty"`
}

// respelled converts the paths of a Replace, which JSON would alter if they are not UTF-8.
func (r record) respelled(convert func(string) string) record {
	if !r.Blobs {
		return r
	}
	r.Files, r.Folders = slices.Clone(r.Files), slices.Clone(r.Folders)
	for i, file := range r.Files {
		r.Files[i].Path, r.Files[i].Spares = convert(file.Path), convert(file.Spares)
	}
	for i, dir := range r.Folders {
		r.Folders[i] = convert(dir)
	}
	return r
}

func unescaped(name string) string {
	name, _ = url.PathUnescape(name)
	return name
}

// journalPrefix starts the names of this workspace's records.
func (w *Editor) journalPrefix() string { return workfs.Hash([]byte(w.fs.Root()))[:16] + "-" }

// begin stores the record. It reports false if the state folder will not take it.
func (t *transaction) begin() bool {
	file, err := t.editor.createState(journalFolder, t.editor.journalPrefix()+t.ID+".json")
	if err != nil {
		return false
	}
	t.journal = file
	if json.NewEncoder(file).Encode(t.respelled(url.PathEscape)) != nil {
		t.forget()
		return false
	}
	return true
}

func (t *transaction) enter(p phase) error {
	t.Phase = p
	if t.journal == nil {
		return nil
	}
	if err := t.step(); err != nil {
		return err
	}
	if _, err := t.journal.WriteAt([]byte{'0' + byte(p)}, int64(phaseOffset)); err != nil {
		return err
	}
	if p == tidying {
		return nil // if this is lost, repair finds nothing left to swap or undo
	}
	return t.journal.Sync()
}

func (t *transaction) forget() {
	if t.journal != nil {
		t.journal.Close()
		os.Remove(t.journal.Name())
		t.journal = nil
	}
}

// Repair settles the commits that dead servers left. A server calls it when it starts,
// and so does each commit. As a rule there are none, and it costs one look at an empty folder.
func (w *Editor) Repair() {
	if w.fs.Options().StateDir == "" || w.fs.Options().ReadOnly {
		return
	}
	dir := filepath.Join(w.fs.Options().StateDir, journalFolder)
	records, _ := os.ReadDir(dir)
	for _, r := range records {
		if !strings.HasPrefix(r.Name(), w.journalPrefix()) {
			continue
		}
		if err := w.repairOne(filepath.Join(dir, r.Name())); err != nil && !hostfs.IsMissing(err) {
			w.fs.Options().Log.Error("an interrupted edit could not be repaired yet", "error", hostfs.Cause(err).Error())
		}
	}
}

func (w *Editor) repairOne(name string) error {
	r, ok := readRecord(name)
	if !ok {
		return nil
	}
	// A live commit holds its files' turns for as long as its record exists.
	now, cancel := context.WithCancel(context.Background())
	cancel()
	release, err := w.fs.TakeTurns(now, r.rels())
	if err != nil {
		return nil
	}
	defer release()
	if r, ok = readRecord(name); !ok {
		return nil
	}
	t, err := w.newTransaction(r)
	if err != nil {
		return err
	}
	defer t.close()
	if t.journal, err = os.OpenFile(name, os.O_RDWR, 0); err != nil {
		return err
	}
	if err := t.settle(); err != nil {
		return err
	}
	w.fs.Options().Log.Warn("repaired an interrupted edit", "files", len(r.Files))
	return nil
}

// readRecord leaves a record of another version to the server that wrote it.
func readRecord(name string) (r record, ok bool) {
	raw, err := os.ReadFile(name)
	if err != nil {
		return r, false
	}
	if !json.Valid(raw) {
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > tornRecordAge {
			os.Remove(name)
		}
		return r, false
	}
	err = json.Unmarshal(raw, &r)
	return r.respelled(unescaped), err == nil && r.Version == journalVersion
}

// createState opens a file in a folder of the state folder, making both if need be.
func (w *Editor) createState(folder, name string) (*os.File, error) {
	if w.fs.Options().StateDir == "" {
		return nil, os.ErrNotExist
	}
	dir := filepath.Join(w.fs.Options().StateDir, folder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, 0o600)
}
