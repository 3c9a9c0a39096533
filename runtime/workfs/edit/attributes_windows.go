package edit

import (
	"io/fs"
	"os"
)

// copyAttributes always asks for a write in place, which keeps a file's ACL,
// streams and links, and works while an editor has it open.
func copyAttributes(*os.File, string, fs.FileInfo) bool { return false }
