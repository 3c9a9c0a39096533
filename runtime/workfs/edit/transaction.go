package edit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// transaction carries out one record. Its files' turns are held throughout.
type transaction struct {
	record
	editor  *Editor
	root    workfs.Disk
	journal *os.File // nil when there is no state folder
}

func (w *Editor) newTransaction(r record) (*transaction, error) {
	root, err := w.fs.DiskFor(r.rels()...)
	if err != nil {
		return nil, err
	}
	return &transaction{record: r, editor: w, root: root}, nil
}

func (t *transaction) close() {
	if t.journal != nil {
		t.journal.Close()
	}
	t.root.Close()
}

// step comes before each change to the disk, so that tests can fail or die there.
func (t *transaction) step() error {
	if t.editor.beforeStep == nil {
		return nil
	}
	return t.editor.beforeStep()
}

func (t *transaction) spare(i int, kind string) string {
	return path.Join(cmp.Or(t.Files[i].Spares, path.Dir(t.Files[i].Path)), fmt.Sprintf("%s%s-%d%s", workfs.SparePrefix, t.ID, i, kind))
}

func (w *Editor) transact(ctx context.Context, changes []change) (warning string, err error) {
	return w.carryOut(w.plan(changes), func(t *transaction) error { return t.run(ctx, changes) })
}

// carryOut journals a record, and undoes what run did if that fails.
func (w *Editor) carryOut(r record, run func(*transaction) error) (warning string, err error) {
	t, err := w.newTransaction(r)
	if err != nil {
		return "", err
	}
	defer t.close()
	if !t.begin() && len(r.Files) > 1 {
		warning = "the state folder cannot be written, so a crash during an edit of several files would not be repaired"
	}
	err = run(t)
	if err != nil && t.Phase != tidying {
		if undoErr := t.undo(); undoErr != nil {
			return "", fault.New(errcode.IOError, "the edit failed, and some files could not be put back: %v", hostfs.Cause(undoErr)).
				WithHint("the old text is in the %s*%s files beside them; the next edit or start tries again", workfs.SparePrefix, workfs.SpareOld)
		}
	}
	// The files are settled. Spare copies that remain are left to repair.
	_ = t.tidy()
	return warning, err
}

func (w *Editor) plan(changes []change) record {
	r := record{Version: journalVersion, ID: rand.Text()[:12]}
	for _, c := range changes {
		e := entry{Path: c.Path, Old: workfs.Hash(c.old), New: c.SHA256}
		switch c.Kind {
		case Deleted:
			e.New = Absent
		case Created:
			e.Old = Absent
			r.Folders = append(r.Folders, w.missingFolders(c.Path)...)
		}
		r.Files = append(r.Files, e)
	}
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)
	return r
}

