package inspect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
)

// flags lists the unit's flags in order, with those of one origin on one line.
func (c *inspection) flags(context.Context) (string, error) {
	var origins []build.FlagOrigin
	var buildFiles []string
	if tracer, ok := c.lease.Tree.(build.FlagTracer); ok {
		origins, buildFiles = tracer.FlagOrigins(c.unit.File, c.unit.Object())
	}
	search := c.newFlagSearch(buildFiles)
	flags := slices.DeleteFunc(slices.Clone(c.Flags), func(flag []string) bool {
		return bookkeeping.Get().MatchString(flag[0])
	})
	var out strings.Builder
	last, seen := "", map[string]int{}
	for i, flag := range flags {
		key, shown := strings.Join(flag, ""), quote(flag)
		option, folder := c.includeFolder(flag)
		if folder != "" {
			key, shown = "-I"+folder, option+quote([]string{cmp.Or(c.lease.FS.Scrub(folder), folder)})
		}
		origin := c.recordedOrigin(origins, key, seen[key])
		if seen[key]++; origin == "" {
			origin = cmp.Or(search.find(flag, folder), c.variableWith(flag[0]), c.unknownOrigin(len(buildFiles) > 0))
		}
		if i > 0 && origin != last {
			out.WriteString("  <- " + last + "\n")
		} else if i > 0 {
			out.WriteString(" ")
		}
		if out.WriteString(shown); isOverridden(flag[0], flags[i+1:]) {
			out.WriteString(" (overridden)")
		}
		last = origin
	}
	if len(flags) == 0 {
		return "no flags", nil
	}
	return out.String() + "  <- " + last, nil
}

// quote leaves a flag as the compiler gets it, unless it has a space.
func quote(flag []string) string {
	if strings.ContainsAny(strings.Join(flag, ""), " \t\n") {
		return shellquote.Join(flag...)
	}
	return strings.Join(flag, " ")
}

// includeFolder returns the absolute folder that a flag adds to the search for headers, if it does.
func (c *inspection) includeFolder(flag []string) (option, folder string) {
	for _, option := range []string{"-I", "-isystem ", "-iquote ", "-idirafter "} {
		if folder, ok := strings.CutPrefix(strings.Join(flag, ""), strings.TrimSpace(option)); ok {
			return option, hostfs.Abs(c.unit.Directory, folder)
		}
	}
	return "", ""
}

// isOverridden reports whether a later flag sets the same thing otherwise.
func isOverridden(flag string, later [][]string) bool {
	for _, prefix := range []string{"-O", "-std=", "-march=", "-mcpu="} {
		for _, other := range slices.Backward(later) {
			if strings.HasPrefix(flag, prefix) && strings.HasPrefix(other[0], prefix) {
				return other[0] != flag
			}
		}
	}
	return false
}

// recordedOrigin returns what the build system knows of a flag that has come some times before, or "".
func (c *inspection) recordedOrigin(origins []build.FlagOrigin, key string, before int) string {
	const longestQuote = 80
	for _, o := range origins {
		if !slices.ContainsFunc(o.Flags, func(flag string) bool {
			prefix, isPattern := strings.CutSuffix(flag, "*")
			return flag == key || isPattern && strings.HasPrefix(key, prefix)
		}) {
			continue
		}
		if before--; before >= 0 {
			continue
		}
		if o.File == "" {
			return o.Setting
		}
		return strings.TrimSpace(c.where(o.File, o.Line) + " " + bound.Text(c.locator.At(o.File, o.Line, 0).Text,
			longestQuote))
	}
	return ""
}

// variableWith names the variable of the environment that has a flag, or returns "".
func (c *inspection) variableWith(flag string) string {
	names := []string{"CPPFLAGS", "CXXFLAGS"}
	if c.unit.IsC() {
		names[1] = "CFLAGS"
	}
	for _, name := range names {
		if slices.Contains(strings.Fields(proc.Getenv(c.lease.Runner.Env(), name)), flag) {
			return "spelled in $" + name
		}
	}
	return ""
}

func (c *inspection) unknownOrigin(searched bool) string {
	if !searched {
		return "compile_commands.json"
	}
	return "computed, or added by " + c.lease.Tree.Info().System.Title
}

