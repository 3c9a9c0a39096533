package quality

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/internal/cxxlex"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// renamingChecks give a declaration a new name. Their fixes reach only the code that was analysed.
var renamingChecks = []string{
	"readability-identifier-naming", "bugprone-reserved-identifier", "cert-dcl37-c", "cert-dcl51-cpp",
	"bugprone-virtual-near-miss", "google-objc-function-naming", "google-objc-global-variable-declaration",
}

// A rename is what a fix does to a name, and where other uses of it could be.
type rename struct {
	from, to string
	// path, line and column are the declaration's.
	path         string
	line, column int
	// fileOnly is set if no other file can refer to it. A local name is also
	// confined to the offsets from start to end.
	fileOnly, local bool
	start, end      int
}

var (
	// These tell the kind of declaration from the message of readability-identifier-naming.
	mayBeLocal    = lazy.Regexp(`style for (?:\w+ )*(?:variable|constant|parameter|parameter pack|pointer) '`)
	surelyNot     = lazy.Regexp(`style for (?:global|class|enum|scoped enum) `)
	hasNoLinkage  = lazy.Regexp(`style for (?:\w+ )*(?:macro definition|member|typedef|type alias|enum constant) '`)
	preprocessing = lazy.Regexp(`(?m)^#\s*(?:include|pragma|ifndef)\b`)
)

// renameOf returns nil unless the fix changes the name that the finding points at.
func (r *tidyReport) renameOf(f *finding, edits fix) *rename {
	if !slices.Contains(renamingChecks, f.Code) {
		return nil
	}
	file := r.files[f.Path]
	for _, e := range edits {
		if e.path != f.Path {
			continue
		}
		if line, column := file.Position(e.Start, textpos.CodePoints); line != f.Line || column != f.Column {
			continue
		}
		n := &rename{from: file.Text[e.Start:e.End], to: e.New, path: f.Path, line: f.Line, column: f.Column}
		inFunction, internal := placeOf(file.Text[:e.Start])
		n.local = inFunction && mayBeLocal.Get().MatchString(f.Message) && !surelyNot.Get().MatchString(f.Message) ||
			strings.Contains(f.Message, "template parameter '")
		n.start, n.end = e.Start, cxxlex.ScopeEnd(file.Text, e.Start)
		if !n.local {
			n.start, n.end = 0, len(file.Text)
		}
		// A source may still be included, as by a unity build or a test.
		n.fileOnly = n.local || (internal || hasNoLinkage.Get().MatchString(f.Message)) && r.isOnlyCompiled(f.Path)
		return n
	}
	return nil
}

// placeOf is given the text before a declared name. It says whether that is in a function
// or a parameter list, and whether it is static or in an unnamed namespace.
func placeOf(before string) (inFunction, internal bool) {
	// Each open bracket has the words that came before it in its statement.
	var heads [][]string
	var words []string
	for t := range cxxlex.Tokens(before) {
		switch {
		case t.Index >= 0:
		case t.Text == "{", t.Text == "(":
			heads, words = append(heads, append(words, t.Text)), nil
		case t.Text == ")" && len(heads) > 0:
			heads, words = heads[:len(heads)-1], heads[len(heads)-1]
		case t.Text == "}" && len(heads) > 0:
			heads, words = heads[:len(heads)-1], nil
		case t.Text == ";":
			words = nil
		default:
			words = append(words, t.Text)
		}
	}
	internal = slices.Contains(words, "static")
	for _, head := range heads {
		isNamespace := slices.Contains(head, "namespace")
		isType := slices.ContainsFunc(head, func(word string) bool {
			return word == "class" || word == "struct" || word == "union"
		})
		// The parentheses of "int (*name)()" are no parameter list.
		isPointer := head[len(head)-1] == "(" && len(heads) == 1 && len(words) > 0 && (words[0] == "*" || words[0] == "&")
		inFunction = inFunction || !isNamespace && !isPointer && slices.Contains(head, "(") &&
			(!isType || slices.Contains(head[max(0, len(head)-2):], "("))
		internal = internal && isNamespace
	}
	unnamed := func(head []string) bool { return len(head) > 1 && head[len(head)-2] == "namespace" }
	return inFunction, internal || slices.ContainsFunc(heads, unnamed)
}

// isOnlyCompiled reports whether a file is a source that nothing includes.
func (r *tidyReport) isOnlyCompiled(rel string) bool {
	abs := r.opts.FS.Abs(rel)
	return cxxfile.IsSource(rel) && len(r.project.Readers(abs)) == len(r.project.Own(abs))
}

// maxPlaces is how many leftover spellings a refusal lists.
const maxPlaces = 5

// checkRenames refuses edits after which an old name would still be spelled where it could be a use.
func (h *Handler) checkRenames(ctx context.Context, edits []fixEdit, renames []*rename) error {
	type place struct {
		path   string
		offset int
	}
	edited := map[place]bool{}
	for _, e := range edits {
		edited[place{e.path, e.Start}] = true
	}
	paths, err := h.filesToSearch(ctx, renames)
	if err != nil {
		return err
	}
	left := map[*rename][]string{}
	for _, rel := range paths {
		file, err := h.opts.FS.Read(rel)
		if err != nil && !cxxfile.IsCode(rel) ||
			err == nil && path.Ext(rel) == "" && !preprocessing.Get().MatchString(file.Text) {
			continue
		}
		for _, n := range renames {
			switch {
			case n.fileOnly && rel != n.path:
			case err != nil:
				left[n] = append(left[n], rel+" (it cannot be read)")
			case strings.Contains(file.Text, n.from):
				for _, use := range cxxlex.Uses(file.Text, n.from) {
					inScope := !n.local || !use.Member && n.start <= use.Offset && use.Offset < n.end
					if inScope && !edited[place{rel, use.Offset}] {
						left[n] = append(left[n], fmt.Sprintf("%s:%d", rel, file.LineOf(use.Offset)))
					}
				}
			}
		}
	}
	for _, n := range renames {
		if places := slices.Compact(left[n]); len(places) > 0 {
			list := strings.Join(places[:min(len(places), maxPlaces)], ", ")
			if len(places) > maxPlaces {
				list += fmt.Sprintf(" and %d more", len(places)-maxPlaces)
			}
			return fault.New(errcode.RenameUnsafe,
				"the fix renames %s to %s, but would leave that name at %s; nothing was written", n.from, n.to, list).
				WithHint(`leave that fix out, and call clangd__rename with {"path":%q,"line":%d,"column":%d,"new_name":%q}`,
					n.path, n.line, n.column, n.to)
		}
	}
	return nil
}

// filesToSearch returns the files that could name any of the declarations.
func (h *Handler) filesToSearch(ctx context.Context, renames []*rename) (paths []string, err error) {
	for _, n := range renames {
		paths = append(paths, n.path)
	}
	if slices.ContainsFunc(renames, func(n *rename) bool { return !n.fileOnly }) {
		err = h.opts.FS.Walk(ctx, ".", workfs.WalkOptions{}, func(e workfs.Entry) error {
			name := strings.TrimSuffix(e.Path, ".in")
			if !e.IsDir() && (cxxfile.IsCode(name) || cxxfile.HasExtension(name, "", ".s", ".asm", ".ld", ".y", ".l")) {
				paths = append(paths, e.Path)
			}
			return nil
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