// missingFolders returns those above rel that do not exist, innermost first.
func (w *Editor) missingFolders(rel string) (missing []string) {
	for dir := range workfs.FoldersOf(rel) {
		if hostfs.HasEntry(w.fs.Abs(dir)) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

func (t *transaction) run(ctx context.Context, changes []change) error {
	inPlace := make([]bool, len(changes))
	for i, c := range changes {
		err := ctx.Err()
		if err != nil {
			return err
		}
		if inPlace[i], err = t.stage(i, c); err != nil {
			return notWritten(c.Path, err)
		}
	}
	return t.swapAll(inPlace)
}

func (t *transaction) swapAll(inPlace []bool) error {
	if err := t.enter(swapping); err != nil {
		return notWritten("the journal", err)
	}
	for i, c := range t.Files {
		// Other programs take no turns, so look again at the last moment.
		hash, err := t.hash(c)
		if err == nil && hash == c.Old {
			err = t.swap(i, inPlace[i])
		} else if err == nil {
			return conflict("another program changed %s during the edit", c.Path)
		}
		if err != nil {
			return notWritten(c.Path, err)
		}
	}
	return nil
}

// stage writes a file's spare copies. It reports whether the file must be
// written in place, because a new one could not have all its attributes.
func (t *transaction) stage(i int, c change) (inPlace bool, err error) {
	if c.Kind == Created {
		if err := t.root.MkdirAll(path.Dir(c.Path), 0o777); err != nil {
			return false, err
		}
	}
	alike, err := t.writeSpare(t.spare(i, workfs.SpareNew), c.new, c)
	if err != nil || c.Kind == Created {
		return false, err
	}
	if alike && t.root.Link(c.Path, t.spare(i, workfs.SpareOld)) == nil {
		return false, nil
	}
	_, err = t.writeSpare(t.spare(i, workfs.SpareOld), c.old, c)
	return !alike, err
}

// writeSpare reports whether the copy could replace c's file unnoticed.
func (t *transaction) writeSpare(name string, content []byte, c change) (alike bool, err error) {
	if err := t.step(); err != nil {
		return false, err
	}
	mode := fs.FileMode(0o600)
	if c.Kind == Created {
		mode = c.mode
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return false, err
	}
	if _, err = file.Write(content); err == nil {
		alike = c.Kind == Created || copyAttributes(file, t.editor.fs.Abs(c.Path), c.info)
		err = file.Sync()
	}
	return alike, cmp.Or(err, file.Close())
}

// swap makes a file new.
func (t *transaction) swap(i int, inPlace bool) error {
	file, fresh := t.Files[i], t.spare(i, workfs.SpareNew)
	if err := t.step(); err != nil {
		return err
	}
	switch {
	case file.New == Absent:
		if err := t.root.Remove(file.Path); err != nil {
			return err
		}
	case file.Old == Absent:
		if err := t.makeRoom(file.Path); err != nil {
			return err
		}
		// Unlike a rename, a link never replaces a file that has just appeared.
		if err := t.root.Link(fresh, file.Path); errors.Is(err, fs.ErrExist) {
			return err
		} else if err != nil {
			return t.root.Rename(fresh, file.Path)
		}
	case inPlace:
		if err := t.root.Rename(fresh, t.spare(i, workfs.SparePut)); err != nil {
			return err
		}
		return t.overwrite(file.Path, t.spare(i, workfs.SparePut))
	default:
		return t.root.Rename(fresh, file.Path)
	}
	return t.remove(fresh)
}

// overwrite copies a spare over a file. It truncates last, so that the blocks
// which the old content needs are never given away.
func (t *transaction) overwrite(rel, spare string) error {
	content, err := t.root.ReadFile(spare)
	if err != nil {
		return err
	}
	if err := t.step(); err != nil {
		return err
	}
	file, err := t.root.OpenFile(rel, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = t.step()
	}
	if err == nil {
		err = cmp.Or(file.Truncate(int64(len(content))), file.Sync())
	}
	return cmp.Or(err, file.Close())
}

func (t *transaction) remove(name string) error {
	if err := t.step(); err != nil {
		return err
	}
	if err := t.root.Remove(name); !hostfs.IsMissing(err) {
		return err
	}
	return nil
}

// tidy removes the spare copies, the new folders that are empty, and the record.
func (t *transaction) tidy() error {
	if t.Phase != tidying {
		if err := t.enter(tidying); err != nil {
			return err
		}
	}
	for i := range t.Files {
		for _, kind := range []string{workfs.SparePut, workfs.SpareNew, workfs.SpareOld} {
			if err := t.remove(t.spare(i, kind)); err != nil {
				return err
			}
		}
	}
	for _, dir := range slices.Backward(t.Folders) {
		if info, err := t.root.Lstat(dir); err == nil && info.IsDir() && !t.isCutOff(dir) {
			t.root.Remove(dir)
		}
	}
	t.forget()
	return nil
}

func notWritten(what string, err error) error {
	return workfs.IOError(err, "cannot write %s: %v; no file was changed", what, hostfs.Cause(err))
}
