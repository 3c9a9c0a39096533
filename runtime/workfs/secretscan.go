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

	mu    sync.Mutex
	files map[string]seenAt
}

// secretFolders remembers the folders nearest the top of the workspace. It is safe for concurrent use.
type secretFolders struct {
	mu     sync.Mutex
	byPath map[string]scannedFolder
}

type scannedFolder struct {
	seenAt
	folders, candidates []string
	// links are the candidates that are links named like secret files.
	links []string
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
	return &SecretScanner{fs: w, files: map[string]seenAt{}}
}

// Scan calls found with each such file that is new or has changed. It looks in
// what git ignores too, since that is where secrets are kept.
func (s *SecretScanner) Scan(found func(rel string, content []byte)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	denied := 0
	for _, folder := range s.fs.foldersNearTop() {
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

// secretLinks returns the rels of the links that are named like secret files, by the rel that they lead to.
func (w *FS) secretLinks() map[string][]string {
	byTarget := map[string][]string{}
	for _, folder := range w.foldersNearTop() {
		for _, link := range folder.links {
			target := w.nameOf(Target(w.Abs(link)))
			byTarget[target] = append(byTarget[target], link)
		}
	}
	return byTarget
}

func (w *FS) foldersNearTop() (folders []scannedFolder) {
	w.nearTop.mu.Lock()
	defer w.nearTop.mu.Unlock()
	known := w.nearTop.byPath
	w.nearTop.byPath = make(map[string]scannedFolder, len(known))
	for queue := []string{"."}; len(queue) > 0 && len(folders) < limit.SecretFolders; queue = queue[1:] {
		folder := w.scanFolder(queue[0], known[queue[0]])
		w.nearTop.byPath[queue[0]] = folder
		folders, queue = append(folders, folder), append(queue, folder.folders...)
	}
	return folders
}

func (w *FS) scanFolder(dir string, known scannedFolder) scannedFolder {
	abs := w.Abs(dir)
	info, err := os.Stat(abs)
	if err != nil {
		return scannedFolder{}
	}
	if known.holds(info) {
		return known
	}
	folder := scannedFolder{seenAt: seenAt{info, time.Now()}}
	entries, _ := os.ReadDir(abs)
	for _, e := range entries {
		switch rel := path.Join(dir, e.Name()); {
		case e.IsDir():
			if !strings.EqualFold(e.Name(), ".git") && e.Name() != "node_modules" && !buildtree.IsOutput(w.Abs(rel)) {
				folder.folders = append(folder.folders, rel)
			}
		case secretfile.Named(rel) && e.Type() == fs.ModeSymlink:
			folder.candidates, folder.links = append(folder.candidates, rel), append(folder.links, rel)
		case secretfile.Named(rel) || w.Restricted() && w.denies(w.Abs(rel)):
			folder.candidates = append(folder.candidates, rel)
		}
	}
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
