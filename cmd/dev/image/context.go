package image

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// copyContext copies the files that a folder's .dockerignore lets through. The matcher is Docker's own.
func copyContext(from, to string) error {
	ignore, err := os.Open(filepath.Join(from, ".dockerignore"))
	if err != nil {
		return err
	}
	defer ignore.Close()
	patterns, err := ignorefile.ReadAll(ignore)
	if err != nil {
		return err
	}
	matcher, err := patternmatcher.New(patterns)
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if ignored, err := matcher.MatchesOrParentMatches(name); ignored || err != nil {
			return err
		}
		content, mode, err := readFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), content, mode)
	})
}

// digest sums up the names, modes and contents of the files at or below some paths in a folder.
func digest(folder string, paths []string) (string, error) {
	sum := sha256.New()
	for _, start := range paths {
		err := filepath.WalkDir(filepath.Join(folder, start), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, mode, err := readFile(file)
			fmt.Fprintf(sum, "%q %v %x\n", file[len(folder):], mode, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func readFile(name string) ([]byte, fs.FileMode, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: only regular files are supported in the build context", name)
	}
	content, err := os.ReadFile(name)
	return content, info.Mode(), err
}
