package proc

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// LookPath finds a program that a person or a call has named: a bare name on
// env's PATH, or a path from the folder dir.
func LookPath(name, dir string, env []string) (_ string, found bool) {
	isPath := filepath.Base(name) != name
	folders, extensions := filepath.SplitList(Getenv(env, "PATH")), []string{""}
	if isPath {
		folders = []string{""}
	}
	if runtime.GOOS == "windows" {
		// npm comes as npm.cmd, beside a script named npm that Windows cannot run.
		extensions = append(filepath.SplitList(cmp.Or(Getenv(env, "PATHEXT"), ".COM;.EXE;.BAT;.CMD")), "")
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		for _, extension := range extensions {
			// A path that is not executable is let through, for the system to say so.
			if info, err := os.Stat(path + extension); err == nil && info.Mode().IsRegular() && (isPath || runtime.GOOS == "windows" || info.Mode()&0o111 != 0) {
				return path + extension, true
			}
		}
	}
	return "", false
}
