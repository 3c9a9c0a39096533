package checkpoints

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Why a file or a folder is not saved.
const (
	isSubmodule  = "a submodule"
	isRepository = "another git repository"
	isBuildTree  = "a build tree"
	isReserved   = "the server's own settings and data"
	isHidden     = "hidden by the path policy"
	isKey        = "an untracked private key"
	isEnv        = "an untracked .env file"
	isTooLarge   = "too large"
	isUnreadable = "cannot be read"
)

const submoduleMode = "160000"

// A state is the workspace's files at one moment.
type state struct {
	blobs map[string]workfs.Blob
	// index has what git's index says of those that are tracked.
	index map[string]workfs.Blob
	// skipped has the reason for each file or folder that git lists and that is not saved.
	skipped map[string]string
	// sparse has the outermost paths that a sparse checkout keeps off the disk.
	sparse map[string]bool
	// unseen has what git ignores, once addIgnored has run.
	unseen []string
}

// candidate is a path that git lists, and what is found there.
type candidate struct {
	path     string
	index    workfs.Blob // zero if untracked
	offDisk  bool        // marked skip-worktree
	info     fs.FileInfo // nil if it is not to be read
	blob     workfs.Blob
	skipping string
}

// scan hashes every file each time, since sizes and times can miss an edit.
func scan(ctx context.Context, files *workfs.FS, git *gitcmd.Git) (*state, error) {
	format, err := git.Output(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
	digits := 40
	if strings.TrimSpace(format) == "sha256" {
		digits = 64
	}
	listed, err := listCandidates(ctx, git)
	if err != nil {
		return nil, err
	}
	now := &state{blobs: map[string]workfs.Blob{}, index: map[string]workfs.Blob{}, skipped: map[string]string{}, sparse: map[string]bool{}}
	if err := now.addSparse(ctx, files, git, listed); err != nil {
		return nil, err
	}
	folders := folders{files: files, skipped: now.skipped, open: map[string]bool{".": true}}
	listed = slices.DeleteFunc(listed, func(c candidate) bool { return !folders.enter(path.Dir(c.path)) })
	if len(listed) > limit.CheckpointFiles {
		return nil, tooMuch("%d files; the limit is %d", len(listed), limit.CheckpointFiles)
	}
	// Each worker holds one whole file.
	workers := iter.Iterator[candidate]{MaxGoroutines: min(runtime.GOMAXPROCS(0), 4)}
	workers.ForEach(listed, func(c *candidate) { c.look(files) })
	var size int64
	for _, c := range listed {
		if c.info != nil {
			size += c.info.Size()
		}
	}
	if size > limit.CheckpointBytes {
		return nil, tooMuch("%d MiB; the limit is %d", size>>20, int64(limit.CheckpointBytes)>>20)
	}
	workers.ForEach(listed, func(c *candidate) {
		if c.info != nil && ctx.Err() == nil {
			c.read(files, digits)
		}
	})
	for _, c := range listed {
		if c.skipping != "" {
			now.skipped[c.path] = c.skipping
		} else if c.blob.ID != "" {
			now.blobs[c.path], now.index[c.path] = c.blob, c.index
		}
	}
	return now, ctx.Err()
}

func tooMuch(format string, args ...any) error {
	return fault.New(errcode.InputTooLarge, "the tracked and unignored files come to "+format, args...).
		WithHint("add generated files and data to .gitignore")
}

func listCandidates(ctx context.Context, git *gitcmd.Git) (listed []candidate, err error) {
	err = git.Run(ctx, gitcmd.Command{
		Args: []string{"ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"}, Paths: []string{"."},
		Stdout: gitcmd.Fields(func(line string) error {
			tag, rest, _ := strings.Cut(line, " ")
			c := candidate{path: strings.TrimSuffix(rest, "/"), offDisk: tag == "S"}
			if tag != "?" {
				var entry string
				entry, c.path, _ = strings.Cut(rest, "\t")
				c.index.Mode, entry, _ = strings.Cut(entry, " ")
				c.index.ID, _, _ = strings.Cut(entry, " ")
			}
			// A file in conflict is listed once for each side.
			if c.path != "." && (len(listed) == 0 || listed[len(listed)-1].path != c.path) {
				listed = append(listed, c)
			}
			return nil
		}),
	})
	return listed, err
}

func (c *candidate) look(files *workfs.FS) {
	info, err := os.Lstat(files.Abs(c.path))
	switch {
	case hostfs.IsMissing(err) || workfs.IsSpare(c.path):
	case err != nil:
		c.skipping = isUnreadable
	case info.IsDir() && c.index.Mode == submoduleMode:
		c.skipping = isSubmodule
	case info.IsDir():
		c.skipping = folderObjection(files, c.path)
	case files.Hides(c.path):
		c.skipping = isHidden
	case files.Protects(c.path):
		c.skipping = isReserved
	case (buildtree.IsBookkeeping(info.Name()) || info.Mode().Type() == os.ModeSymlink) && files.InBuildTree(c.path):
		c.skipping = isBuildTree
	case info.Size() > limit.FileSize:
		c.skipping = isTooLarge
	default:
		c.info = info
	}
}

// read returns the content whose blob it sets.
func (c *candidate) read(files *workfs.FS, digits int) []byte {
	mode, content, err := files.ReadBlob(c.path, c.info)
	// The index has an empty blob for a file that is only announced with --intent-to-add.
	isNew := c.index.ID == "" || c.index.ID == workfs.BlobID(nil, digits) && !files.Tracks(c.path)
	switch {
	case hostfs.IsMissing(err):
	case err != nil:
		c.skipping = isUnreadable
	case isNew && secretfile.MayBeKey(c.path, content):
		c.skipping = isKey
	case isNew && secretfile.IsEnv(c.path) && !files.AllowsSecrets(),
		isNew && c.info.Mode().IsRegular() && !secretfile.IsCode(c.path) && files.IsSecret(c.path):
		c.skipping = isEnv
	default:
		c.blob = workfs.Blob{Mode: mode, ID: workfs.BlobID(content, digits)}
	}
	return content
}

// folders judges each folder once.
type folders struct {
	files   *workfs.FS
	skipped map[string]string
	open    map[string]bool
}

// enter reports whether dir is a folder whose files are saved, reached through no link.
func (f folders) enter(dir string) bool {
	open, known := f.open[dir]
	if known {
		return open
	}
	if f.enter(path.Dir(dir)) {
		if info, err := os.Lstat(f.files.Abs(dir)); err == nil && info.IsDir() {
			reason := folderObjection(f.files, dir)
			if open = reason == ""; !open {
				f.skipped[dir] = reason
			}
		}
	}
	f.open[dir] = open
	return open
}

func folderObjection(files *workfs.FS, dir string) string {
	switch _, err := os.Lstat(files.Abs(dir + "/.git")); {
	case files.Hides(dir):
		return isHidden
	case files.Protects(dir):
		return isReserved
	case err == nil:
		return isRepository
	case !hostfs.IsMissing(err):
		return isUnreadable
	case files.InBuildTree(dir):
		return isBuildTree
	}
	return ""
}

// addSparse goes by the setting, since without it a missing skip-worktree file has been deleted.
func (s *state) addSparse(ctx context.Context, files *workfs.FS, git *gitcmd.Git, listed []candidate) error {
	if !slices.ContainsFunc(listed, func(c candidate) bool { return c.offDisk }) {
		return nil
	}
	setting, err := git.Output(ctx, "config", "--type=bool", "--default=false", "core.sparseCheckout")
	if err != nil || strings.TrimSpace(setting) != "true" {
		return err
	}
	wanted := map[string]bool{}
	for _, c := range listed {
		if !c.offDisk && c.index.ID != "" {
			for step := range stepsTo(c.path) {
				wanted[step] = true
			}
		}
	}
	for _, c := range listed {
		if !c.offDisk {
			continue
		}
		for step := range stepsTo(c.path) {
			if s.sparse[step] || !wanted[step] && !hostfs.HasEntry(files.Abs(step)) {
				s.sparse[step] = true
				break
			}
		}
	}
	return nil
}

// addIgnored notes the ignored files, and as one path each folder that is itself ignored.
func (s *state) addIgnored(ctx context.Context, git *gitcmd.Git) error {
	list := func(more ...string) error {
		s.unseen = nil
		last := ""
		return git.Run(ctx, gitcmd.Command{
			Args: append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard"}, more...), Paths: []string{"."},
			Stdout: gitcmd.Fields(func(name string) error {
				// A folder that merely holds ignored files is followed by them.
				if last == "./" || strings.HasSuffix(last, "/") && strings.HasPrefix(name, last) {
					s.unseen = s.unseen[:len(s.unseen)-1]
				}
				s.unseen, last = append(s.unseen, strings.TrimSuffix(name, "/")), name
				return nil
			}),
		})
	}
	err := list("--directory")
	if _, failed := errors.AsType[*gitcmd.ExitError](err); failed {
		return list() // git cannot fold folders from deep inside an ignored one
	}
	return err
}

// digest is the `current` of a state.
func (s *state) digest() string {
	sum := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(s.blobs)) {
		fmt.Fprint(sum, s.blobs[rel].Mode, s.blobs[rel].ID, rel, "\x00")
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// stepsTo yields the folders above rel, outermost first, and then rel.
func stepsTo(rel string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for i := range len(rel) {
			if rel[i] == '/' && !yield(rel[:i]) {
				return
			}
		}
		yield(rel)
	}
}
