package record

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/libtool"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

const (
	// remakeFile is a Makefile that makes itself a prerequisite of each outdated file.
	remakeFile = "forgemcp-remake.mk"
	// orphansFile tells the shim which members to drop from an archive that is about to be written.
	// It has a line for the archive, and then one for the members.
	orphansFile = "orphans"
)

var (
	// plainName matches the names that mean nothing else in a Makefile.
	plainName  = lazy.Regexp(`^[^\s#$%:;=*?()\[\]\\|]+$`)
	mixedRules = lazy.Regexp("target file [`'](.+)' has both : and :: entries")
)

// Remake returns the arguments and variables with which Make, and each Make that it starts, takes the files that
// [Log.Expire] found for outdated. So a file changes only if the goal needs it, and only by its own recipe.
func (l *Log) Remake(env []string) (args, variables []string) {
	if len(l.expired) == 0 {
		return nil, nil
	}
	file := filepath.Join(l.shims.Dir, remakeFile)
	if !plainName.Get().MatchString(file) {
		args, file = []string{"-I", l.shims.Dir}, remakeFile
	}
	return args, []string{"MAKEFILES=" + strings.TrimSpace(file+" "+proc.Getenv(env, "MAKEFILES"))}
}

// AvoidClash reports whether a message of Make's is about a clash with the added rules, which it has then mended.
func (l *Log) AvoidClash(message string) bool {
	m := mixedRules.Get().FindStringSubmatch(message)
	if m == nil || len(l.expired) == 0 || slices.Contains(l.DoubleColon, filepath.Base(m[1])) {
		return false
	}
	l.DoubleColon, l.changed = append(l.DoubleColon, filepath.Base(m[1])), true
	return l.writeRemakeRules() == nil
}

// remakeRules has the rules for one folder. The empty rule is for a file that has no other there.
// Before version 4.3, Make has no prerequisite that $^ leaves out, so the file or its sources are called phony.
// The same is always done where a new prerequisite would not bring about all the work, as with $?.
const remakeRules = `forgemcp_dir := %s
ifeq ($(CURDIR),$(forgemcp_dir))
ifneq ($(filter extra-prereqs,$(.FEATURES)),)
%s: .EXTRA_PREREQS = %s
%s:
.PHONY: %s
else
.PHONY: %s
endif
endif
`

func (l *Log) writeRemakeRules() error {
	if len(l.expired) == 0 {
		_ = os.Remove(filepath.Join(l.shims.Dir, orphansFile)) // There is seldom one.
		return nil
	}
	targets, sources, phony, orphans := map[string][]string{}, map[string][]string{}, map[string][]string{}, ""
	for _, file := range slices.Sorted(maps.Keys(l.expired)) {
		// Any Make that runs in a folder above the file may have its rule.
		var dirs []string
		for dir := filepath.Dir(file); dir != filepath.Dir(dir) && workfs.Holds(l.Tree, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
		dirs = append(dirs, l.Tree)
		from := sourcesBeside(file)
		if s := l.Steps[file]; s != nil {
			dirs, from = append(dirs, s.Dir), s.Sources
			if plainName.Get().MatchString(s.Name) {
				targets[s.Dir] = append(targets[s.Dir], s.Name)
			}
			if len(s.Orphans) > 0 {
				orphans += file + "\n"
				for _, member := range s.Orphans {
					orphans += filepath.Base(member) + " "
				}
				orphans += "\n"
			}
		}
		own, partial := l.recipe(file)
		if slices.Contains(l.DoubleColon, filepath.Base(file)) {
			own, partial = true, true
		}
		if own {
			from = []string{file}
		}
		standIns := slices.DeleteFunc([]string{file, libtool.Wrapper(file), libtoolObject(file)}, isGone)
		for _, dir := range dirs {
			targets[dir] = append(targets[dir], spellings(dir, standIns)...)
			sources[dir] = append(sources[dir], spellings(dir, from)...)
			if partial {
				phony[dir] = append(phony[dir], spellings(dir, from)...)
			}
		}
	}

	path := filepath.Join(l.shims.Dir, remakeFile)
	self := strings.NewReplacer("$", "$$", "#", `\#`, " ", `\ `, ":", `\:`).Replace(filepath.ToSlash(path))
	var text strings.Builder
	// Makefiles find their own folder from the list, and no catch-all rule may try to make this file.
	fmt.Fprintf(&text, "MAKEFILE_LIST :=\n%s %s: ;\n", self, remakeFile)
	list := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
	}
	for _, dir := range slices.Sorted(maps.Keys(targets)) {
		singleColon := slices.DeleteFunc(slices.Clone(targets[dir]), func(name string) bool {
			return slices.Contains(l.DoubleColon, filepath.Base(name))
		})
		if len(targets[dir]) > 0 {
			fmt.Fprintf(&text, remakeRules, strings.NewReplacer("$", "$$", "#", `\#`).Replace(filepath.ToSlash(dir)),
				list(targets[dir]), self, list(singleColon), list(phony[dir]), list(sources[dir]))
		}
	}
	if err := treefile.Store(l.shims.Dir, orphansFile, []byte(orphans)); err != nil {
		return err
	}
	if err := treefile.Store(l.shims.Dir, remakeFile, []byte(text.String())); err != nil {
		return err
	}
	// The file system's own clock may not have moved since the last build.
	return os.Chtimes(path, time.Time{}, time.Now())
}

// spellings returns the names that a Makefile in dir is likely to have for the files.
func spellings(dir string, files []string) (names []string) {
	for _, file := range files {
		rel, _ := filepath.Rel(dir, file)
		names = append(names, filepath.ToSlash(file), filepath.ToSlash(rel))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !plainName.Get().MatchString(name) })
}
