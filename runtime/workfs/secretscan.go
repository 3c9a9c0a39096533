package workfs

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/secretfile"
)

// A SecretScanner finds the secret and denied files in the folders nearest the
// top of the workspace, so that their values can be redacted. A scan in which
// nothing has changed costs one stat for each folder. It is safe for concurrent use.
type SecretScanner struct {
	fs *FS

	mu      sync.Mutex
	folders map[string]scannedFolder
	files   map[string]seenAt
}

type scannedFolder struct {
	seenAt
	folders, candidates []string
}

// seenAt is the state of a file or a folder when it was read.
type seenAt struct {
	info fs.FileInfo
	when time.Time
}

// holds is false for a state that was fresh when seen, since a second change in
// the same tick of the disk's clock would not show.
func (s seenAt) holds(now fs.FileInfo) bool {
	return s.info != nil && now.ModTime().Equal(s.info.ModTime()) && now.Size() == s.info.Size() &&
		s.when.Sub(s.info.ModTime()).Abs() > 2*time.Second
}

// SecretScanner returns a scanner that has read nothing yet.
func (w *FS) SecretScanner() *SecretScanner {
	return &SecretScanner{fs: w, folders: map[string]scannedFolder{}, files: map[string]seenAt{}}
}

// Scan calls found with each such file that is new or has changed. It looks in
// what git ignores too, since that is where secrets are kept.
func (s *SecretScanner) Scan(found func(rel string, content []byte)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, denied := []string{"."}, 0
	for i := 0; i < min(len(queue), limit.SecretFolders); i++ {
		folder := s.folder(queue[i])
		queue = append(queue, folder.folders...)
		for _, rel := range folder.candidates {
			if !secretfile.Named(rel) {
				if denied++; denied > limit.SecretDeniedFiles {
					continue
				}
			}
			s.file(rel, found)
		}
	}
}

func (s *SecretScanner) folder(dir string) scannedFolder {
	abs := s.fs.Abs(dir)
	info, err := os.Stat(abs)
	if err != nil {
		return scannedFolder{}
	}
	if known := s.folders[dir]; known.holds(info) {
		return known
	}
	folder := scannedFolder{seenAt: seenAt{info, time.Now()}}
	entries, _ := os.ReadDir(abs)
	for _, e := range entries {
		switch rel := path.Join(dir, e.Name()); {
		case e.IsDir():
			if !strings.EqualFold(e.Name(), ".git") && e.Name() != "node_modules" && !buildtree.IsOutput(s.fs.Abs(rel)) {
				folder.folders = append(folder.folders, rel)
			}
		case secretfile.Named(rel) || s.fs.Restricted() && s.fs.denies(s.fs.Abs(rel)):
			folder.candidates = append(folder.candidates, rel)
		}
	}
	s.folders[dir] = folder
	return folder
}

func (s *SecretScanner) file(rel string, found func(rel string, content []byte)) {
	abs := s.fs.Abs(rel)
	info, err := os.Stat(abs)
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit.SecretFile || s.files[rel].holds(info) {
		return
	}
	if !s.fs.denies(abs) && s.fs.tracks(Target(abs)) {
		return
	}
	s.files[rel] = seenAt{info, time.Now()}
	if content, err := os.ReadFile(abs); err == nil {
		found(rel, content)
	}
}
