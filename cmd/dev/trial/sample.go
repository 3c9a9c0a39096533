package trial

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
)

// shuffled orders items by the hash of a seed and their keys, so that a sample is the same on every run, and a larger
// one starts with a smaller one.
func shuffled[T any](items []T, seed int, key func(T) string) []T {
	byHash := map[string]T{}
	for _, item := range items {
		hash := sha256.Sum256(fmt.Append(nil, seed, " ", key(item)))
		byHash[string(hash[:])] = item
	}
	var ordered []T
	for _, hash := range slices.Sorted(maps.Keys(byHash)) {
		ordered = append(ordered, byHash[hash])
	}
	return ordered
}

// kindsInTurn is the mix of a sample, as far as a project has functions of each kind.
var kindsInTurn = []oracle.Kind{
	oracle.Free, oracle.Method, oracle.Template, oracle.Static, oracle.Virtual,
	oracle.Constructor, oracle.Method, oracle.Operator, oracle.Free, oracle.Destructor,
}

// inSampleOrder returns the functions that are not generated, with the kinds taking turns.
func inSampleOrder(functions []*oracle.Function, seed int) []*oracle.Function {
	byKind := map[oracle.Kind][]*oracle.Function{}
	count := 0
	key := func(f *oracle.Function) string { return fmt.Sprint(f.Path, ":", f.Line, ":", f.Column) }
	for _, f := range shuffled(functions, seed, key) {
		if !generated(f.Path) {
			byKind[f.Kind] = append(byKind[f.Kind], f)
			count++
		}
	}
	var ordered []*oracle.Function
	for turn := 0; len(ordered) < count; turn++ {
		kind := kindsInTurn[turn%len(kindsInTurn)]
		if rest := byKind[kind]; len(rest) > 0 {
			ordered, byKind[kind] = append(ordered, rest[0]), rest[1:]
		}
	}
	return ordered
}

// naming names a function in one of the two ways that an agent would. A conversion has no plain name to ask for.
func naming(f *oracle.Function) arguments {
	if f.Line%2 == 0 || f.Name == "operator" {
		return arguments{"path": f.Path, "line": f.Line, "column": f.Column}
	}
	return arguments{"symbol": f.Qualified, "path": f.Path, "line": f.Line}
}
