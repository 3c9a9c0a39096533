package edit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// A move or a removal is one step on the disk, so it needs no journal, and
// works at any size. It takes the same turns as a commit, and sends the same event.

// MakeFolder makes a folder and those above it, unless it exists.
func (w *Editor) MakeFolder(name string) (rel string, created bool, err error) {
	if rel, err = w.fs.ResolveWritable(name); err != nil {
		return "", false, err
	}
	if info, err := os.Lstat(w.fs.Abs(rel)); err == nil && info.IsDir() {
		return rel, false, nil
	} else if err == nil {
		return "", false, fault.New(errcode.InvalidArguments, "%s is a file", rel).WithHint("choose another path")
	}
	if err := w.fs.CheckParents(rel); err != nil {
		return "", false, err
	}
	return rel, true, w.withFolders(rel, nil, func(d workfs.Disk) error { return d.MkdirAll(rel, 0o777) })
}

// withFolders makes the folders above rel for a step, and removes them if that fails.
func (w *Editor) withFolders(rel string, others []string, step func(workfs.Disk) error) error {
	d, err := w.fs.DiskFor(append(others, rel)...)
	if err != nil {
		return err
	}
	defer d.Close()
	missing := w.missingFolders(rel)
	if err = d.MkdirAll(path.Dir(rel), 0o777); err == nil {
		err = step(d)
	}
	if err == nil {
		return nil
	}
	for _, dir := range missing {
		d.Remove(dir)
	}
	if errors.Is(err, syscall.EXDEV) {
		return fault.New(errcode.IOError, "%s is on another disk; nothing was changed", rel).WithHint("copy, then delete")
	}
	return notWritten(rel, err)
}

// Remove deletes a file, which must have the hash expect, or a whole folder.
func (w *Editor) Remove(ctx context.Context, name, expect string, recursive bool) (Outcome, error) {
	t, err := w.fs.SurveyToRemove(ctx, name)
	switch {
	case err != nil:
		return Outcome{}, err
	case t.Info.IsDir() && expect != "":
		return Outcome{}, conflict("%s is a folder, but was expected to have a hash", t.Rel)
	case t.Info.IsDir() && !recursive:
		return Outcome{}, needsRecursive(t)
	case !t.Info.IsDir() && expect == "":
		return Outcome{}, fault.New(errcode.InvalidArguments, "deleting the file %s needs expected_sha256", t.Rel).WithHint("workspace__stat gives its hash")
	}
	var warning string
	outcome, err := w.rearrange(ctx, changesOf(t, t.Rel, Deleted), func() error {
		if !t.Info.IsDir() {
			if err := w.checkHash(ctx, t.Rel, expect); err != nil {
				return err
			}
			return w.withFolders(t.Rel, nil, func(d workfs.Disk) error { return d.Remove(t.Rel) })
		}
		return w.withFolders(t.Rel, nil, func(d workfs.Disk) error {
			aside := path.Join(path.Dir(t.Rel), workfs.SparePrefix+rand.Text()[:12]+workfs.SpareOld)
			err := d.Rename(t.Rel, aside)
			if err == nil && d.RemoveAll(aside) != nil {
				warning = "some files could not be deleted, and are now in " + aside
			}
			return err
		})
	})
	outcome.Warning = warning
	return outcome, err
}

// Move renames a file or a folder. expect is the hash of the file that it
// replaces, or, if there is none, "" or the hash of the file that moves.
func (w *Editor) Move(ctx context.Context, from, to, expect string) (Outcome, error) {
	// Otherwise a move would make readable what is not.
	if _, err := w.fs.Resolve(from); err != nil {
		return Outcome{}, err
	}
	t, err := w.fs.SurveyToRemove(ctx, from)
	if err != nil {
		return Outcome{}, err
	}
	if slices.ContainsFunc(t.Files(t.Rel), w.fs.Hides) {
		return Outcome{}, workfs.OutsideRoots("some of "+t.Rel, "read")
	}
	for _, m := range t.Members {
		if m.Kind.IsRegular() && w.fs.IsSecret(t.Rel+m.Name) {
			return Outcome{}, workfs.SecretError(t.Rel + m.Name)
		}
	}
	if to, err = w.fs.Destination(t, to); err != nil {
		return Outcome{}, err
	}
	changes := append(changesOf(t, to, Created), changesOf(t, t.Rel, Deleted)...)
	return w.rearrange(ctx, changes, func() error {
		replaced, _ := os.Lstat(w.fs.Abs(to))
		switch same := os.SameFile(replaced, t.Info); {
		case same && !strings.EqualFold(to, t.Rel):
			return namedTwice(t.Rel, to)
		case replaced != nil && !same && expect == "":
			return Occupied(to)
		case replaced != nil && !same:
			changes[0].Kind = Modified
			err = cmp.Or(w.checkHash(ctx, to, expect), w.fs.CheckPermission(to, replaced))
		case expect != "":
			err = w.checkHash(ctx, t.Rel, expect)
		}
		if err != nil {
			return err
		}
		return w.withFolders(to, []string{t.Rel}, func(d workfs.Disk) error {
			if err := d.Rename(t.Rel, to); err != nil {
				return err
			}
			if strings.EqualFold(t.Rel, to) && !w.isSpelled(to) {
				if err := renameInTwoSteps(d, t.Rel, to); err != nil {
					return err
				}
			}
			// With its old time, a file would look older than what was built from its predecessor.
			for _, m := range t.Members {
				if m.Kind.IsRegular() {
					d.Chtimes(to+m.Name, time.Time{}, time.Now())
				}
			}
			return nil
		})
	})
}

