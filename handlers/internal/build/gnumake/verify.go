package gnumake

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// tracked returns those of the tree's files that git tracks. Without git or a repository there are none.
func (t *Tree) tracked(ctx context.Context, files []string) map[string]bool {
	if len(files) == 0 || t.base != nil {
		return nil
	}
	git, err := t.system.Tools.Find(ctx, toolchain.Git)
	if err != nil {
		return nil
	}
	tracked := map[string]bool{}
	for some := range slices.Chunk(files, 200) {
		args := append([]string{"-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z",
			"--recurse-submodules", "--"}, some...)
		names, _, _, _ := t.system.Runner.Output(ctx,
			proc.Command{Path: git.Path, Args: args, Dir: t.work, Timeout: t.system.ConfigureTimeout})
		for name := range strings.SplitSeq(string(names), "\x00") {
			tracked[filepath.Join(t.work, name)] = true
		}
	}
	return tracked
}

// staleAmong returns the names of the targets whose programs are still out of date.
func (t *Tree) staleAmong(targets []string) (names []string) {
	for _, name := range targets {
		if target, found := t.made(name); found && slices.ContainsFunc(target.Artifacts, t.steps().IsStale) {
			names = append(names, target.Name)
		}
	}
	return names
}

// whyStale names the outdated files that the call has asked for or linked with, or else is empty.
func (t *Tree) whyStale(targets []string) string {
	var gone []string
	for object, source := range t.steps().LinkedLeftovers() {
		gone = append(gone, t.nameOf(object)+" from "+t.nameOf(source))
	}
	if slices.Sort(gone); len(gone) > 0 {
		return "Make still links the objects of sources that are gone: " + bound.Few(gone) +
			"; take them out of the Makefile, or clean first"
	}
	names := t.staleAmong(targets)
	for _, file := range t.steps().Kept() {
		names = append(names, t.nameOf(file))
	}
	if len(names) == 0 {
		return ""
	}
	return notBuilt(names)
}

// checkAllSeen refuses a variant with a binary whose compiler was out of the shims' reach, and so had no sanitizer.
func (t *Tree) checkAllSeen() error {
	if t.variant.Purpose != "sanitizers" {
		return nil
	}
	var plain []string
	for file := range t.steps().Unseen {
		// A copy of a recorded binary names the sanitizer's functions, and libtool's objects are text.
		data, err := treefile.Read(file)
		if err == nil && t.steps().Steps[file] == nil && filepath.Ext(file) != ".lo" &&
			!bytes.Contains(data, []byte("san_")) && !bytes.Contains(data, []byte("libubsan")) &&
			(filepath.Ext(file) == "" || slices.Contains(t.variant.LinkFlags, "-fsanitize=address")) {
			plain = append(plain, t.nameOf(file))
		}
	}
	if len(plain) == 0 {
		return nil
	}
	slices.Sort(plain)
	return fault.New(errcode.Unsupported, "%s got no sanitizer, so a pass would mean nothing", bound.Few(plain)).
		WithHint("the Makefile should run its compiler as $(CC) or $(CXX)")
}

// checkRelocatable refuses a copy whose Makefile would build or run the files of the workspace itself.
func (t *Tree) checkRelocatable(r *rules) error {
	original, top := t.system.FS.Root(), t.copyTop()
	if sources := t.variant.Elsewhere; sources != nil {
		original, top = sources.From, sources.To
	}
	if top == "" || t.configures {
		return nil
	}
	root := regexp.MustCompile(`(?m)^[^#\n]*(^|[\s="':(]|-[IL])` + regexp.QuoteMeta(original) + `([/\s"']|$)`)
	copyTop := []byte(top)
	for _, file := range t.settingsOf(r.top()) {
		if text, _ := treefile.Read(file); root.Match(bytes.ReplaceAll(text, copyTop, nil)) {
			return fault.New(errcode.Unsupported,
				"%s names the workspace by its absolute path, so a copy of it would use the ordinary files",
				t.nameOf(file)).WithHint("have it use $(CURDIR) or relative paths")
		}
	}
	return nil
}

// checkCopyIsWhole explains a failed build that misses a file because a relative path leads out of the copy.
func (t *Tree) checkCopyIsWhole(diagnostics []wire.Diagnostic) error {
	if !t.isCopy() || !slices.ContainsFunc(diagnostics, mayBeRace) {
		return nil
	}
	top := t.copyTop()
	var paths []string
	for _, step := range t.steps().Sorted() {
		paths = append(paths, step.IncludeDirs()...)
	}
	for _, d := range diagnostics {
		for _, word := range strings.FieldsFunc(d.Message, func(r rune) bool { return strings.ContainsRune(" '`:", r) }) {
			if strings.HasPrefix(word, "../") {
				paths = append(paths, filepath.Join(t.work, word))
			}
		}
	}
	for _, path := range paths {
		rel, _ := filepath.Rel(top, path)
		if !workfs.Holds(top, path) && !hostfs.Exists(path) && hostfs.Exists(filepath.Join(t.system.FS.Root(), rel)) {
			return fault.New(errcode.Unsupported,
				"the server builds in a copy of the workspace, and the project needs %s, which is outside it", rel).
				WithHint("start the server in a folder that holds both, with --source-dir at the project")
		}
	}
	return nil
}
