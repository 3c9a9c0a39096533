// Package edit changes a workspace's files. It commits writes to several files at
// once, with a journal that repairs them after a crash, and it moves, copies,
// removes and replaces them. Package workfs decides what may be written.
package edit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// An Editor changes the files of one workspace. The locks belong to the
// workspace, so any number of Editors may work on it at once.
type Editor struct {
	fs         *workfs.FS
	beforeStep func() error // set only by tests: see transaction.step
}

// New returns an Editor of the workspace. It touches no file.
func New(files *workfs.FS) *Editor { return &Editor{fs: files} }

// Absent is the Write.Expect of a file that must not exist.
const Absent = "absent"

// The kinds of wire.Change.
const (
	Created  = "created"
	Modified = "modified"
	Deleted  = "deleted"
)

// Write is one file's part in a commit.
type Write struct {
	Path string
	// Expect is the hash that the file must have, or Absent, or "" for any state.
	Expect string
	// Content computes the file's new bytes from the old text, while no other
	// commit can change it. If the file is missing and Create is set, old is
	// empty and has no Info. Its error ends the commit.
	Content func(old *workfs.File) ([]byte, error)
	// Bytes takes the place of Content where neither side need be text.
	Bytes func(old []byte) ([]byte, error)
	// Create lets the file, and its folders, be missing.
	Create bool
	// Executable marks a created file as a program.
	Executable bool
	// Mode, unless zero, gives a created file these permissions, less the umask.
	Mode fs.FileMode
	// Delete removes the file, text or not. Content is not called.
	Delete bool
}

// Outcome is what a commit did, or would do.
type Outcome struct {
	// Changes is in path order, and leaves out files whose bytes stay the same.
	Changes []wire.Change
	// Diff is a unified diff of the changes. Only Preview and CommitWithDiff fill it.
	Diff string
	// Warning says so if the commit could not have been repaired after a crash.
	Warning string
}

// change is a Write that has been checked and computed.
type change struct {
	wire.Change
	info     fs.FileInfo // nil when created
	mode     fs.FileMode // for a created file, before the umask
	old, new []byte
}

// Commit makes all the writes or none. Commits that share a file take turns,
// across servers too. Once files are being replaced, ctx no longer stops it.
func (w *Editor) Commit(ctx context.Context, writes []Write) (Outcome, error) {
	outcome, _, err := w.commit(ctx, writes)
	return outcome, err
}

// CommitWithDiff is Commit, and also returns the diff of what it wrote.
func (w *Editor) CommitWithDiff(ctx context.Context, writes []Write) (Outcome, error) {
	outcome, changes, err := w.commit(ctx, writes)
	outcome.Diff = diff(changes)
	return outcome, err
}

// Preview makes every check that Commit makes, and writes nothing.
func (w *Editor) Preview(ctx context.Context, writes []Write) (Outcome, error) {
	writes, err := w.resolveAll(writes)
	if err != nil {
		return Outcome{}, err
	}
	changes, err := w.prepareAll(ctx, writes)
	return Outcome{Changes: summaries(changes), Diff: diff(changes)}, err
}

func (w *Editor) commit(ctx context.Context, writes []Write) (Outcome, []change, error) {
	writes, err := w.resolveAll(writes)
	if err != nil {
		return Outcome{}, nil, err
	}
	w.Repair() // a second server may have died since this one started
	changes, warning, err := w.writeInTurn(ctx, writes)
	if err != nil {
		return Outcome{}, nil, err
	}
	if len(changes) > 0 {
		w.publish(ctx, summaries(changes))
	}
	return Outcome{Changes: summaries(changes), Warning: warning}, changes, nil
}

func (w *Editor) writeInTurn(ctx context.Context, writes []Write) (changes []change, warning string, err error) {
	rels := make([]string, len(writes))
	for i, write := range writes {
		rels[i] = write.Path
	}
	release, err := w.fs.TakeTurns(ctx, rels)
	if err != nil {
		return nil, "", err
	}
	defer release()
	if changes, err = w.prepareAll(ctx, writes); err != nil || len(changes) == 0 {
		return nil, "", err
	}
	if err := w.Permit(ctx, summaries(changes)); err != nil {
		return nil, "", err
	}
	warning, err = w.transact(ctx, changes)
	return changes, warning, err
}

