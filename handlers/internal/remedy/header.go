package remedy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// headerHint says where a header is that the compiler did not find, or what may have been meant.
func (s *search) headerHint(m buildout.Missing) hint {
	wanted := path.Clean(filepath.ToSlash(m.Name))
	var user *Target
	if users := s.compiling(m.Source, m.Output); len(users) == 1 {
		user = users[0]
	}
	nearest := func(files []string) string {
		return best(files, func(file string) int { return commonPrefix(file, m.Source) })
	}
	isIt := func(file string) bool { return endsWith(file, wanted) }
	found := matching(s.files(), isIt)
	if len(found) == 0 {
		found = matching(s.allFiles(), isIt)
	}
	if len(found) > 0 {
		return s.folderHint(found, wanted, user, m.Source)
	}
	for _, t := range s.Targets {
		// A folder outside the workspace is known only from the commands.
		for _, folder := range s.foldersOf(&t) {
			if file := filepath.Join(folder, wanted); hostfs.IsFile(file) && !s.FS.Conceals(file) {
				return s.folderHint([]string{file}, wanted, user, m.Source)
			}
		}
		if i := slices.IndexFunc(t.Sources, isIt); i >= 0 && (user == nil || t.Name != user.Name) &&
			!hostfs.Exists(t.Sources[i]) {
			return hint{text: fmt.Sprintf("target %s has %s, which has not been generated yet: make %s depend on %s",
				t.Name, place.Display(s.FS, t.Sources[i]), nameOf(user), t.Name)}
		}
	}
	base := path.Base(wanted)
	if found := matching(s.files(), func(file string) bool { return filepath.Base(file) == base }); len(found) > 0 {
		file := nearest(found)
		return hint{path: file, text: "no file has that path, but this one has the name" + s.spelling(file, m.Source)}
	}
	if found := matching(s.files(), func(file string) bool { return isTemplateOf(file, base) }); len(found) > 0 {
		return hint{path: nearest(found),
			text: "this looks like its template, but the build has not made the header from it"}
	}
	if installed, _ := filepath.Glob("/usr/include/*/" + wanted); len(installed) == 1 && strings.Contains(wanted, "/") {
		folder := strings.TrimSuffix(strings.TrimPrefix(installed[0], "/usr/include/"), "/"+wanted)
		return hint{text: "this machine has it in the " + folder + " folder of the system's headers: " +
			"use that package's include flags"}
	}
	if file := s.nearHeader(base, m.Source); file != "" {
		return hint{path: file, text: "no file has that name; did you mean " + filepath.Base(file) + "?"}
	}
	if s.ctx.Err() != nil {
		return hint{}
	}
	return hint{text: "no file in the workspace has that name: install the package that has it, or generate it",
		shared: true}
}

// folderHint explains a header that exists, in one or more places.
func (s *search) folderHint(files []string, wanted string, user *Target, source string) hint {
	folderOf := func(file string) string { return filepath.Clean(file[:len(file)-len(wanted)]) }
	file := best(files, func(file string) int {
		score := commonPrefix(file, source)
		if owner := s.ownerOf(file, folderOf(file), user); owner != nil {
			score += 1 << 16
			if user != nil && slices.Contains(user.Dependencies, owner.Name) {
				score += 1 << 16
			}
		}
		return score
	})
	folder := folderOf(file)
	shown, owner, h := place.Display(s.FS, folder), s.ownerOf(file, folder, user), hint{path: file, shared: true}
	if shown == "." || shown == "" {
		shown = "the top folder"
	}
	provider := s.interfaceOwner(folder)
	switch {
	case slices.Contains(s.foldersOfSource(source, user), folder):
		if !within(file, s.Dir) || s.Dir == s.Source {
			return hint{}
		}
		h.text = "it exists now, and the compiler looks here: make " + nameOf(user) +
			" depend on the step that generates it"
	case provider != "" && user != nil && provider != user.Name:
		h.text = fmt.Sprintf("target %s gives its users the include folder %s: add %s to target_link_libraries(%s)",
			provider, shown, provider, user.Name)
	case owner == nil || user == nil:
		h.text = fmt.Sprintf("it is here: add %s to the include folders of %s", shown, nameOf(user))
		if owner != nil {
			h.text += ", as target " + owner.Name + " has"
		}
	case slices.Contains(user.Dependencies, owner.Name) && s.System == "cmake":
		h.text = fmt.Sprintf("target %s has the include folder %s, but does not pass it on to %s: make it PUBLIC, "+
			"or add it to target_include_directories(%s)", owner.Name, shown, user.Name, user.Name)
	case s.System == "cmake":
		h.text = fmt.Sprintf("target %s has the include folder %s, and %s does not: add %s to "+
			"target_link_libraries(%s), "+
			"or the folder to target_include_directories(%s)", owner.Name, shown, user.Name, owner.Name, user.Name,
			user.Name)
	default:
		h.text = fmt.Sprintf("target %s has the include folder %s, and %s does not: add it", owner.Name, shown,
			user.Name)
	}
	if len(files) > 1 {
		h.text += fmt.Sprintf(" (%d files have that name)", len(files))
	}
	return h
}

