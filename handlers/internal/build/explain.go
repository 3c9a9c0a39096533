package build

import (
	"context"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/handlers/internal/remedy"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Explain adds to a failed build's errors what would mend them. What the tree cannot tell is left unsaid.
func (h *Host) Explain(ctx context.Context, tree Tree, r *buildout.Report) {
	project := h.describe(tree.Info(), tree.Info().Env)
	if len(r.Missing) > 0 {
		project = h.Describe(tree)
		h.completeLinks(ctx, tree.Info(), r.Missing)
	}
	if tracer, ok := tree.(Tracer); ok {
		project.Inputs, _ = tracer.Inputs()
	}
	remedy.Explain(ctx, project, r)
}

// Describe returns a tree with its targets and its compilation database, as package remedy needs it.
func (h *Host) Describe(tree Tree) remedy.Project {
	project := h.describe(tree.Info(), tree.Info().Env)
	database, _ := tree.Database()
	project.Database, project.Configuration = database.Dir, database.Configuration
	targets, _ := tree.Targets()
	for _, t := range targets {
		project.Targets = append(project.Targets, remedy.Target{
			Name: t.Name, Program: t.Kind == Executable || t.Kind == Module, Shared: t.Kind == SharedLibrary,
			Artifacts: t.Artifacts, Sources: t.Sources, Compiled: t.Compiled, Dependencies: t.Dependencies,
		})
	}
	return project
}

// completeLinks asks Ninja for the commands of overflowing links that were too long to be read from its output.
func (h *Host) completeLinks(ctx context.Context, tree Info, missing []buildout.Missing) {
	manifest := "build.ninja"
	if tree.MultiConfig {
		manifest = "build-" + tree.Configuration + ".ninja"
	}
	for i, m := range missing {
		if m.Kind != buildout.MissingRoom || len(m.Command) < limit.BuildLine ||
			!hostfs.IsFile(filepath.Join(tree.Dir, manifest)) {
			continue
		}
		ninja, err := h.Tools.Find(ctx, toolchain.Ninja)
		if err != nil {
			return
		}
		output, _, _ := strings.Cut(m.Output, " ")
		command, _, _, _ := h.Runner.Output(ctx, proc.Command{ // If it fails, the command is unknown.
			Path: ninja.Path, Args: []string{"-f", manifest, "-t", "commands", "-s", output}, Dir: tree.Dir,
			Timeout: limit.OverflowLink,
		})
		missing[i].Command = string(command)
	}
}

// describe returns what is known of a tree even if it could not be configured. env is on top of the runner's.
func (h *Host) describe(tree Info, env []string) remedy.Project {
	return remedy.Project{
		FS: h.FS, System: tree.System.Name, Source: tree.Source, Dir: tree.Dir,
		Env: append(h.Runner.Env(), env...), AllTargets: !tree.DescribedByBuild, Runner: h.Runner,
	}
}
