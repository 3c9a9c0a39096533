package buildtree

import (
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

const (
	// OwnMarker is the file at the top of each folder that the server may empty or remove.
	OwnMarker = ".forgemcp-tree"
	// CopyDir is the folder, beside CopyMarker, that holds the copy of the workspace.
	CopyDir = "copy"
)

// IsOwn reports whether the server has made the tree in dir for its own ends.
func IsOwn(dir string) bool { return hostfs.IsFile(filepath.Join(dir, OwnMarker)) }

// Original returns the file of the workspace at root that a clean absolute path is the server's
// copy of. Any other path is returned as it is.
func Original(root, path string) string {
	const separator = string(filepath.Separator)
	rest, inside := strings.CutPrefix(path, root+separator)
	tree, rel, found := strings.Cut(rest, separator+CopyDir+separator)
	if original := filepath.Join(root, rel); inside && found &&
		hostfs.IsFile(filepath.Join(root, tree, CopyMarker)) && hostfs.IsFile(original) {
		return original
	}
	return path
}
