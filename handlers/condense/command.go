package condense

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// Folders are where the relative paths in a command's output may start. All are absolute.
type Folders struct{ Working, Build, Source string }

func (f Folders) all() []string { return []string{f.Build, f.Source, f.Working} }

// FoldersOf returns the folders of a command that runs in dir, as far as its arguments tell.
// build, unless empty, is the tree of a command that names none.
func FoldersOf(command []string, dir, build string) Folders {
	named := func(options ...string) string {
		for i, word := range command {
			if slices.Contains(options, word) && i+1 < len(command) {
				if folder := hostfs.Abs(dir, command[i+1]); !hostfs.IsFile(folder) {
					return folder
				}
			}
		}
		return ""
	}
	f := Folders{Working: dir, Build: cmp.Or(named("--build", "--test-dir", "-C", "-B"), hostfs.Abs(dir, build))}
	f.Source = cmp.Or(named("-S"), buildtree.SourceOf(f.Build), otherProject(named("-C"), dir), dir)
	return f
}

// otherProject returns the folder that a command changes to, if that is outside dir.
func otherProject(folder, dir string) string {
	if folder == "" || workfs.Holds(dir, folder) {
		return ""
	}
	return folder
}

// Talkative returns a command's arguments, and the variables to add to env, with which it prints why a test failed.
// Left alone, CTest and Meson name only the test.
func Talkative(command, env []string) (arguments, variables []string) {
	arguments = command[1:]
	program := strings.TrimSuffix(filepath.Base(command[0]), ".exe")
	if program == "meson" && len(arguments) > 0 && arguments[0] == "test" {
		arguments = slices.Insert(slices.Clone(arguments), 1, "--print-errorlogs")
	}
	if proc.Getenv(env, "CTEST_OUTPUT_ON_FAILURE") == "" {
		variables = append(variables, "CTEST_OUTPUT_ON_FAILURE=1")
	}
	// The parser knows Ninja's steps by their usual form.
	return arguments, append(variables, "NINJA_STATUS=[%f/%t] ")
}
