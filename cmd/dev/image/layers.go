package image

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// keepUnused is how long a layer stays in the cache after its last use.
const keepUnused = 7 * 24 * time.Hour

// layer returns the files of the layer that the inputs describe. If the cache lacks it, fill makes it in
// a folder that has the subfolders files and work. The layer gets its name last, so none is ever half made.
func (b *Builder) layer(title string, inputs []any, fill func(folder string) error) (string, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	folder := filepath.Join(b.Cache, "layers", fmt.Sprintf("%x", key[:10]))
	files := filepath.Join(folder, "files")
	if hostfs.Exists(folder) {
		fmt.Fprintf(b.Log, "--> %.80s (cached)\n", title)
		return files, os.Chtimes(folder, time.Now(), time.Now())
	}
	fmt.Fprintf(b.Log, "--> %.80s\n", title)
	partial, err := os.MkdirTemp(filepath.Dir(folder), "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := b.run("install", "-d", "-m", "755", filepath.Join(partial, "files"), filepath.Join(partial, "work")); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", fmt.Errorf("%s: %w", title, err)
	}
	// Another checkout may have made the same layer meanwhile.
	if err := os.Rename(partial, folder); err != nil && !hostfs.Exists(folder) {
		return "", err
	}
	return files, nil
}

// prune removes the layers that have not been used for a while.
func (b *Builder) prune() error {
	layers := filepath.Join(b.Cache, "layers")
	entries, err := os.ReadDir(layers)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > keepUnused {
			// It loses its name first, so that an interrupted removal leaves nothing that could be used.
			unused := filepath.Join(layers, "unused-"+entry.Name())
			err = errors.Join(err, os.Rename(filepath.Join(layers, entry.Name()), unused), os.RemoveAll(unused))
		}
	}
	return err
}
