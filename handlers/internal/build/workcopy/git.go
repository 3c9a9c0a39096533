package workcopy

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

const gitEntry = ".git"

// formatSetting matches the settings that git does not take from an included file.
var formatSetting = lazy.Regexp(`(?im)^\s*(?:objectformat|refstorage|partialclone)\s*=.*$`)

// addRepository gives the twin of a working tree a repository of its own, with the user's HEAD, references
// and index. It borrows the user's objects, so it is small, and git writes nothing to the user's repository.
func (l *listing) addRepository(top string) {
	entry := filepath.Join(top, gitEntry)
	gitDir := cmp.Or(pathIn(entry, "gitdir:"), entry)
	common := cmp.Or(pathIn(filepath.Join(gitDir, "commondir"), ""), gitDir)
	if !hostfs.IsFile(filepath.Join(gitDir, "HEAD")) {
		return
	}
	put := func(name string, it item) { l.items[filepath.Join(l.nameOf(entry), name)] = it }
	for _, name := range []string{".", "hooks", "logs", "objects", "objects/info", "refs"} {
		put(name, item{kind: folder})
	}
	put("objects/info/alternates", item{kind: written, text: filepath.ToSlash(common) + "/objects\n"})
	put("config", item{kind: written, text: gitConfig(filepath.Join(common, "config"))})
	copyFrom := func(dir string, patterns ...string) {
		for _, pattern := range patterns {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
			for _, name := range names {
				_ = fs.WalkDir(os.DirFS(dir), name, func(name string, e fs.DirEntry, err error) error {
					if err != nil {
						return nil // Git may be at work.
					}
					if info, err := e.Info(); e.IsDir() {
						put(name, item{kind: folder})
					} else if err == nil && e.Type().IsRegular() && !strings.HasSuffix(name, ".lock") {
						put(name, item{kind: file, from: filepath.Join(dir, name), info: info})
					}
					return nil
				})
			}
		}
	}
	copyFrom(common, "refs", "packed-refs", "reftable", "shallow", "info")
	copyFrom(gitDir, "HEAD", "index", "sharedindex.*", "logs/HEAD")
}

// pathIn returns the folder that a file of git's names after a prefix, or "".
func pathIn(file, prefix string) string {
	text, err := treefile.Read(file)
	if path, ok := strings.CutPrefix(string(text), prefix); err == nil && ok {
		return hostfs.Abs(filepath.Dir(file), strings.TrimSpace(path))
	}
	return ""
}

// gitConfig includes the user's settings, which may hold credentials and so are not copied. It has
// git compare files by size and time alone, since no copy has the inode that the index remembers.
func gitConfig(original string) string {
	text, _ := treefile.Read(original) // Git does without one too.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(original)
	return fmt.Sprintf(`[include]
	path = "%s"
[core]
	repositoryformatversion = 1
	bare = false
	worktree = ..
	fsmonitor = false
	checkStat = minimal
	trustctime = false
[gc]
	auto = 0
[extensions]
%s
`, quoted, strings.Join(formatSetting.Get().FindAllString(string(text), -1), "\n"))
}