// resolveAll returns the writes with rels for paths, in order.
func (w *Editor) resolveAll(writes []Write) ([]Write, error) {
	if len(writes) > limit.CommitFiles {
		return nil, fault.New(errcode.InputTooLarge, "the edit has %d files; the limit is %d", len(writes), limit.CommitFiles)
	}
	writes = slices.Clone(writes)
	named := map[string]bool{}
	for i := range writes {
		rel, err := w.fs.ResolveWritable(writes[i].Path)
		if err != nil {
			return nil, err
		}
		// An edit's errors and diff quote the file.
		if writes[i].Content != nil && !w.fs.MayRead(rel) {
			return nil, workfs.OutsideRoots(rel, "read")
		}
		if named[workfs.FoldCase(rel)] {
			return nil, namedTwice(rel, writes[i].Path)
		}
		writes[i].Path, named[workfs.FoldCase(rel)] = rel, true
	}
	for _, write := range writes {
		for dir := range workfs.FoldersOf(write.Path) {
			if named[workfs.FoldCase(dir)] {
				return nil, fault.New(errcode.InvalidArguments, "%s cannot be both a file and the folder of %s", dir, write.Path)
			}
		}
	}
	slices.SortFunc(writes, func(a, b Write) int { return strings.Compare(a.Path, b.Path) })
	return writes, nil
}

// prepareAll checks every guard before it computes anything, so that a stale
// hash is reported as such and not as the mismatch that follows from it.
func (w *Editor) prepareAll(ctx context.Context, writes []Write) ([]change, error) {
	changes := make([]change, len(writes))
	held := 0
	for i, write := range writes {
		c, err := w.load(write)
		if err != nil {
			return nil, err
		}
		for _, other := range changes[:i] {
			if c.info != nil && os.SameFile(c.info, other.info) {
				return nil, namedTwice(other.Path, c.Path)
			}
		}
		if held += len(c.old); held > limit.CommitBytes {
			return nil, fault.New(errcode.InputTooLarge, "the files of one edit may hold %d MiB", limit.CommitBytes>>20)
		}
		changes[i] = c
	}
	for i, write := range writes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := changes[i].compute(write); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Kind == Modified && bytes.Equal(c.old, c.new) }), nil
}

// load reads a file's present state and holds it to the write's guard.
func (w *Editor) load(write Write) (change, error) {
	rel := write.Path
	old, info, err := w.fs.ReadResolved(rel)
	missing := fault.Is(err, errcode.FileNotFound)
	switch {
	case missing && write.Expect != "" && write.Expect != Absent:
		return change{}, conflict("%s does not exist, but was expected to have a hash", rel)
	case missing && write.Create && !write.Delete:
		c := change{Change: wire.Change{Path: rel, Kind: Created}, mode: cmp.Or(write.Mode, 0o666)}
		if write.Executable {
			c.mode = 0o777
		}
		return c, w.fs.CheckParents(rel)
	case err != nil:
		return change{}, err
	case write.Expect == Absent:
		return change{}, conflict("%s exists, but was expected not to", rel)
	case write.Expect != "" && !strings.EqualFold(write.Expect, workfs.Hash(old)):
		return change{}, stale(rel)
	case write.Content != nil && len(old) > cmp.Or(w.fs.Options().MaxEditBytes, limit.FileSize):
		return change{}, fault.New(errcode.InputTooLarge, "%s is larger than the %d bytes of max_file_read_bytes", rel, w.fs.Options().MaxEditBytes).
			WithHint("only the operator can raise that")
	}
	return change{Change: wire.Change{Path: rel, Kind: Modified}, info: info, old: old}, w.fs.CheckPermission(rel, info)
}

func (c *change) compute(write Write) error {
	if write.Delete {
		c.Kind = Deleted
		return nil
	}
	var err error
	if write.Bytes != nil {
		c.new, err = write.Bytes(c.old)
	} else {
		c.new, err = c.edit(write.Content)
	}
	if e, ok := errors.AsType[*textpos.EncodeError](err); ok {
		return fault.New(errcode.EncodingError, "%s: %v", c.Path, e).
			WithHint(`leave the character out, or use an escape such as \U%08X`, e.Rune)
	}
	if err != nil {
		return err
	}
	if len(c.new) > limit.FileSize {
		return fault.New(errcode.InputTooLarge, "%s would be larger than %d MiB", c.Path, limit.FileSize>>20)
	}
	c.SHA256 = workfs.Hash(c.new)
	return nil
}

func (c *change) edit(content func(old *workfs.File) ([]byte, error)) ([]byte, error) {
	old, err := workfs.Decode(c.Path, c.old, c.info)
	if err != nil {
		return nil, err
	}
	raw, err := content(old)
	if _, _, isText := textpos.Detect(raw); err == nil && !isText && !old.Encoding.Wide() {
		return nil, fault.New(errcode.EncodingError, "a NUL character would make %s a binary file", c.Path).WithHint(`write it as an escape, such as \0`)
	}
	return raw, err
}

func summaries(changes []change) []wire.Change {
	list := make([]wire.Change, len(changes))
	for i, c := range changes {
		list[i] = c.Change
	}
	return list
}

func conflict(format string, args ...any) error {
	return fault.New(errcode.SnapshotConflict, format+"; nothing was written", args...)
}

func stale(rel string) error { return conflict("%s has changed since that hash was taken", rel) }

func namedTwice(a, b string) error {
	return fault.New(errcode.InvalidArguments, "%s and %s are the same file", a, b).WithHint("give all of a file's edits under one name")
}
