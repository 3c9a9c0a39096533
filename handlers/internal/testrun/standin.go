package testrun

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/proc"
)

// The system tells when a file is opened, but not when one is looked for in vain. So while tests run,
// a stand-in takes the place of each program or library that a full build would have made.
// It fails if it is started, and is so old that a build tool replaces it.
const (
	standInMessage = "has not been built: delete this file and build it"
	standInText    = "#!/bin/sh\necho \"$0 " + standInMessage + "\" >&2\nexit 127\n"
)

var standInTime = time.Unix(86400, 0)

// hasUsableFile is false for a target that makes only objects, code or nothing.
func hasUsableFile(part build.Part) bool {
	return len(part.Artifacts) > 0 && !cxxfile.IsCode(part.Artifacts[0]) &&
		!cxxfile.HasExtension(part.Artifacts[0], ".o", ".obj")
}

// cleanUpScript removes the stand-ins among its arguments if its input ends without a line, as it does
// when the server is killed. It ignores the signal by which it is then asked to end.
const cleanUpScript = `trap '' TERM HUP INT; echo; read line && exit
grep -lsIF -- "$0" "$@" | while IFS= read -r file; do rm -f "$file"; done`

// placeStandIns writes stand-ins that last until remove is called, or the server dies.
func (r *Runner) placeStandIns(ctx context.Context, files []string) (remove func(), err error) {
	tree := r.lease.Tree.Info().Dir
	cleaner, err := r.lease.Runner.Start(context.WithoutCancel(ctx), proc.Command{
		Path: "/bin/sh", Args: append([]string{"-c", cleanUpScript, standInMessage}, files...), Dir: tree,
	})
	if err != nil {
		return nil, err
	}
	remove = func() {
		removeStandIns(r.parts())
		_, _ = io.WriteString(cleaner.Stdin, "\n") // It fails only if the script has ended already.
		_, _ = cleaner.Stop(0)
	}
	_, err = cleaner.Stdout.Read(make([]byte, 1))
	for i := 0; i < len(files) && err == nil; i++ {
		err = placeStandIn(tree, files[i])
	}
	if err != nil {
		remove()
	}
	return remove, err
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

// removeStandIns also finds those that were left when the machine stopped.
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
