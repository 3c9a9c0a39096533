package workfs

import (
	"path"
	"slices"
	"strings"
)

// A commit first stages spare copies beside each file, which takes all the
// disk space it needs, and then swaps them in. Which copies exist tells a
// later repair how far each file got.
const (
	SparePrefix = ".forgemcp-"

	// The content before, as a hard link where that is possible.
	SpareOld = ".old"
	// The content after. It is gone once the file has been swapped.
	SpareNew = ".new"
	// What SpareNew is renamed to before it is copied over a file that must
	// keep its inode, so that a half-written file can be recognised.
	SparePut = ".put"
)

// IsSpare reports whether a rel is a copy that a commit keeps while it runs.
func IsSpare(rel string) bool { return isSpare(path.Base(rel)) }

func isSpare(name string) bool {
	return strings.HasPrefix(name, SparePrefix) && slices.Contains([]string{SpareOld, SpareNew, SparePut}, path.Ext(name))
}
