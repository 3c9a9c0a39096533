// Package trust keeps a project's own settings from running programs until a
// person has seen them. It records their hashes outside the workspace, and
// hands out the very bytes that it hashed.
//
// A hash covers one file's text. It does not cover a program that the text names.
package trust

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// What needs trust, relative to the workspace.
const (
	ServersFile    = ".forgemcp/mcp.json"
	HooksFolder    = ".forgemcp/hooks"
	ProfilesFolder = ".forgemcp/agents"
)

// State is how a file stands to the record.
type State string

// The values of State.
const (
	Trusted State = "trusted"
	New     State = "new"
	// Changed is a file that was trusted with other content.
	Changed State = "changed"
	// Removed is a hook's rule that was trusted, and is gone.
	Removed State = "removed"
)

// Store is the trust of one workspace. It keeps nothing in memory, so a grant
// holds at once in a server that is running.
type Store struct {
	// Workspace is the root, with links resolved.
	Workspace string
	// Dir is the workspace's state folder.
	Dir string
}

// Refusal is the error for a file that is not Trusted.
func Refusal(name string, state State) *fault.Error {
	switch state {
	case Changed:
		return fault.New(errcode.Untrusted, "%s has changed since it was trusted", name)
	case Removed:
		return fault.New(errcode.Untrusted, "%s was removed since it was trusted", name)
	}
	return fault.New(errcode.Untrusted, "%s is not trusted yet", name)
}

// Servers returns ServersFile, whether trusted or not. Its Err is fs.ErrNotExist if there is none.
func (s Store) Servers() File {
	content, err := readIn(s.Workspace, ServersFile)
	if err != nil {
		return File{Name: ServersFile, State: New, Err: err}
	}
	r, _ := s.load()
	return File{Name: ServersFile, Content: content, State: r.state(ServersFile, content), Err: s.checkFormat()}
}

// Hooks returns the files of HooksFolder, whether trusted or not, and then the
// trusted rules that are gone. It is an error if there are files and the
// record cannot tell which of them were trusted.
func (s Store) Hooks() ([]File, error) { return s.HooksIn(s.Workspace) }

// HooksIn is Hooks for a copy of the workspace, such as a worktree.
func (s Store) HooksIn(root string) ([]File, error) {
	r, recordErr := s.load()
	files, err := r.hooksIn(root)
	if err == nil && len(files) > 0 {
		err = recordErr
	}
	return files, err
}

func (r record) hooksIn(root string) ([]File, error) {
	files, err := r.folder(root, HooksFolder)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.Rules)) {
		if !slices.ContainsFunc(files, func(f File) bool { return f.Name == name }) {
			files = append(files, File{Name: name, State: Removed, Accepted: r.Rules[name]})
		}
	}
	return files, nil
}

// Profiles returns the files of ProfilesFolder, whether trusted or not.
func (s Store) Profiles() ([]File, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	r, _ := s.load()
	return r.folder(s.Workspace, ProfilesFolder)
}

// folder reads a folder below root, and says how each of its files stands to the record.
func (r record) folder(root, folder string) ([]File, error) {
	files, err := readFolder(filepath.Join(root, folder), folder, func(name string) ([]byte, error) {
		return readIn(root, folder+"/"+name)
	})
	for i, f := range files {
		files[i].State, files[i].Accepted = r.state(f.Name, f.Content), r.Rules[f.Name]
	}
	return files, err
}

// Files returns all that needs trust, for a person to look at. With a damaged record, all of it is New.
func (s Store) Files() ([]File, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	r, _ := s.load()
	files, err := r.hooksIn(s.Workspace)
	if servers := s.Servers(); !errors.Is(servers.Err, fs.ErrNotExist) {
		files = append([]File{servers}, files...)
	}
	profiles, profilesErr := r.folder(s.Workspace, ProfilesFolder)
	return append(files, profiles...), cmp.Or(err, profilesErr)
}

// Granted reports whether a person has trusted any file of this workspace, or may have.
func (s Store) Granted() bool {
	r, err := s.load()
	return len(r.Files) > 0 || err != nil
}

// Grant trusts the content that the files hold, which is what the person saw,
// and nothing else. No files withdraws all trust.
func (s Store) Grant(files []File) error {
	if err := s.checkFormat(); err != nil {
		return err
	}
	r := record{Version: recordVersion, Workspace: s.Workspace, Files: map[string]string{}, Rules: map[string][]byte{}}
	for _, f := range files {
		if f.Err != nil || f.State == Removed {
			continue
		}
		r.Files[f.Name] = hash(f.Content)
		if path.Dir(f.Name) == HooksFolder && f.IsRule() {
			r.Rules[f.Name] = f.Content
		}
	}
	return statefile.WriteJSON(s.path(), r)
}