// ownerOf returns the library that has a header's folder on its search path and its sources nearest to it, or nil.
func (s *search) ownerOf(header, folder string, user *Target) *Target {
	var owners []*Target
	for i := range s.Targets {
		if t := &s.Targets[i]; t != user && !t.Program && slices.Contains(s.foldersOf(t), folder) {
			owners = append(owners, t)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	return best(owners, func(t *Target) int {
		// A library that only uses the owner has the folder too.
		return commonPrefix(t.Compiled[0], header)<<10 - min(len(t.Dependencies), 1<<9)
	})
}

// foldersOf returns the include folders of a target's first source.
func (s *search) foldersOf(t *Target) []string {
	if len(t.Compiled) == 0 {
		return nil
	}
	return s.foldersOfSource(t.Compiled[0], t)
}

// foldersOfSource returns the include folders that a target, which may be nil, compiles a source with.
func (s *search) foldersOfSource(source string, t *Target) []string {
	units := matching(s.unitsOf(source), func(u *compdb.Unit) bool {
		return t == nil || slices.ContainsFunc(s.compiling(source, u.Object()), func(c *Target) bool {
			return c.Name == t.Name
		})
	})
	if len(units) == 0 {
		return nil
	}
	return units[0].IncludeFolders()
}

func (s *search) unitsOf(source string) []*compdb.Unit {
	if s.unitsBySource == nil {
		s.unitsBySource = map[string][]*compdb.Unit{}
		for _, u := range s.compilations() {
			s.unitsBySource[u.File] = append(s.unitsBySource[u.File], u)
		}
	}
	return s.unitsBySource[source]
}

// spelling says how a source can include a file with the folders that it has, if it can.
func (s *search) spelling(file, source string) string {
	for _, folder := range s.foldersOfSource(source, nil) {
		if rel, err := filepath.Rel(folder, file); err == nil && within(file, folder) {
			return fmt.Sprintf(": include %q", filepath.ToSlash(rel))
		}
	}
	return ""
}

// nearHeader returns a header whose name is a misspelling of base, or "".
func (s *search) nearHeader(base, source string) string {
	stem := func(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
	generated := matching(s.allFiles(), func(file string) bool { return within(file, s.Dir) })
	headers := matching(slices.Concat(s.files(), generated), func(file string) bool {
		gap := len(stem(file)) - len(stem(base))
		return cxxfile.IsCode(file) && !cxxfile.IsSource(file) && -2 <= gap && gap <= 2
	})
	names := make([]string, len(headers))
	for i, file := range headers {
		names[i] = stem(file)
	}
	near := fault.Nearest(stem(base), names, 1)
	// Any two short names are near.
	if len(near) == 0 || len(near[0]) < 5 && !strings.EqualFold(near[0], stem(base)) &&
		!sameLetters(near[0], stem(base)) {
		return ""
	}
	return best(matching(headers, func(file string) bool { return stem(file) == near[0] }),
		func(file string) int { return commonPrefix(file, source) })
}

// sameLetters reports whether two words differ only in the order or the doubling of their letters.
func sameLetters(a, b string) bool { return strings.Trim(a, b) == "" && strings.Trim(b, a) == "" }

func nameOf(t *Target) string {
	if t == nil {
		return "this source"
	}
	return t.Name
}
