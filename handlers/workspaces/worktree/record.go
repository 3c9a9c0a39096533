package worktree

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/statefile"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const (
	formatVersion = 1
	branchPrefix  = "forgemcp/"
)

var hash = lazy.Regexp(`^[0-9a-f]{40,64}$`)

// A step is what was begun last.
type step string

const (
	creating   step = "creating"
	open       step = "open"
	restoring  step = "restoring"
	committing step = "committing"
	merging    step = "merging"
	removing   step = "removing"
)

type record struct {
	Version int `json:"version"`
	Worktree
	// TargetSHA is where the target was when the worktree was made.
	TargetSHA string    `json:"target_sha"`
	Step      step      `json:"step"`
	Since     time.Time `json:"since"`

	// A finish moves the target From one commit To the last of the branch.
	From      string `json:"from,omitzero"`
	To        string `json:"to,omitzero"`
	Message   string `json:"message,omitzero"`
	Committed bool   `json:"committed,omitzero"`
	// Unwatched are tracked files whose changes git would not have seen.
	Unwatched []string `json:"unwatched,omitzero"`
	// Submodules are those that were checked out, and hold nothing of their own.
	Submodules []string `json:"submodules,omitzero"`
}

// Branches returns those of the worktrees that have a record. It starts no program.
func (s *Source) Branches() (branches []string) {
	for _, name := range s.opts.names() {
		branches = append(branches, branchPrefix+name)
	}
	return branches
}

func (o Options) names() (names []string) {
	entries, _ := os.ReadDir(o.Records)
	for _, entry := range entries {
		if name, isRecord := strings.CutSuffix(entry.Name(), ".json"); isRecord {
			names = append(names, name)
		}
	}
	return names
}

func (o Options) recordFile(name string) string { return filepath.Join(o.Records, name+".json") }

func (o Options) load(name string) (*record, error) {
	data, err := os.ReadFile(o.recordFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(errcode.WorktreeNeedsRecovery, "the worktree has no record: it may have been finished already")
	} else if err != nil {
		return nil, err
	}
	return parseRecord(name, data)
}

// parseRecord accepts only a record whose folder and branch are its own, since
// both are deleted on its word.
func parseRecord(name string, data []byte) (*record, error) {
	var r record
	err := json.Unmarshal(data, &r)
	if r.Version > formatVersion {
		return nil, fault.New(errcode.Unsupported, "the record of %s has format %d, from a newer forgemcp", name, r.Version).WithHint("use that version")
	}
	commits := []string{r.BaseSHA, r.TargetSHA}
	if r.Step == merging || r.Step == removing {
		commits = append(commits, r.From, r.To)
	}
	if err != nil || r.Version != formatVersion || r.Name != name || r.Branch != branchPrefix+name || r.Target == "" ||
		!filepath.IsAbs(r.Folder) || filepath.Base(r.Folder) != name || !workfs.Holds(r.Folder, r.Root) ||
		!slices.Contains([]step{creating, open, restoring, committing, merging, removing}, r.Step) ||
		slices.ContainsFunc(commits, func(commit string) bool { return !hash.Get().MatchString(commit) }) {
		return nil, fault.New(errcode.WorktreeNeedsRecovery, "the record of %s is damaged", name)
	}
	return &r, nil
}

// enter records a step, and returns once that is on the disk.
func (o Options) enter(r *record, next step) error {
	r.Version, r.Step, r.Since = formatVersion, next, time.Now()
	if err := statefile.WriteJSON(o.recordFile(r.Name), r); err != nil {
		return err
	}
	if folder, err := os.Open(o.Records); err == nil {
		folder.Sync() // not every system can
		folder.Close()
	}
	return nil
}

func (o Options) forget(r *record) error {
	os.Remove(filepath.Join(o.Folders, ".locks", r.Name))
	return os.Remove(o.recordFile(r.Name))
}
