// Package impact works out which tests a change to some targets can reach, and
// what those tests need built. It reads nothing, and takes time in proportion
// to its input.
package impact

import (
	"path/filepath"
	"slices"
)

// A Target is something that the tree builds.
type Target struct {
	Name string
	// Artifacts are absolute.
	Artifacts    []string
	Dependencies []string
	// Definitions may hold the path of a program that the target runs or loads.
	Definitions []string
	// A program can load either kind of library by name. Only a Shared one is also linked to.
	Shared, Module bool
}

// A Test is a command with a verdict.
type Test struct {
	Name, Dir            string
	Command, Environment []string
	// Script holds the file names in the scripts that the command names, if it is not a target's program.
	Script string
	// Requires and Serves name fixtures. After names tests.
	Requires, Serves, After []string
	// Needs names targets that it uses, besides those that its command shows.
	Needs []string
}

// A Graph says what uses what. Its nodes are the tests, in their order, then
// the targets, then the names that join several tests.
type Graph struct {
	targets      []Target
	tests        int
	uses, usedBy [][]int32
	byName       map[string]int
	// named marks the targets that are used by path, which no build tool follows.
	named map[int]bool
	// opaque lists the tests that may use anything.
	opaque []int
	// readers holds, by a file's base name, the tests that mention it.
	readers map[string][]int
}

// New joins the tests to the targets. realPath follows the links in a folder's path.
func New(targets []Target, tests []Test, realPath func(string) string) *Graph {
	size := len(tests) + len(targets)
	g := &Graph{
		targets: targets, tests: len(tests), uses: make([][]int32, size), usedBy: make([][]int32, size),
		byName: map[string]int{}, named: map[int]bool{}, readers: map[string][]int{},
	}
	files := newArtifacts(targets, g.tests, realPath)
	for i, target := range targets {
		g.byName[target.Name] = g.tests + i
	}
	for i, target := range targets {
		for _, name := range target.Dependencies {
			if used, ok := g.byName[name]; ok {
				g.join(g.tests+i, used)
			}
		}
		g.joinByPath(g.tests+i, files.named("", target.Definitions))
	}
	for i, test := range tests {
		g.addCommand(i, test, files)
		for _, name := range test.Needs {
			if used, ok := g.byName[name]; ok {
				g.joinByPath(i, []int{used})
			}
		}
	}
	g.addOrder(tests)
	return g
}

func (g *Graph) join(user, used int) {
	g.uses[user] = append(g.uses[user], int32(used))
	g.usedBy[used] = append(g.usedBy[used], int32(user))
}

func (g *Graph) joinByPath(user int, targets []int) {
	for _, used := range targets {
		g.join(user, used)
		g.named[used] = true
	}
}

// addCommand joins a test to the targets whose files it names. A script is
// taken at its word only if it is given a target's file, and hints at no other.
func (g *Graph) addCommand(node int, test Test, files artifacts) {
	words := slices.Concat(test.Command, test.Environment)
	script := len(test.Command) == 0 || len(files.named(test.Dir, test.Command[:1])) == 0
	dir := test.Dir
	if script {
		dir = "" // a bare word is only a hint, as in `cmake --build . --target must_not_compile`
	}
	used := files.named(dir, words)
	g.joinByPath(node, used)
	opaque := len(test.Command) == 0 || len(used) == 0
	for _, word := range append(words, test.Script) {
		for path := range Paths(word) {
			base := filepath.Base(path)
			if readers := g.readers[base]; len(readers) == 0 || readers[len(readers)-1] != node {
				g.readers[base] = append(readers, node)
			}
			if hinted := files.byBase[base]; script && len(hinted) > 0 {
				opaque = opaque || !slices.ContainsFunc(used, func(target int) bool { return slices.Contains(hinted, target) })
			}
		}
	}
	if opaque {
		g.opaque = append(g.opaque, node)
	}
}

// addOrder joins each test to its fixtures and to the tests that it runs after.
// A node for each name keeps many tests on both sides from multiplying.
func (g *Graph) addOrder(tests []Test) {
	fixtures, names := map[string]int{}, map[string]int{}
	hub := func(hubs map[string]int, name string) int {
		if _, ok := hubs[name]; !ok {
			hubs[name] = len(g.uses)
			g.uses, g.usedBy = append(g.uses, nil), append(g.usedBy, nil)
		}
		return hubs[name]
	}
	for i, test := range tests {
		g.join(hub(names, test.Name), i)
		for _, name := range test.After {
			g.join(i, hub(names, name))
		}
		for _, name := range test.Requires {
			g.join(i, hub(fixtures, name))
		}
		for _, name := range test.Serves {
			g.join(hub(fixtures, name), i)
		}
	}
}

// closure marks the nodes that the edges lead to from start, and start itself.
func closure(edges [][]int32, start []int) []bool {
	marked := make([]bool, len(edges))
	for todo := slices.Clone(start); len(todo) > 0; {
		node := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; marked[node] {
			continue
		}
		marked[node] = true
		for _, next := range edges[node] {
			todo = append(todo, int(next))
		}
	}
	return marked
}
