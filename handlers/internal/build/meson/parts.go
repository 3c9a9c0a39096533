package meson

import (
	"slices"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// Parts implements [build.Divider].
func (t *Tree) Parts() (map[string]build.Part, error) {
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	inDefault, custom := map[string]bool{}, map[*target]bool{}
	for _, edge := range t.model.edges {
		if owner := set.owners[edge.Outputs[0]]; owner != nil && edge.Command != "" {
			custom[owner] = true
		}
		if edge.Outputs[0] != "all" {
			continue
		}
		for _, goal := range edge.Inputs {
			if owner := set.owners[goal]; owner != nil {
				for _, name := range append([]string{owner.Name}, owner.Dependencies...) {
					inDefault[name] = true
				}
			}
		}
	}
	isData := func(file string) bool { return !cxxfile.IsCode(file) }
	parts := map[string]build.Part{}
	for _, target := range set.all {
		parts[target.Name] = build.Part{
			Target: target.Target, Default: inDefault[target.Name],
			Writes: custom[target] && slices.ContainsFunc(target.Artifacts, isData),
		}
	}
	return parts, nil
}
