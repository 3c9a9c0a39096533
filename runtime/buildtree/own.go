package buildtree

import (
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

const (
	// OwnMarker is the file at the top of each folder that the server may empty or remove.
	OwnMarker = ".forgemcp-tree"
	// SanitizersDir is the workspace's folder that holds the trees with sanitizers.
	SanitizersDir = "build-sanitizers"
	// CopyDir is the folder, beside CopyMarker, that holds the copy of the workspace.
	CopyDir = "copy"
	// OriginFile, beside CopyDir, holds the absolute path of the workspace that was copied.
	OriginFile = "forgemcp-origin"
)

// IsOwn reports whether the server has made the tree in dir for its own ends.
func IsOwn(dir string) bool { return hostfs.IsFile(filepath.Join(dir, OwnMarker)) }

// Original returns the file of the workspace at root that a clean absolute path is the server's
// copy of. Any other path is returned as it is.
func Original(root, path string) string {
	const copyDir = string(filepath.Separator) + CopyDir + string(filepath.Separator)
	for end := len(path); ; {
		if end = strings.LastIndex(path[:end], copyDir); end < 0 {
			return path
		}
		origin, original := filepath.Join(path[:end], OriginFile), filepath.Join(root, path[end+len(copyDir):])
		if !hostfs.IsFile(origin) || !hostfs.IsFile(original) {
			continue
		}
		if copied, _ := os.ReadFile(origin); string(copied) == root {
			return original
		}
	}
}
