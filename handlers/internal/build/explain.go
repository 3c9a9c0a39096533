package build

import (
	"context"

	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
)

// Explain adds to a failed build's errors what would mend them. What the tree cannot tell is left unsaid.
func (h *Host) Explain(ctx context.Context, tree Tree, r *buildout.Report) {
	project := h.describe(tree.Info(), tree.Info().Env)
	if tracer, ok := tree.(Tracer); ok {
		project.Inputs, _ = tracer.Inputs()
	}
	if len(r.Missing) > 0 {
		database, _ := tree.Database()
		project.Database, project.Configuration = database.Dir, database.Configuration
		targets, _ := tree.Targets()
		for _, t := range targets {
			project.Targets = append(project.Targets, remedy.Target{
				Name: t.Name, Program: t.Kind == Executable || t.Kind == Module, Shared: t.Kind == SharedLibrary,
				Artifacts: t.Artifacts, Sources: t.Sources, Compiled: t.Compiled, Dependencies: t.Dependencies,
			})
		}
	}
	remedy.Explain(ctx, project, r)
}

// describe returns what is known of a tree even if it could not be configured. env is on top of the runner's.
func (h *Host) describe(tree Info, env []string) remedy.Project {
	return remedy.Project{
		FS: h.FS, System: tree.System.Name, Source: tree.Source, Dir: tree.Dir,
		Env: append(h.Runner.Env(), env...), AllTargets: !tree.DescribedByBuild,
	}
}