// A flagSearch looks for flags in the text of the build files. It cannot tell which lines were in effect.
type flagSearch struct {
	*inspection
	// written has the lines of the project's own files, and generated those that configure has made.
	written, generated []buildLine
}

type buildLine struct {
	path  string
	line  int
	words []string
}

// isNear reports whether a build file may apply to the source: it is not the main one of some other folder.
func (c *inspection) isNear(buildFile string) bool {
	isMain := slices.Contains([]string{"CMakeLists.txt", "meson.build", "Makefile", "Makefile.am"},
		filepath.Base(buildFile))
	dir := filepath.Dir(buildFile) + string(filepath.Separator)
	// A target may take a source from elsewhere, but its objects lie in the tree as its build file does in the sources.
	tree, beside := c.lease.Tree.Info(), c.unit.Object()
	if rel, err := filepath.Rel(tree.Dir, beside); err == nil {
		beside = filepath.Join(tree.Source, rel)
	}
	return !isMain || slices.ContainsFunc([]string{c.unit.File, c.unit.Object(), beside}, func(file string) bool {
		return strings.HasPrefix(file, dir)
	})
}

func (c *inspection) newFlagSearch(files []string) *flagSearch {
	s := &flagSearch{inspection: c}
	tree := c.lease.Tree.Info()
	// A folder's own file comes before those above it, since it is more likely to be in effect.
	depth := func(file string) int { return strings.Count(file, string(filepath.Separator)) }
	files = slices.SortedFunc(slices.Values(files), func(a, b string) int {
		return cmp.Or(cmp.Compare(depth(b), depth(a)), cmp.Compare(a, b))
	})
	for _, file := range slices.Compact(files) {
		document, name := c.locator.Document(file), filepath.Base(file)
		inTree := tree.Dir != tree.Source && strings.HasPrefix(file, tree.Dir+string(filepath.Separator))
		isGenerated := name == "Makefile" && (inTree || hostfs.IsFile(file+".in"))
		if document == nil || !c.isNear(file) || !isGenerated &&
			(inTree || name == "configure" || filepath.Ext(name) == ".in") {
			continue
		}
		for line := 1; line <= document.LineCount(); line++ {
			text, _, _ := strings.Cut(document.Line(line), "#")
			words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\"'()[]{},;\\", r) })
			if isGenerated {
				s.generated = append(s.generated, buildLine{file, line, words})
			} else {
				s.written = append(s.written, buildLine{file, line, words})
			}
		}
	}
	return s
}

// find returns the lines that spell a flag, or "". folder is the one that it adds to the search for headers, if any.
func (s *flagSearch) find(flag []string, folder string) string {
	const most = 3
	joined := strings.Join(flag, "")
	exact := func(l buildLine, word string) bool {
		// The flag may follow the sign of an assignment at once.
		return word == joined || strings.HasSuffix(word, "="+joined) || word == flag[0] &&
			slices.Contains(l.words, flag[len(flag)-1]) &&
			len(flag) > 1
	}
	loose := func(l buildLine, word string) bool {
		if name, _, hasValue := strings.Cut(joined, "="); folder == "" {
			rest, ok := strings.CutPrefix(word, name+"=")
			return hasValue && ok && (rest == "" || strings.ContainsAny(rest[:1], "$@"))
		}
		return slices.Contains(l.words, "include_directories") && hostfs.Abs(filepath.Dir(l.path), word) == folder ||
			strings.HasPrefix(word, "/") && strings.HasSuffix(filepath.ToSlash(folder), word) &&
				slices.Contains(l.words, "-I$")
	}
	for _, lines := range [][]buildLine{s.written, s.generated} {
		for _, matches := range []func(buildLine, string) bool{exact, loose} {
			var places []string
			for _, l := range lines {
				if slices.ContainsFunc(l.words, func(word string) bool { return matches(l, word) }) {
					places = append(places, s.where(l.path, l.line))
				}
			}
			if len(places) > most {
				places = append(places[:most], fmt.Sprint(len(places)-most, " more"))
			}
			if len(places) > 0 {
				return "spelled at " + strings.Join(places, " or ")
			}
		}
	}
	return ""
}
