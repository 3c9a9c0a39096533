package fileapi

import (
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A Setting is a command of the project's that gives flags to a source. It has a call for
// each function that the command is in, the command itself first.
type Setting struct {
	// Flags are as in build.FlagOrigin.
	Flags []string
	Calls []Call
}

// A Call is the place of a command. File is absolute.
type Call struct {
	File string
	Line int
}

// Settings returns a source's language in a target, and the settings of those flags whose origin CMake records.
func (m *Model) Settings(target, source string) (language string, settings []Setting, err error) {
	type item struct {
		Fragment, Define, Path, Header string
		Backtrace                      *int
	}
	var raw struct {
		Sources []struct {
			Path              string
			CompileGroupIndex *int
		}
		CompileGroups []struct {
			Language                                                      string
			CompileCommandFragments, Defines, Includes, PrecompileHeaders []item
			LanguageStandard                                              struct{ Backtraces []int }
		}
		BacktraceGraph struct {
			Files []string
			Nodes []struct {
				File, Line int
				Parent     *int
			}
		}
	}
	if err := treefile.ReadJSON(m.reply.path(m.files[target]), &raw); err != nil {
		return "", nil, err
	}
	graph := raw.BacktraceGraph
	add := func(at *int, flags ...string) {
		s := Setting{Flags: flags}
		for at != nil && uint(*at) < uint(len(graph.Nodes)) && len(s.Calls) < len(graph.Nodes) {
			node := graph.Nodes[*at]
			if node.Line == 0 || uint(node.File) >= uint(len(graph.Files)) {
				break // the top of a file
			}
			s.Calls = append(s.Calls, Call{hostfs.Abs(m.source, graph.Files[node.File]), node.Line})
			at = node.Parent
		}
		if len(s.Calls) > 0 {
			settings = append(settings, s)
		}
	}
	for _, s := range raw.Sources {
		if s.CompileGroupIndex == nil || uint(*s.CompileGroupIndex) >= uint(len(raw.CompileGroups)) ||
			hostfs.Abs(m.source, s.Path) != source {
			continue
		}
		group := raw.CompileGroups[*s.CompileGroupIndex]
		for _, i := range slices.Concat(group.CompileCommandFragments, group.Defines, group.Includes) {
			switch words, _ := shellquote.Split(i.Fragment); {
			case i.Define != "":
				add(i.Backtrace, "-D"+i.Define)
			case i.Path != "":
				add(i.Backtrace, "-I"+filepath.Clean(i.Path))
			default:
				add(i.Backtrace, words...)
			}
		}
		for _, at := range group.LanguageStandard.Backtraces {
			add(&at, "-std=*")
		}
		for _, header := range group.PrecompileHeaders {
			add(header.Backtrace, "-Winvalid-pch", "-include*", "-Xclang-include*")
		}
		return group.Language, settings, nil
	}
	return "", nil, nil
}