// isSpelled reports whether a folder lists the entry at rel in just that letter case.
func (w *Editor) isSpelled(rel string) bool {
	entries, _ := os.ReadDir(w.fs.Abs(path.Dir(rel)))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == path.Base(rel) })
}

// renameInTwoSteps is for a file system that sees nothing to do when only the letter case changes.
func renameInTwoSteps(d workfs.Disk, from, to string) error {
	// Unlike a spare copy, this name is listed, so the file can be found if the server dies.
	between := to + "." + rand.Text()[:8]
	err := d.Rename(from, between)
	if err != nil {
		return err
	}
	if err = d.Rename(between, to); err != nil {
		_ = d.Rename(between, from)
	}
	return err
}

// rearrange runs step in the turns of the files that change.
func (w *Editor) rearrange(ctx context.Context, changes []wire.Change, step func() error) (Outcome, error) {
	if err := w.Permit(ctx, changes); err != nil {
		return Outcome{}, err
	}
	rels := make([]string, len(changes))
	for i, c := range changes {
		rels[i] = c.Path
	}
	w.Repair()
	release, err := w.fs.TakeTurns(ctx, rels)
	if err != nil {
		return Outcome{}, err
	}
	func() {
		defer release() // also after a panic
		err = step()
	}()
	if err != nil || len(changes) == 0 {
		return Outcome{}, err
	}
	slices.SortFunc(changes, func(a, b wire.Change) int { return strings.Compare(a.Path, b.Path) })
	w.publish(ctx, changes)
	return Outcome{Changes: changes}, nil
}

// Copy commits a copy of a file or a folder. expect is as for Move.
func (w *Editor) Copy(ctx context.Context, from, to, expect string, recursive bool) (Outcome, error) {
	t, err := w.fs.SurveyToCopy(ctx, from)
	if err != nil {
		return Outcome{}, err
	}
	if t.Info.IsDir() && !recursive {
		return Outcome{}, needsRecursive(t)
	}
	if to, err = w.fs.Destination(t, to); err != nil {
		return Outcome{}, err
	}
	if info, _ := os.Lstat(w.fs.Abs(to)); strings.EqualFold(t.Rel, to) && os.SameFile(info, t.Info) {
		return Outcome{}, namedTwice(t.Rel, to)
	}
	guard := Absent
	if replaces := hostfs.HasEntry(w.fs.Abs(to)); replaces && expect == "" {
		return Outcome{}, Occupied(to)
	} else if replaces {
		guard = expect
	} else if expect != "" {
		if err := w.checkHash(ctx, t.Rel, expect); err != nil {
			return Outcome{}, err
		}
	}
	var writes []Write
	for _, name := range t.Files("") {
		raw, info, err := w.fs.ReadResolved(t.Rel + name)
		if err != nil {
			return Outcome{}, err
		}
		writes = append(writes, Write{
			Path: to + name, Expect: guard, Create: true, Mode: info.Mode().Perm(),
			Bytes: func([]byte) ([]byte, error) { return raw, nil },
		})
	}
	outcome, err := w.Commit(ctx, writes)
	for _, m := range t.Members {
		if err == nil && m.Kind.IsDir() { // a commit makes no empty folder
			_, _, err = w.MakeFolder(to + m.Name)
		}
	}
	return outcome, err
}

func changesOf(t workfs.Subtree, top, kind string) (changes []wire.Change) {
	for _, rel := range t.Files(top) {
		changes = append(changes, wire.Change{Path: rel, Kind: kind})
	}
	return changes
}

func needsRecursive(t workfs.Subtree) error {
	return fault.New(errcode.InvalidArguments, "%s is a folder (files in it: %d); nothing was changed", t.Rel, len(t.Files(""))).
		WithHint("pass recursive: true to include all of it")
}

// checkHash holds a file to a guard.
func (w *Editor) checkHash(ctx context.Context, rel, expect string) error {
	hash, err := w.fs.HashResolved(ctx, rel)
	if err == nil && hash != expect {
		return stale(rel)
	}
	return err
}

// Occupied is the error for replacing a file without giving its hash.
func Occupied(rel string) error {
	return fault.New(errcode.SnapshotConflict, "%s exists; nothing was written", rel).
		WithHint("to replace it, pass its hash as expected_sha256; workspace__stat gives that")
}
