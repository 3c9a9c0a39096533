package fileapi

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// CompileFlags returns the options of each group of a target's C and C++
// sources, as words in the order of the command line.
func (m *Model) CompileFlags(name string) (groups [][]string, err error) {
	var raw struct {
		CompileGroups []struct {
			Language                string
			CompileCommandFragments []struct{ Fragment string }
		}
	}
	if err := treefile.ReadJSON(m.reply.path(m.files[name]), &raw); err != nil {
		return nil, err
	}
	for _, group := range raw.CompileGroups {
		if group.Language != "C" && group.Language != "CXX" {
			continue
		}
		var words []string
		for _, f := range group.CompileCommandFragments {
			words = append(words, strings.Fields(f.Fragment)...)
		}
		groups = append(groups, words)
	}
	return groups, nil
}
