// Package gitcopy describes a repository for a copy of a working tree, with the user's HEAD, references and
// index. It borrows the user's objects, so it is small, and git writes nothing to the user's repository.
package gitcopy

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// Name is that of git's entry in a working tree.
const Name = ".git"

// An Entry is a folder, a file that holds Text, or the copy of a file.
type Entry struct {
	Folder bool
	Text   string
	// From is the file to copy, and Info is what it was like when listed.
	From string
	Info fs.FileInfo
}

// formatSetting matches the settings that git does not take from an included file.
var formatSetting = lazy.Regexp(`(?im)^\s*(?:objectformat|refstorage|partialclone)\s*=.*$`)

// List returns the entries of the repository for a copy of top, by their paths from git's folder. worktree leads
// from that folder to the copy. There are none unless top is the top of a working tree.
func List(top, worktree string) map[string]Entry {
	entry := filepath.Join(top, Name)
	gitDir := cmp.Or(pathIn(entry, "gitdir:"), entry)
	common := cmp.Or(pathIn(filepath.Join(gitDir, "commondir"), ""), gitDir)
	if !hostfs.IsFile(filepath.Join(gitDir, "HEAD")) {
		return nil
	}
	entries := map[string]Entry{}
	put := func(name string, e Entry) { entries[filepath.FromSlash(name)] = e }
	for _, name := range []string{"hooks", "logs", "objects", "objects/info", "refs"} {
		put(name, Entry{Folder: true})
	}
	put("objects/info/alternates", Entry{Text: filepath.ToSlash(common) + "/objects\n"})
	put("config", Entry{Text: gitConfig(filepath.Join(common, "config"), worktree)})
	copyFrom := func(dir string, patterns ...string) {
		for _, pattern := range patterns {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
			for _, name := range names {
				_ = fs.WalkDir(os.DirFS(dir), name, func(name string, e fs.DirEntry, err error) error {
					if err != nil {
						return nil // Git may be at work.
					}
					if info, err := e.Info(); e.IsDir() {
						put(name, Entry{Folder: true})
					} else if err == nil && e.Type().IsRegular() && !strings.HasSuffix(name, ".lock") {
						put(name, Entry{From: filepath.Join(dir, name), Info: info})
					}
					return nil
				})
			}
		}
	}
	copyFrom(common, "refs", "packed-refs", "reftable", "shallow", "info")
	copyFrom(gitDir, "HEAD", "index", "sharedindex.*", "logs/HEAD")
	return entries
}

// IsGits reports whether an entry at the top of such a repository is one that List or git may have put there.
func IsGits(name string) bool {
	return strings.HasSuffix(name, "HEAD") || strings.HasPrefix(name, "sharedindex.") || slices.Contains([]string{
		"HEAD", "config", "hooks", "index", "info", "logs", "objects", "packed-refs", "refs", "reftable", "shallow",
	}, strings.TrimSuffix(name, ".lock"))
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
func gitConfig(original, worktree string) string {
	text, _ := treefile.Read(original) // Git does without one too.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(original)
	return fmt.Sprintf(`[include]
	path = "%s"
[core]
	repositoryformatversion = 1
	bare = false
	worktree = %s
	fsmonitor = false
	checkStat = minimal
	trustctime = false
[gc]
	auto = 0
[extensions]
%s
`, quoted, worktree, strings.Join(formatSetting.Get().FindAllString(string(text), -1), "\n"))
}
