package edit

import (
	"cmp"
	"context"
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A Replacement takes one path from the blob that it must now be to another.
type Replacement struct {
	// Path is a rel, taken as it is: a backslash is part of the name.
	Path     string
	Old, New workfs.Blob
}

// Kind is Created, Modified or Deleted.
func (r Replacement) Kind() string {
	switch {
	case r.Old == workfs.Blob{}:
		return Created
	case r.New == workfs.Blob{}:
		return Deleted
	}
	return Modified
}

// Replace is Commit for whole states of a tree: any number of files, links and
// executable bits, and a file that takes a folder's place or the reverse. It
// follows no link, changes no other name of a hard-linked file, and removes the
// folders that it empties.
//
// content gives the bytes of each New in turn, in the order of the list. They are
// not flushed to the disk, so the caller must keep both states elsewhere.
func (w *Editor) Replace(ctx context.Context, list []Replacement, content func(workfs.Blob) ([]byte, error)) (Outcome, error) {
	changes := make([]wire.Change, len(list))
	for i, r := range list {
		if err := w.fs.CheckBlobPath(r.Path); err != nil {
			return Outcome{}, err
		}
		changes[i] = wire.Change{Path: r.Path, Kind: r.Kind()}
	}
	if len(list) == 0 {
		return Outcome{}, nil
	}
	// Deletions come first, since they make room.
	var deletions, others []Replacement
	for _, r := range list {
		if r.Kind() == Deleted {
			deletions = append(deletions, r)
		} else {
			others = append(others, r)
		}
	}
	list = append(deletions, others...)
	var warning string
	outcome, err := w.rearrange(ctx, changes, func() (err error) {
		warning, err = w.carryOut(w.planReplace(list), func(t *transaction) error {
			for i, r := range list {
				if err := cmp.Or(ctx.Err(), t.step()); err != nil {
					return err
				}
				if err := t.stageBlob(i, r, content); err != nil {
					return err
				}
			}
			return t.swapAll(make([]bool, len(list)))
		})
		return err
	})
	outcome.Warning = warning
	return outcome, err
}

func (w *Editor) planReplace(list []Replacement) record {
	r := record{Version: journalVersion, ID: rand.Text()[:12], Blobs: true}
	named, folders := map[string]bool{}, map[string]bool{}
	for _, one := range list {
		named[one.Path] = true
	}
	for _, one := range list {
		e := entry{Path: one.Path, Old: stateOf(one.Old), New: stateOf(one.New)}
		for dir := range workfs.FoldersOf(one.Path) {
			if named[dir] { // it is a folder on one side only
				e.Spares = path.Dir(dir)
			}
		}
		for dir := range workfs.FoldersOf(one.Path) {
			if !folders[dir] && ((e.New == Absent || e.Spares != "") && w.fs.InWriteRoot(dir) || !hostfs.HasEntry(w.fs.Abs(dir))) {
				folders[dir] = true
			}
		}
		r.Files = append(r.Files, e)
	}
	r.Folders = slices.Sorted(maps.Keys(folders))
	return r
}

// stageBlob is stage for a Replace.
func (t *transaction) stageBlob(i int, r Replacement, content func(workfs.Blob) ([]byte, error)) (err error) {
	fresh, old := t.spare(i, workfs.SpareNew), t.spare(i, workfs.SpareOld)
	if t.isCutOff(fresh) {
		return conflict("a file or a link has taken the place of a folder above %s", r.Path)
	}
	var raw []byte
	if r.Kind() != Deleted {
		if raw, err = content(r.New); err != nil {
			return err
		}
		if workfs.BlobID(raw, len(r.New.ID)) != r.New.ID {
			return fault.New(errcode.IOError, "the stored copy of %s is damaged; no file was changed", r.Path).WithHint("`git fsck` checks the repository")
		}
	}
	var info fs.FileInfo
	if r.Kind() == Created {
		err = t.root.MkdirAll(path.Dir(fresh), 0o777)
	} else if info, err = t.root.Lstat(r.Path); err == nil && t.root.Link(r.Path, old) != nil {
		var mode string
		var before []byte
		if mode, before, err = workfs.ReadBlobFrom(t.root, r.Path, info); err == nil {
			err = t.writeBlob(old, mode, before, r.Path, info)
		}
	}
	if err == nil {
		err = t.writeBlob(fresh, r.New.Mode, raw, r.Path, info)
	}
	if err != nil {
		return notWritten(r.Path, err)
	}
	return nil
}

// writeBlob makes a spare copy. It takes over the attributes of the file rel, if info is of one.
func (t *transaction) writeBlob(name, mode string, content []byte, rel string, info fs.FileInfo) error {
	if mode == workfs.LinkMode {
		return t.root.Symlink(string(content), name)
	}
	inherits, permissions := info != nil && info.Mode().IsRegular(), fs.FileMode(0o666)
	if inherits {
		permissions = 0o600
	} else if mode == workfs.ProgramMode {
		permissions = 0o777
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil && inherits {
		copyAttributes(file, t.editor.fs.Abs(rel), info)
		switch was := info.Mode().Perm(); {
		case mode == workfs.ProgramMode && was&0o100 == 0:
			err = file.Chmod(was | 0o100 | was&0o044>>2) // whoever may read it may run it
		case mode == workfs.PlainMode && was&0o100 != 0:
			err = file.Chmod(was &^ 0o111)
		}
	}
	return cmp.Or(err, file.Close())
}

// blobState is hash for a Replace. A folder is no file, nor is what lies behind a link.
func (t *transaction) blobState(file entry) (string, error) {
	if t.isCutOff(file.Path) {
		return Absent, nil
	}
	info, err := t.root.Lstat(file.Path)
	if hostfs.IsMissing(err) || err == nil && info.IsDir() {
		return Absent, nil
	} else if err != nil {
		return "", err
	}
	mode, content, err := workfs.ReadBlobFrom(t.root, file.Path, info)
	if fault.Is(err, errcode.InputTooLarge) || fault.Is(err, errcode.PathDenied) {
		return "", nil
	}
	digits := max(len(file.Old), len(file.New)) - len(workfs.PlainMode+" ")
	return stateOf(workfs.Blob{Mode: mode, ID: workfs.BlobID(content, digits)}), err
}

// isCutOff reports whether a file or a link stands where rel needs a folder.
func (t *transaction) isCutOff(rel string) bool {
	for dir := range workfs.FoldersOf(rel) {
		if info, err := os.Lstat(t.editor.fs.Abs(dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// makeRoom lets a Replace put a file at rel: it makes the folders above, and
// removes empty ones that are in the way.
func (t *transaction) makeRoom(rel string) error {
	if !t.Blobs {
		return nil
	}
	if t.isCutOff(rel) {
		return fs.ErrExist
	}
	if info, err := t.root.Lstat(rel); err != nil || !info.IsDir() {
		return t.root.MkdirAll(path.Dir(rel), 0o777)
	}
	return t.removeEmpty(rel)
}

func (t *transaction) removeEmpty(dir string) error {
	entries, _ := os.ReadDir(t.editor.fs.Abs(dir))
	for _, e := range entries {
		if e.IsDir() {
			_ = t.removeEmpty(path.Join(dir, e.Name())) // what stays makes the next step fail
		}
	}
	return t.root.Remove(dir)
}

// stateOf is what the journal keeps of a blob.
func stateOf(b workfs.Blob) string {
	if b == (workfs.Blob{}) {
		return Absent
	}
	return b.Mode + " " + b.ID
}
