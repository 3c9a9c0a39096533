package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

const recordVersion = 1

// A record is what a person trusted in one workspace.
type record struct {
	Version   int               `json:"version"`
	Workspace string            `json:"workspace"`
	Files     map[string]string `json:"sha256"`
	// Rules has the content of each hook's rule, which tells what it blocks once
	// its file has changed or gone. An older record lacks it.
	Rules map[string][]byte `json:"rules,omitempty"`
}

func (s Store) path() string { return filepath.Join(s.Dir, "trust.json") }

// load returns an empty record if there is none for this workspace, and also with an error.
func (s Store) load() (record, error) {
	data, err := os.ReadFile(s.path())
	if hostfs.IsMissing(err) {
		return record{}, nil
	} else if err != nil {
		return record{}, unreadable("the record of trust", err)
	}
	var r record
	// A newer format may give the other members other types, which does not stop the version from being read.
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > recordVersion:
		return record{}, fault.New(errcode.Unsupported,
			"the record of trust has format %d, which only a newer ForgeMCP can read", r.Version).
			WithHint("upgrade ForgeMCP, or give this one another --state-dir")
	case err != nil || r.Version != recordVersion:
		return record{}, fault.New(errcode.Untrusted, "the record of trust is damaged; `forgemcp trust` makes a new one")
	case r.Workspace != s.Workspace:
		return record{}, nil
	}
	return r, nil
}

// checkFormat refuses a record that a newer release wrote, which must not be replaced.
func (s Store) checkFormat() error {
	if _, err := s.load(); fault.Is(err, errcode.Unsupported) {
		return err
	}
	return nil
}

func (r record) state(name string, content []byte) State {
	switch r.Files[name] {
	case "":
		return New
	case hash(content):
		return Trusted
	}
	return Changed
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
