// Package background keeps a workspace's server running between runs of the command line.
//
// A server listens on a Unix socket, NAME.sock, in a folder that only the user can enter. A connection carries one
// request and its replies, as lines of JSON. A request says what the client would have run with, and a server that
// runs with anything else refuses it.
//
// A client holds NAME.lock from before it connects until its call is accepted. So two first calls start one server,
// and no client can replace a server that another has just started. A server is the current one for as long as the
// socket's file is its own; once that is gone or replaced, it ends.
package background

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"slices"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

const socketSuffix, lockSuffix, logSuffix = ".sock", ".lock", ".log"

// An Identity is all that a server's behaviour depends on: a hash of each part, under a name for people.
type Identity map[string]string

// Add records a part.
func (id Identity) Add(name, value string) {
	sum := sha256.Sum256([]byte(value))
	id[name] = hex.EncodeToString(sum[:12])
}

// differences returns the names of the parts that are not the same in both.
func (id Identity) differences(other Identity) []string {
	names := map[string]bool{}
	for _, parts := range []Identity{id, other} {
		for name := range parts {
			if id[name] != other[name] {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// A request is read by servers of other versions too, which must still be able to refuse it, or to stop.
type request struct {
	Identity Identity `json:"identity,omitempty"`
	// Replace asks a server with another identity to make way.
	Replace bool `json:"replace,omitzero"`
	// Stop asks any server to cancel its calls and end.
	Stop      bool   `json:"stop,omitzero"`
	Tool      string `json:"tool,omitzero"`
	Arguments []byte `json:"arguments,omitempty"`
}

// The first reply accepts a request or refuses it. Progress may follow, and then the answer or the error.
type reply struct {
	Accepted bool     `json:"accepted,omitzero"`
	Differs  []string `json:"differs,omitempty"`

	Progress *progress.Update `json:"progress,omitzero"`
	Answer   *app.Answer      `json:"answer,omitzero"`
	Error    *fault.Error     `json:"error,omitzero"`
}

// within runs f with dir as the working folder. A socket's address holds about 100 bytes, and a folder's path may
// be longer, so sockets are named from there. Nothing else in the process may use a relative path meanwhile.
func within(dir string, f func() error) error {
	before, err := os.Getwd()
	if err == nil {
		defer os.Chdir(before)
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return f()
}
