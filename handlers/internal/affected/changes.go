package affected

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/freshness"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// changes are the files that differ from a commit, by absolute path and by
// what can be known of their readers.
type changes struct {
	// code is what a compiler may read. Only that can be traced to targets.
	code map[string]gitcmd.Touch
	// docs are taken to be read by nothing.
	docs []string
	// project holds the files that describe the build. They and data may affect any test.
	project, data []string
}

var (
	documentName = lazy.Regexp(`(?i)\.(md|markdown|rst|adoc)$|(^|/)(readme|license|licence|copying|notice|authors|changelog)(\.txt)?$`)
	dataFolder   = lazy.Regexp(`(?i)(test|data|fixture|golden|expected|sample|resource|asset)[^/]*/`)
)

// readChanges sorts what git says has changed. The tree is configured.
func (s *search) readChanges(ctx context.Context, touched map[string]gitcmd.Touch) (*changes, error) {
	inputs, err := s.tracer.Inputs()
	if err != nil {
		return nil, err
	}
	readByConfigure := map[string]bool{}
	for _, input := range inputs {
		readByConfigure[treefile.RealPath(input)] = true
	}
	c := &changes{code: map[string]gitcmd.Touch{}}
	trees := map[string]bool{}
	var docNames []string
	for _, name := range slices.Sorted(maps.Keys(touched)) {
		file, base := filepath.Join(s.lease.FS.Root(), name), path.Base(name)
		outside, describesBuild := strings.HasPrefix(name, "../"), s.lease.Workspace().IsProjectFile(base)
		if outside && s.tree.Copy != "" {
			file = treefile.RealPath(file) // The copy may have only a link to it.
		}
		isOutput := !outside && touched[name] == gitcmd.Added && s.inBuildTree(name, trees)
		if !readByConfigure[file] && (isOutput || outside && describesBuild) {
			continue
		}
		switch {
		case readByConfigure[file], describesBuild:
			c.project = append(c.project, file)
		case outside, freshness.IsCompilerInput(base):
			c.code[file] = touched[name]
		case documentName.Get().MatchString(name) && !dataFolder.Get().MatchString(name):
			c.docs, docNames = append(c.docs, file), append(docNames, base)
		default:
			c.data = append(c.data, file)
		}
	}
	if len(c.docs) == 0 || len(c.project)+len(c.data) > 0 {
		return c, nil
	}
	// A document that code or a script names may be an input.
	mentions, err := s.lease.Git.Mentioning(ctx, docNames)
	if slices.ContainsFunc(mentions, func(name string) bool {
		return !documentName.Get().MatchString(name) && !s.inBuildTree(path.Dir(name), trees)
	}) {
		c.docs, c.data = nil, c.docs
	}
	return c, err
}

// inBuildTree reports whether a path of the workspace is in a build tree
// that holds no sources, which git lists unless it is told to ignore it.
func (s *search) inBuildTree(folder string, known map[string]bool) bool {
	if folder == "." || folder == s.tree.RelSource {
		return false
	}
	inside, ok := known[folder]
	if !ok {
		dir := s.lease.FS.Abs(folder)
		inside = s.inBuildTree(path.Dir(folder), known) || buildtree.IsOutput(dir)
		known[folder] = inside
	}
	return inside
}

// displaySome names the first few of the files.
func (s *search) displaySome(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = s.lease.Display(file)
	}
	slices.Sort(names)
	return bound.Few(names)
}
