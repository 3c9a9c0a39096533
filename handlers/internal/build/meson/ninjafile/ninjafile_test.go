package ninjafile

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"gotest.tools/v3/assert"
)

const sample = `rule REGENERATE_BUILD
 command = '/my$ tools/meson' --internal regenerate
build my$ app | my$ app.map: c_LINKER a.o | C$:/lib$$.a || gen.h
build gen.h: CUSTOM_COMMAND ../in.txt
 COMMAND = cp ../in.txt gen.h
build broken
 COMMAND = lost
`

func TestParse(t *testing.T) {
	assert.DeepEqual(t, Parse(sample), File{
		Commands: map[string]string{"REGENERATE_BUILD": "'/my tools/meson' --internal regenerate"},
		Edges: []Edge{
			{Rule: "c_LINKER", Outputs: []string{"my app", "my app.map"}, Inputs: []string{"a.o", "C:/lib$.a", "gen.h"}},
			{Rule: "CUSTOM_COMMAND", Outputs: []string{"gen.h"}, Inputs: []string{"../in.txt"},
				Command: "cp ../in.txt gen.h"},
		},
	})
}

func TestEscapedPathsComeBack(t *testing.T) {
	escape := strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:")
	property := func(picks []byte) bool {
		path := "p"
		for _, pick := range picks {
			path += string("a $:/."[pick%6])
		}
		edges := Parse("build " + escape.Replace(path) + ": r " + escape.Replace(path)).Edges
		return len(edges) == 1 && slices.Equal(slices.Concat(edges[0].Outputs, edges[0].Inputs), []string{path, path})
	}
	assert.NilError(t, quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("build a: r $")
	f.Fuzz(func(t *testing.T, text string) {
		for _, edge := range Parse(text).Edges {
			assert.Assert(t, edge.Rule != "" && len(edge.Outputs) > 0)
		}
	})
}
