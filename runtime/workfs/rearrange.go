package workfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A move or a removal is one step on the disk, so it needs no journal, and
// works at any size. It takes the same turns as a commit, and sends the same event.

// MakeFolder makes a folder and those above it, unless it exists.
func (w *FS) MakeFolder(name string) (rel string, created bool, err error) {
	if rel, err = w.ResolveWritable(name); err != nil {
		return "", false, err
	}
	if info, err := os.Lstat(w.Abs(rel)); err == nil && info.IsDir() {
		return rel, false, nil
	} else if err == nil {
		return "", false, fault.New(errcode.InvalidArguments, "%s is a file", rel).WithHint("choose another path")
	}
	if err := w.checkParents(rel); err != nil {
		return "", false, err
	}
	return rel, true, w.withFolders(rel, nil, func(d disk) error { return d.MkdirAll(rel, 0o777) })
}

// withFolders makes the folders above rel for a step, and removes them if that fails.
func (w *FS) withFolders(rel string, others []string, step func(disk) error) error {
	d, err := w.diskFor(append(others, rel)...)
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
func (w *FS) Remove(ctx context.Context, name, expect string, recursive bool) (Outcome, error) {
	t, err := w.surveyToRemove(ctx, name)
	switch {
	case err != nil:
		return Outcome{}, err
	case t.info.IsDir() && expect != "":
		return Outcome{}, conflict("%s is a folder, but was expected to have a hash", t.rel)
	case t.info.IsDir() && !recursive:
		return Outcome{}, t.needsRecursive()
	case !t.info.IsDir() && expect == "":
		return Outcome{}, fault.New(errcode.InvalidArguments, "deleting the file %s needs expected_sha256", t.rel).WithHint("workspace__stat gives its hash")
	}
	var warning string
	outcome, err := w.rearrange(ctx, t.changes(t.rel, Deleted), func() error {
		if !t.info.IsDir() {
			if err := w.checkHash(ctx, t.rel, expect); err != nil {
				return err
			}
			return w.withFolders(t.rel, nil, func(d disk) error { return d.Remove(t.rel) })
		}
		return w.withFolders(t.rel, nil, func(d disk) error {
			aside := path.Join(path.Dir(t.rel), sparePrefix+rand.Text()[:12]+spareOld)
			err := d.Rename(t.rel, aside)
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
func (w *FS) Move(ctx context.Context, from, to, expect string) (Outcome, error) {
	// Otherwise a move would make readable what is not.
	if _, err := w.locate(from); err != nil {
		return Outcome{}, err
	}
	t, err := w.surveyToRemove(ctx, from)
	if err != nil {
		return Outcome{}, err
	}
	if slices.ContainsFunc(t.files(t.rel), w.Hides) {
		return Outcome{}, outsideRoots("some of "+t.rel, "read")
	}
	for _, m := range t.members {
		if m.kind.IsRegular() && w.IsSecret(t.rel+m.name) {
			return Outcome{}, SecretError(t.rel + m.name)
		}
	}
	if to, err = w.destination(t, to); err != nil {
		return Outcome{}, err
	}
	changes := append(t.changes(to, Created), t.changes(t.rel, Deleted)...)
	return w.rearrange(ctx, changes, func() error {
		replaced, _ := os.Lstat(w.Abs(to))
		switch same := os.SameFile(replaced, t.info); {
		case same && !strings.EqualFold(to, t.rel):
			return namedTwice(t.rel, to)
		case replaced != nil && !same && expect == "":
			return Occupied(to)
		case replaced != nil && !same:
			changes[0].Kind = Modified
			err = firstError(w.checkHash(ctx, to, expect), w.checkPermission(to, replaced))
		case expect != "":
			err = w.checkHash(ctx, t.rel, expect)
		}
		if err != nil {
			return err
		}
		return w.withFolders(to, []string{t.rel}, func(d disk) error {
			if err := d.Rename(t.rel, to); err != nil {
				return err
			}
			// With its old time, a file would look older than what was built from its predecessor.
			for _, m := range t.members {
				if m.kind.IsRegular() {
					d.Chtimes(to+m.name, time.Time{}, time.Now())
				}
			}
			return nil
		})
	})
}

// rearrange runs step in the turns of the files that change.
func (w *FS) rearrange(ctx context.Context, changes []wire.Change, step func() error) (Outcome, error) {
	if err := w.Permit(ctx, changes); err != nil {
		return Outcome{}, err
	}
	rels := make([]string, len(changes))
	for i, c := range changes {
		rels[i] = c.Path
	}
	w.repair()
	release, err := w.takeTurns(ctx, rels)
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
	w.events.publish(ctx, changes)
	return Outcome{Changes: changes}, nil
}

// Copy commits a copy of a file or a folder. expect is as for Move.
func (w *FS) Copy(ctx context.Context, from, to, expect string, recursive bool) (Outcome, error) {
	t, err := w.surveyToCopy(ctx, from)
	if err != nil {
		return Outcome{}, err
	}
	if t.info.IsDir() && !recursive {
		return Outcome{}, t.needsRecursive()
	}
	if to, err = w.destination(t, to); err != nil {
		return Outcome{}, err
	}
	guard := Absent
	if replaces := hostfs.HasEntry(w.Abs(to)); replaces && expect == "" {
		return Outcome{}, Occupied(to)
	} else if replaces {
		guard = expect
	} else if expect != "" {
		if err := w.checkHash(ctx, t.rel, expect); err != nil {
			return Outcome{}, err
		}
	}
	var writes []Write
	for _, name := range t.files("") {
		raw, info, err := w.readAll(place{t.rel + name, t.rel + name})
		if err != nil {
			return Outcome{}, err
		}
		writes = append(writes, Write{
			Path: to + name, Expect: guard, Create: true, Mode: info.Mode().Perm(),
			Bytes: func([]byte) ([]byte, error) { return raw, nil },
		})
	}
	outcome, err := w.Commit(ctx, writes)
	for _, m := range t.members {
		if err == nil && m.kind.IsDir() { // a commit makes no empty folder
			_, _, err = w.MakeFolder(to + m.name)
		}
	}
	return outcome, err
}

func (w *FS) surveyToCopy(ctx context.Context, name string) (subtree, error) {
	p, err := w.locate(name)
	if err != nil {
		return subtree{}, err
	}
	var files, size int64
	return w.survey(ctx, p.target, func(rel string, e fs.DirEntry) error {
		info, err := e.Info()
		switch {
		case w.Hides(rel):
			return outsideRoots("some of "+p.rel, "read")
		case err != nil:
			return ioError("reach", rel, err)
		case e.IsDir():
			return nil
		case !e.Type().IsRegular():
			return fault.New(errcode.PathDenied, "%s is a link or a special file; nothing was copied", rel).WithHint("copy the other files one by one")
		}
		if files, size = files+1, size+info.Size(); files > limit.CommitFiles || size > limit.CommitBytes || info.Size() > limit.FileSize {
			return fault.New(errcode.InputTooLarge, "one copy may have %d files of up to %d MiB, and %d MiB in all",
				limit.CommitFiles, limit.FileSize>>20, limit.CommitBytes>>20)
		}
		return nil
	})
}
