package cmake

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Staleness is inputStaleness for a tool that answers from the tree without
// building. It also looks at CONFIGURE_DEPENDS globs, which a build checks by itself.
func (t *Tree) Staleness() string {
	if why := t.inputStaleness(); why != "" {
		return why
	}
	return t.globStaleness()
}

var globCommand = lazy.Regexp(`(?m)^file\(GLOB(_RECURSE)? NEW_GLOB .*"([^"]*)"\)\r?\nset\(OLD_GLOB\r?\n([^\x00]*?)  \)`)

// globStaleness names a file that a watched glob has gained or lost.
func (t *Tree) globStaleness() string {
	script, _ := treefile.Read(filepath.Join(t.dir, "CMakeFiles", "VerifyGlobs.cmake"))
	for _, m := range globCommand.Get().FindAllStringSubmatch(string(script), -1) {
		recursive, pattern, known := m[1] != "", m[2], map[string]bool{}
		folders, _ := filepath.Glob(filepath.Dir(pattern))
		relativeTo := ""
		if _, rest, ok := strings.Cut(m[0][:strings.Index(m[0], "\n")], ` RELATIVE "`); ok {
			relativeTo, _, _ = strings.Cut(rest, `"`)
		}
		for line := range strings.Lines(m[3]) {
			path := filepath.Join(relativeTo, strings.Trim(line, " \"\r\n"))
			if _, err := os.Lstat(path); err != nil {
				return t.system.Display(path) + " was removed since the tree was configured"
			}
			known[path] = true
		}
		for _, folder := range folders {
			if path := addedFile(folder, filepath.Base(pattern), recursive, known, t.reply.Written); path != "" {
				return t.system.Display(path) + " was added since the tree was configured"
			}
		}
	}
	return ""
}

// addedFile finds a match that is not known, in a folder that changed after since.
func addedFile(folder, pattern string, recursive bool, known map[string]bool, since time.Time) string {
	info, err := os.Stat(folder)
	if err != nil {
		return ""
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if !entry.IsDir() {
			if matched, _ := filepath.Match(pattern, entry.Name()); matched && !known[path] && info.ModTime().After(since) {
				return path
			}
		} else if recursive && entry.Name() != ".git" && !buildtree.IsOutput(path) {
			if added := addedFile(path, pattern, true, known, since); added != "" {
				return added
			}
		}
	}
	return ""
}
