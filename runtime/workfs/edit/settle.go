package edit

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// state is what an unfinished commit has done to one file.
type state int

const (
	untouched    state = iota // still, or again, old
	swapped                   // new
	halfWritten               // stopped while being written in place
	editedBefore              // someone changed the old file
	editedAfter               // someone changed the new file
)

// settle ends an interrupted commit with every file old or every file new. It
// goes back, since the caller never heard of success, unless all is done or
// someone has built on the new text. A file that someone edited stays as it is.
func (t *transaction) settle() error {
	var err error
	switch t.Phase {
	case undoing:
		err = t.undo()
	case swapping:
		err = t.finishOrUndo()
	}
	if err != nil {
		return err
	}
	return t.tidy()
}

func (t *transaction) finishOrUndo() error {
	states := make([]state, len(t.Files))
	allSwapped, builtOn := true, false
	for i := range t.Files {
		var err error
		if states[i], err = t.inspect(i); err != nil {
			return err
		}
		allSwapped = allSwapped && states[i] == swapped
		builtOn = builtOn || states[i] == editedAfter
	}
	if !allSwapped && !builtOn {
		return t.undo()
	}
	for i, file := range t.Files {
		var err error
		switch {
		case states[i] != untouched && states[i] != halfWritten:
			continue
		case t.has(i, workfs.SparePut):
			err = t.overwrite(file.Path, t.spare(i, workfs.SparePut))
		case t.has(i, workfs.SpareNew):
			err = t.swap(i, !t.Blobs && !t.oldIsLinked(i))
		}
		if err != nil {
			return err
		}
		t.touch(file.Path)
	}
	return nil
}

// undo puts back every file that the commit changed and nobody else has.
func (t *transaction) undo() error {
	// Even if the journal cannot be told, old files are better than a mixture.
	_ = t.enter(undoing)
	var first error
	for i := range slices.Backward(t.Files) {
		first = cmp.Or(first, t.undoFile(i))
	}
	return first
}

func (t *transaction) undoFile(i int) error {
	s, err := t.inspect(i)
	if err != nil || s != swapped && s != halfWritten {
		return err
	}
	file := t.Files[i]
	switch {
	case file.Old == Absent:
		return t.remove(file.Path)
	case !t.has(i, workfs.SpareOld):
		return nil // someone cleared the spares away
	case t.has(i, workfs.SparePut):
		return t.overwrite(file.Path, t.spare(i, workfs.SpareOld))
	}
	if err := t.step(); err != nil {
		return err
	}
	if err := t.makeRoom(file.Path); err != nil {
		return err
	}
	if err := t.root.Rename(t.spare(i, workfs.SpareOld), file.Path); err != nil {
		return err
	}
	t.touch(file.Path)
	return nil
}

func (t *transaction) inspect(i int) (state, error) {
	file := t.Files[i]
	hash, err := t.hash(file)
	switch {
	case err != nil:
		return 0, err
	case hash == file.Old:
		return untouched, nil
	// A modified file is swapped by the rename that takes SpareNew away, so
	// while that is there, even the very same change is someone else's.
	case hash == file.New && (file.Old == Absent || file.New == Absent || !t.has(i, workfs.SpareNew)):
		return swapped, nil
	case t.has(i, workfs.SpareNew):
		return editedBefore, nil
	case t.isHalfWritten(i):
		return halfWritten, nil
	}
	return editedAfter, nil
}

// isHalfWritten recognises the start of one version over the rest of the other.
func (t *transaction) isHalfWritten(i int) bool {
	after, err := t.root.ReadFile(t.spare(i, workfs.SparePut))
	if err != nil {
		return false
	}
	before, err := t.root.ReadFile(t.spare(i, workfs.SpareOld))
	if err != nil {
		return false
	}
	now, _, err := t.editor.fs.ReadResolved(t.Files[i].Path)
	return err == nil && (isOverlay(now, after, before) || isOverlay(now, before, after))
}

// isOverlay reports whether writing a start of top over bottom gives got.
func isOverlay(got, top, bottom []byte) bool {
	n := 0
	for n < len(got) && n < len(top) && got[n] == top[n] {
		n++
	}
	return len(got) == max(n, len(bottom)) && bytes.Equal(got[n:], bottom[min(n, len(bottom)):])
}

// hash returns a file's hash, Absent, or "" for something that no commit wrote.
func (t *transaction) hash(file entry) (string, error) {
	if t.Blobs {
		return t.blobState(file)
	}
	rel := file.Path
	info, err := t.root.Lstat(rel)
	if hostfs.IsMissing(err) {
		return Absent, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	raw, _, err := t.editor.fs.ReadResolved(rel)
	if fault.Is(err, errcode.InputTooLarge) {
		return "", nil
	}
	return workfs.Hash(raw), err
}

func (t *transaction) has(i int, kind string) bool {
	_, err := t.root.Lstat(t.spare(i, kind))
	return err == nil
}

// oldIsLinked reports whether stage found that a rename may replace the file.
func (t *transaction) oldIsLinked(i int) bool {
	file, _ := t.root.Lstat(t.Files[i].Path)
	old, _ := t.root.Lstat(t.spare(i, workfs.SpareOld))
	return os.SameFile(file, old)
}

// touch makes build tools notice a file that came from an older spare copy.
func (t *transaction) touch(rel string) {
	if info, err := t.root.Lstat(rel); err == nil && info.Mode().IsRegular() {
		_ = t.root.Chtimes(rel, time.Time{}, time.Now())
	}
}
