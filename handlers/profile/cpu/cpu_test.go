package cpu

import (
	"encoding/xml"
	"testing"

	"gotest.tools/v3/assert"
)

func own(name string, line int) *Frame {
	return &Frame{Function{Name: name, File: "a.c", Line: 1, Own: true}, "a.c", line}
}

func library(name string) *Frame {
	return &Frame{Function: Function{Name: name, File: "libc"}, File: "libc"}
}

// sorting has a recursive function, a callback from a library, and time in the loader.
func sorting() Profile {
	start, main := library("_start"), own("main", 9)
	return Profile{Stacks: []Stack{
		{[]*Frame{library("memcpy"), library("merge"), library("qsort"), own("sort", 5), own("sort", 6), main, start}, 50},
		{[]*Frame{own("operator<", 2), library("merge"), library("qsort"), own("sort", 5), main, start}, 30},
		{[]*Frame{own("sort", 5), main, start}, 15},
		{[]*Frame{library("relocate"), start}, 5},
	}}
}

func TestLibraryTimeIsChargedToItsCaller(t *testing.T) {
	var got [][4]any
	for _, f := range sorting().Functions() {
		got = append(got, [4]any{f.Name, int(f.Self), int(f.Total), f.Hottest.Line})
	}
	assert.DeepEqual(t, got, [][4]any{
		{"sort", 65, 95, 5}, {"operator<", 30, 30, 2}, {"relocate", 5, 5, 0}, {"main", 0, 95, 9},
	})
	assert.DeepEqual(t, sorting().Lines(), []LineCost{{"a.c", 5, 65, "qsort", 50}, {"a.c", 2, 30, "", 0}})
}

func TestTheFlameGraphKeepsNamesAsText(t *testing.T) {
	const title = `</text><script>alert("]]>&")</script>`
	var page struct {
		Texts   []string `xml:"text"`
		Labels  []string `xml:"g>text"`
		Scripts []string `xml:"script"`
	}
	assert.NilError(t, xml.Unmarshal(sorting().FlameGraph(title, "\x00\xff"), &page))
	assert.Equal(t, page.Texts[0], title)
	assert.Equal(t, len(page.Scripts), 1)
	assert.DeepEqual(t, page.Labels, []string{
		"all 100.0%", "main 95.0%", "sort 95.0%", "qsort 80.0%", "memcpy 50.0%", "operator< 30.0%", "_sta…", "relo…",
	})
}
