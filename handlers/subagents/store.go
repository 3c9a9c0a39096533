package subagents

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/filelock"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/statefile"
	"forgemcp.example/forgemcp/runtime/tool"
)

const recordVersion = 1

// The states of a subagent.
const (
	running     = "running"
	finished    = "finished"
	failed      = "failed"
	stopped     = "stopped"
	interrupted = "interrupted"
)

var validID = lazy.Regexp(`^sub-[0-9a-f]{8}$`)

// A record is what is stored of a subagent. The conversation itself is the agent's to keep.
type record struct {
	Version  int    `json:"version"`
	ID       string `json:"id"`
	Profile  string `json:"profile"`
	Provider string `json:"provider"`
	// Session is the agent's own id of the conversation, once it has given one.
	Session string `json:"session,omitzero"`
	// Workspace is the id of the folder Root. Another server may know that folder by another.
	Workspace string `json:"workspace"`
	Root      string `json:"root"`
	// State, JobID and Started are those of the latest run.
	State   string    `json:"state"`
	JobID   string    `json:"job_id"`
	Started time.Time `json:"started"`
}

func newID() string {
	var random [4]byte
	rand.Read(random[:])
	return fmt.Sprintf("sub-%x", random)
}

func (r record) shown() api.Subagent {
	shown := api.Subagent{
		SubagentID: r.ID, Profile: r.Profile, State: r.State, JobID: r.JobID, Time: r.Started.UTC().Format(time.RFC3339),
	}
	if r.Workspace != tool.DefaultWorkspace {
		shown.Workspace = r.Workspace
	}
	return shown
}

// A store is a folder with a record and a lock for each subagent. A run holds the
// lock, so a record that says running while its lock is free has lost its server.
type store string

func (s store) path(id, extension string) string { return filepath.Join(string(s), id+extension) }

func (s store) save(r record) error { return statefile.WriteJSON(s.path(r.ID, ".json"), r) }

// lock waits only long enough for another server to look at the record.
func (s store) lock(ctx context.Context, id string) (release func(), err error) {
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if release, err = filelock.Wait(brief, s.path(id, ".lock")); err != nil && ctx.Err() == nil {
		return nil, inAnotherServer(id)
	}
	return release, err
}

func inAnotherServer(id string) error {
	return fault.New(errcode.Busy, "%s is running in another server", id).
		WithHint("subagent__list shows when it has ended; only that server can stop it")
}

// read returns a record as it was saved.
func (s store) read(id string) (r record, err error) {
	missing := fault.New(errcode.SubagentNotFound, "there is no subagent %q", id)
	if !validID.Get().MatchString(id) {
		return r, missing
	}
	data, err := os.ReadFile(s.path(id, ".json"))
	if hostfs.IsMissing(err) {
		return r, missing
	} else if err != nil {
		return r, err
	}
	states := []string{running, finished, failed, stopped}
	if json.Unmarshal(data, &r) != nil || r.Version != recordVersion || r.ID != id || !slices.Contains(states, r.State) {
		return r, fault.New(errcode.IOError, "the record of %s is damaged, or was written by a newer version", id).
			WithHint("start a new subagent")
	}
	return r, nil
}

// get returns a record with its true state.
func (s store) get(id string) (record, error) {
	r, err := s.read(id)
	if err != nil || r.State != running {
		return r, err
	}
	release, free := filelock.Try(s.path(id, ".lock"))
	if !free {
		return r, nil
	}
	defer release()
	// The run may have ended since the first read.
	if r, err = s.read(id); r.State == running {
		r.State = interrupted
	}
	return r, err
}

// all returns the records, latest first, and what is wrong with any others.
func (s store) all() (records []record, problems []string) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		if r, err := s.get(id); err == nil {
			records = append(records, r)
		} else if !fault.Is(err, errcode.SubagentNotFound) {
			problems = append(problems, fault.From(err).Message)
		}
	}
	slices.SortFunc(records, func(a, b record) int { return b.Started.Compare(a.Started) })
	return records, problems
}

// prune follows the start of a subagent. It forgets those past the limit, unless they are running.
func (s store) prune(started string) {
	if !hostfs.HasEntry(s.path(started, ".json")) {
		os.Remove(s.path(started, ".lock")) // It never ran.
	}
	records, _ := s.all()
	for _, r := range records[min(len(records), limit.KeptSubagents):] {
		if release, free := filelock.Try(s.path(r.ID, ".lock")); free {
			os.Remove(s.path(r.ID, ".json"))
			release()
			os.Remove(s.path(r.ID, ".lock"))
		}
	}
}
