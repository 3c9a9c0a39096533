// Package approval keeps the requests that wait for a person. They are files,
// so that `forgemcp approve` can answer from another process.
//
// A request's state is its file's extension, and each step is one rename: of
// several that race to approve or to use a request, only one succeeds.
package approval

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const formatVersion = 1

// State is how far a request has got.
type State string

// The states. Any of the first two becomes Expired with time.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
	Used     State = "used"
	Expired  State = "expired"
)

// Call is what an approval covers.
type Call struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // canonical JSON
	// Summary puts the call into words, for a person.
	Summary string `json:"summary"`
}

// Request is a call that was put to a person.
type Request struct {
	Version   int    `json:"version"`
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Call
	Expires time.Time `json:"expires"`
	State   State     `json:"-"`
}

// Store is the requests of one workspace. It is safe for concurrent use.
type Store struct {
	Dir string
	// Workspace is its root. When empty, the store sees every workspace's requests.
	Workspace string
}

var validID = lazy.Regexp(`^approval-[0-9a-f]{16}$`)

func (s *Store) path(id string, state State) string {
	return filepath.Join(s.Dir, id+"."+string(state))
}

// Require returns nil if id is a person's approval of this very call, and uses
// it up. With no id it makes a request, and returns approval_required.
func (s *Store) Require(id string, call Call) error {
	if id == "" {
		request, err := s.create(call)
		if err != nil {
			return err
		}
		return request.waiting()
	}
	request, err := s.Find(id)
	switch {
	case err != nil:
		return err
	case request.Call != call:
		return fault.New(errcode.ApprovalInvalid, "%s is for another call: %s", id, request.Summary)
	case request.State == Pending:
		return request.waiting()
	case request.State == Denied:
		return fault.New(errcode.ApprovalDenied, "a person declined to %s", call.Summary)
	}
	return s.advance(request, Approved, Used)
}

func (r Request) waiting() error {
	err := fault.New(errcode.ApprovalRequired, "a person must approve this first: %s (approval_id %s)", r.Summary, r.ID).
		WithHint("ask the user to run `forgemcp approve %s` within %d seconds, then repeat the call with this approval_id", r.ID, r.SecondsLeft())
	err.ApprovalID = r.ID
	return err
}

// SecondsLeft is the time until the request expires.
func (r Request) SecondsLeft() int {
	return max(int(time.Until(r.Expires).Round(time.Second).Seconds()), 0)
}

func (s *Store) create(call Call) (Request, error) {
	if open := s.List(); len(open) >= limit.OpenApprovals {
		return Request{}, fault.New(errcode.Busy, "%d approvals are already waiting", len(open)).WithHint("have a person answer them, or let them expire")
	}
	var random [8]byte
	rand.Read(random[:])
	request := Request{
		Version: formatVersion, ID: "approval-" + hex.EncodeToString(random[:]), Workspace: s.Workspace,
		Call: call, Expires: time.Now().Add(limit.ApprovalLife), State: Pending,
	}
	data, _ := json.Marshal(request)
	if os.MkdirAll(s.Dir, 0o700) != nil || os.WriteFile(s.path(request.ID, Pending), data, 0o600) != nil {
		return Request{}, fault.New(errcode.IOError, "the request for approval could not be stored in the state folder")
	}
	return request, nil
}

// Find returns a request in any state.
func (s *Store) Find(id string) (Request, error) {
	// In the order of the renames, so that one under way cannot hide the file.
	for _, state := range []State{Pending, Approved, Denied, Used} {
		if !validID.Get().MatchString(id) {
			break
		}
		request := Request{State: state}
		data, err := os.ReadFile(s.path(id, state))
		if err != nil || json.Unmarshal(data, &request) != nil || request.Version != formatVersion || s.Workspace != "" && request.Workspace != s.Workspace {
			continue
		}
		if (state == Pending || state == Approved) && time.Now().After(request.Expires) {
			request.State = Expired
		}
		return request, nil
	}
	return Request{}, fault.New(errcode.ApprovalInvalid, "there is no approval %.40q", id)
}

// Resolve records a person's answer to a pending request.
func (s *Store) Resolve(id string, approve bool) (Request, error) {
	request, err := s.Find(id)
	if err != nil {
		return request, err
	}
	answer := Denied
	if approve {
		answer = Approved
	}
	err = s.advance(request, Pending, answer)
	request.State = answer
	return request, err
}

func (s *Store) advance(request Request, from, to State) error {
	if request.State != from {
		return fault.New(errcode.ApprovalInvalid, "%s is already %s", request.ID, request.State)
	}
	if os.Rename(s.path(request.ID, from), s.path(request.ID, to)) != nil {
		return fault.New(errcode.ApprovalInvalid, "%s is no longer %s", request.ID, from)
	}
	return nil
}

// List returns the requests that are pending or approved, oldest first. It also
// removes the files of those that expired long ago.
func (s *Store) List() []Request {
	var open []Request
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*limit.ApprovalLife {
			os.Remove(filepath.Join(s.Dir, entry.Name()))
		} else if request, err := s.Find(id); err == nil && (request.State == Pending || request.State == Approved) {
			open = append(open, request)
		}
	}
	slices.SortFunc(open, func(a, b Request) int { return a.Expires.Compare(b.Expires) })
	return open
}
