package tool

import (
	"maps"
	"slices"

	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/patch"
)

// Paths returns what checked arguments hold in the places that the spec marks with @path.
func (s *Spec) Paths(values args.Values) []string {
	return slices.DeleteFunc(pathsIn(&s.Input, map[string]any(values)), func(name string) bool { return name == "" })
}

func pathsIn(t *args.Type, value any) (paths []string) {
	members, _ := value.(map[string]any)
	switch t.Kind {
	case args.List:
		items, _ := value.([]any)
		for _, item := range items {
			paths = append(paths, pathsIn(t.Elem, item)...)
		}
	case args.Map:
		for _, item := range members {
			paths = append(paths, pathsIn(t.Elem, item)...)
		}
	case args.Object:
		for i := range t.Fields {
			if member, given := members[t.Fields[i].Name]; given {
				paths = append(paths, pathsOfField(&t.Fields[i], member)...)
			}
		}
	}
	return paths
}

func pathsOfField(f *args.Field, value any) (paths []string) {
	switch f.Path {
	case args.PathValue:
		return args.Texts(value)
	case args.PathKeys:
		members, _ := value.(map[string]any)
		paths = slices.Collect(maps.Keys(members))
	case args.PathPatch:
		// A patch that cannot be parsed changes nothing.
		text, _ := value.(string)
		files, _ := patch.Parse(text)
		for _, file := range files {
			paths = append(paths, file.From, file.To)
		}
	}
	return append(paths, pathsIn(&f.Type, value)...)
}
