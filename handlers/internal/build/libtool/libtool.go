// Package libtool sees through the scripts that libtool puts in the place of
// programs whose shared libraries are not installed yet.
package libtool

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// ObjectDir is the folder in which libtool keeps the real programs, libraries and objects.
const ObjectDir = ".libs"

var (
	searchPath  = lazy.Regexp(`(?m)^\s*(?:DY)?LD_LIBRARY_PATH="(.*):\$(?:DY)?LD_LIBRARY_PATH"$`)
	uninstalled = lazy.Regexp(`(?m)^\s*notinst_deplibs='(.*)'$`)
)

// Wrapper returns where the script of a program in ObjectDir would be. Any other path is returned as it is.
func Wrapper(program string) string {
	if dir := filepath.Dir(program); filepath.Base(dir) == ObjectDir {
		return filepath.Join(filepath.Dir(dir), filepath.Base(program))
	}
	return program
}

// Unwrap takes the absolute path of a wrapper, or of the program behind one. It returns that program, and the
// variables to add to env so that it finds its libraries. Any other path is returned as it is. Nothing is run.
func Unwrap(path string, env []string) (program string, added []string) {
	wrapper := Wrapper(path)
	dir := filepath.Dir(wrapper)
	program = filepath.Join(dir, ObjectDir, filepath.Base(wrapper))
	if !hostfs.IsFile(program) || !hostfs.IsFile(wrapper) {
		return path, nil
	}
	file, err := os.Open(wrapper)
	if err != nil {
		return path, nil
	}
	defer file.Close()
	script, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	if !bytes.HasPrefix(script, []byte("#!")) || !bytes.Contains(script, []byte("temporary wrapper script for")) {
		return path, nil
	}

	var folders []string
	if m := searchPath.Get().FindSubmatch(script); m != nil {
		folders = filepath.SplitList(string(m[1]))
	} else if m := uninstalled.Get().FindSubmatch(script); m != nil {
		// This kind of wrapper links the program again, and so sets no path.
		for library := range strings.FieldsSeq(string(m[1])) {
			folders = append(folders, filepath.Join(filepath.Dir(hostfs.Abs(dir, library)), ObjectDir))
		}
	}
	name := "LD_LIBRARY_PATH"
	if runtime.GOOS == "darwin" {
		name = "DYLD_LIBRARY_PATH"
	}
	folders = slices.Concat(folders, filepath.SplitList(proc.Getenv(env, name)))
	return program, []string{name + "=" + strings.Join(folders, string(filepath.ListSeparator))}
}
