package cmake

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// changes are the files that differ from a commit, by absolute path and by
// what can be known of their readers.
type changes struct {
	// code is what a compiler may read. Only that can be followed to targets.
	code map[string]gitcmd.Touch
	// docs are taken to be read by nothing.
	docs []string
	// cmake and data may affect any test.
	cmake, data []string
}

var (
	documentName = lazy.Regexp(`(?i)\.(md|markdown|rst|adoc)$|(^|/)(readme|license|licence|copying|notice|authors|changelog)(\.txt)?$`)
	dataFolder   = lazy.Regexp(`(?i)(test|data|fixture|golden|expected|sample|resource|asset)[^/]*/`)
)

// readChanges sorts what git says has changed. The tree is configured.
func (h *Handler) readChanges(ctx context.Context, t *tree, touched map[string]gitcmd.Touch) (*changes, error) {
	inputs, err := t.reply.Inputs()
	if err != nil {
		return nil, damagedReply(t)
	}
	readByCMake := map[string]bool{}
	for _, input := range inputs {
		readByCMake[realPath(input)] = true
	}
	c := &changes{code: map[string]gitcmd.Touch{}}
	trees := map[string]bool{}
	var docNames []string
	for _, name := range slices.Sorted(maps.Keys(touched)) {
		file, base := filepath.Join(h.opts.FS.Root(), name), path.Base(name)
		switch outside := strings.HasPrefix(name, "../"); {
		case readByCMake[file]:
			c.cmake = append(c.cmake, file)
		case !outside && touched[name] == gitcmd.Added && h.inBuildTree(t, name, trees):
		case base == "CMakeLists.txt", path.Ext(base) == ".cmake", strings.HasSuffix(base, "Presets.json"):
			if !outside {
				c.cmake = append(c.cmake, file)
			}
		case outside, isBuildInput(base):
			c.code[file] = touched[name]
		case documentName().MatchString(name) && !dataFolder().MatchString(name):
			c.docs, docNames = append(c.docs, file), append(docNames, base)
		default:
			c.data = append(c.data, file)
		}
	}
	if len(c.docs) == 0 || len(c.cmake)+len(c.data) > 0 {
		return c, nil
	}
	// A document that code or a script names may be an input.
	mentions, err := h.opts.Git.Mentioning(ctx, docNames)
	if slices.ContainsFunc(mentions, func(name string) bool {
		return !documentName().MatchString(name) && !h.inBuildTree(t, path.Dir(name), trees)
	}) {
		c.docs, c.data = nil, c.docs
	}
	return c, err
}

// inBuildTree reports whether a path of the workspace is in a build tree
// that holds no sources, which git lists unless it is told to ignore it.
func (h *Handler) inBuildTree(t *tree, folder string, known map[string]bool) bool {
	if folder == "." || folder == t.relSource {
		return false
	}
	inside, ok := known[folder]
	if !ok {
		dir := h.opts.FS.Abs(folder)
		inside = h.inBuildTree(t, path.Dir(folder), known) || buildtree.IsOutput(dir)
		known[folder] = inside
	}
	return inside
}

// realPath follows links, as far as the path exists.
func realPath(file string) string {
	if real, err := filepath.EvalSymlinks(file); err == nil {
		return real
	}
	if dir := filepath.Dir(file); dir != file {
		return filepath.Join(realPath(dir), filepath.Base(file))
	}
	return file
}

// realPaths is realPath for one caller, looking at each path once.
func realPaths() func(string) string {
	known := map[string]string{}
	return func(file string) string {
		if known[file] == "" {
			known[file] = realPath(file)
		}
		return known[file]
	}
}

// displaySome names the first few of the files.
func (h *Handler) displaySome(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = h.display(file)
	}
	slices.Sort(names)
	return some(names)
}
