package testrun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// The system tells when a file is opened, but not when one is looked for in vain. So while tests run,
// a stand-in takes the place of each program or library that a full build would have made.
// It fails if it is started, and is so old that a build tool replaces it.
const standInText = "#!/bin/sh\necho \"$0 has not been built: delete this file and build it\" >&2\nexit 127\n"

var standInTime = time.Unix(86400, 0)

// hasUsableFile is false for a target that makes only objects, code or nothing.
func hasUsableFile(part build.Part) bool {
	return len(part.Artifacts) > 0 && !cxxfile.IsCode(part.Artifacts[0]) &&
		!cxxfile.HasExtension(part.Artifacts[0], ".o", ".obj")
}

// placeStandIn writes one at a path in the tree, following no link out of that.
func placeStandIn(tree, file string) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	name, err := filepath.Rel(tree, file)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	if err != nil {
		return err
	}
	_, err = out.WriteString(standInText)
	if err = errors.Join(err, out.Close(), root.Chtimes(name, standInTime, standInTime)); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}

func isStandIn(info fs.FileInfo) bool {
	return info.Size() == int64(len(standInText)) && info.ModTime().Equal(standInTime)
}

// removeStandIns also finds those that a server left when it was killed.
func removeStandIns(parts map[string]build.Part) {
	for _, part := range parts {
		if !hasUsableFile(part) {
			continue
		}
		if info, err := os.Lstat(part.Artifacts[0]); err == nil && isStandIn(info) {
			os.Remove(part.Artifacts[0])
		}
	}
}
