package compdb

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// scratchLife is how long a file in the scratch folder is kept. One that is
// needed after that is written again.
const scratchLife = 7 * 24 * time.Hour

func (p *Project) scratchRoot() string { return filepath.Join(p.opts.Scratch, "context") }

// writeScratch makes a file, unless it is there. The folder's name must stand for
// the content, so that a file never changes under a tool that has read it.
func (p *Project) writeScratch(folder, name, text string) (string, error) {
	if p.opts.Scratch == "" {
		return "", errors.New("there is no scratch folder")
	}
	path := filepath.Join(p.scratchRoot(), folder, name)
	if hostfs.Exists(path) {
		return path, nil
	}
	return path, statefile.Write(path, []byte(text))
}

func (p *Project) pruneScratch() {
	if p.opts.Scratch == "" {
		return
	}
	folders, _ := os.ReadDir(p.scratchRoot())
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && time.Since(info.ModTime()) > scratchLife {
			os.RemoveAll(filepath.Join(p.scratchRoot(), folder.Name()))
		}
	}
}
