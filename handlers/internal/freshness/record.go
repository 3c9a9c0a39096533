package freshness

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const formatVersion = 1

// A record says what each output of a tree was built from. It has one state of each
// input: when that changes, the outputs that read the old one are marked.
type record struct {
	Version int
	// Dir is the tree. The record of a tree that was copied is of no use.
	Dir string
	// Files are the inputs. One without a path is a free place.
	Files    []file
	Outputs  map[string]*output
	Searches [][]string
	// Folders are those in which a compiler would look for some header.
	Folders map[string]*folder
	// Evidence are the files from which the steps were read.
	Evidence []evidence
	// Shadowed are the objects that have to be compiled with another header than last time.
	Shadowed map[string]bool
	// HiddenEdits is for a tree whose steps are not known: see [Tracker.HiddenEdits].
	HiddenEdits []string

	path   string
	stored Identity
	dirty  bool
}

type evidence struct {
	Path string
	ID   Identity
}

// An output is the last run of a step.
type output struct {
	Kind             Kind
	Built            int64
	Parent           string
	Listed, Unlisted fileSet
	// Search is an index of Searches, and Unread a sum of what [headers.unread] gave. Both are for Compile only.
	Search int
	Unread uint64
	// Log is empty for an object.
	Log LogEntry
	// Own means that the server saw its own build write the output.
	Own   bool
	State state
}

type state int

const (
	fresh state = iota
	// outdated is an output with a changed input, which the build tool notices if an input is the newer one.
	outdated
	// hidden is an output that is out of date for a reason which the build tool cannot see.
	hidden
)

// A fileSet holds indexes of Files as the differences between them, which mostly take a byte each.
type fileSet []byte

func newFileSet(indexes []int) (s fileSet) {
	slices.Sort(indexes)
	last := 0
	for _, index := range slices.Compact(indexes) {
		s, last = binary.AppendUvarint(s, uint64(index-last)), index
	}
	return s
}

func (s fileSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest, index := s, 0; len(rest) > 0; {
			difference, size := binary.Uvarint(rest)
			if index += int(difference); size <= 0 || !yield(index) {
				return
			}
			rest = rest[size:]
		}
	}
}

// load returns an empty record unless there is a whole one in this format. The file ends with a checksum.
func load(path string) *record {
	r, stored := &record{}, Identify(path)
	data, _ := treefile.Read(path)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) ||
		gob.NewDecoder(bytes.NewReader(data)).Decode(r) != nil || r.Version != formatVersion ||
		!workfs.Holds(r.Dir, path) {
		r = &record{}
	}
	if r.Folders == nil {
		r.Folders = map[string]*folder{}
	}
	if r.Shadowed == nil {
		r.Shadowed = map[string]bool{}
	}
	r.path, r.stored = path, stored
	return r
}

// store reports no error, since without a record the outputs are judged by their times.
func (r *record) store(tree Tree) {
	r.Version, r.Dir, r.dirty = formatVersion, tree.Dir, false
	var data bytes.Buffer
	if hostfs.Exists(tree.Dir) && gob.NewEncoder(&data).Encode(r) == nil {
		whole := binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes()))
		_ = treefile.Store(tree.Dir, tree.recordName(), whole)
	}
	r.stored = Identify(r.path)
}

// isNoticed reports whether the build tool can tell that an output is out of date.
func (r *record) isNoticed(o *output) bool {
	if o.State == hidden {
		return false
	}
	for i := range o.Listed.all() {
		if f := &r.Files[i]; f.ID.Modified > o.Built || f.Gone {
			return true
		}
	}
	return false
}

// invalidate has the build tool redo the outputs that it would wrongly keep, and returns those for which it could not.
// Outside the tree only objects are removed, since the next build may not be one that makes a file again.
func (r *record) invalidate(tree Tree) (kept []string) {
	isInTree := func(path string) bool {
		return tree.OnlyGenerated && workfs.Holds(treefile.RealPath(tree.Dir), treefile.RealPath(path))
	}
	for path, o := range r.Outputs {
		if o.State == fresh || r.isNoticed(o) {
			continue
		}
		var err error
		switch {
		case o.Kind == Configure:
			err = backdate(path)
		case o.Kind == Compile || isInTree(path):
			err = os.Remove(path)
		case o.Kind == Custom && !o.Own && hostfs.Exists(path):
			err = os.ErrPermission // It lies among the sources, and may be the user's work.
		case o.Log != LogEntry{}:
			err = o.Log.revoke(tree)
		default:
			err = backdate(path)
		}
		if err != nil && !hostfs.IsMissing(err) {
			kept = append(kept, path)
			continue
		}
		delete(r.Outputs, path)
		r.Evidence, r.dirty = nil, true
	}
	slices.Sort(kept)
	return kept
}

func backdate(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(1, 0)) }

// revoke adds an entry that matches no command, so that Ninja runs the step again.
func (e LogEntry) revoke(tree Tree) error {
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	name, err := filepath.Rel(tree.Dir, e.File)
	if err != nil || !treefile.Exists(e.File) {
		return err
	}
	log, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = log.WriteString("0\t0\t0\t" + e.Name + "\t" + RevokedHash + "\n")
	return errors.Join(err, log.Close())
}
