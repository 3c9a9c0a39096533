package meson

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/depfile"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Inputs implements [build.Tracer].
func (t *Tree) Inputs() ([]string, error) {
	if err := t.requireModel(); err != nil {
		return nil, err
	}
	return t.model.inputs, nil
}

// Compilations implements [build.Tracer].
func (t *Tree) Compilations(ctx context.Context, visit func(build.Compilation)) error {
	set, err := t.targets()
	if err != nil {
		return err
	}
	c, err := t.command(ctx, toolchain.Ninja)
	if err != nil {
		return err
	}
	log := depfile.NinjaLog{Emit: func(object string, files []string) {
		if owner := set.ownerOf(object); owner != nil {
			visit(build.Compilation{Target: owner.Name, Object: filepath.Join(t.Dir, object), Dir: t.Dir, Files: files})
		}
	}}
	lines := proc.NewLineWriter(limit.BuildLine, log.Line)
	defer lines.Close()
	c.Args, c.Stdout, c.Timeout = append(c.Args, "-t", "deps"), lines, t.system.BuildTimeout
	_, err = t.system.Runner.Run(ctx, c)
	return err
}

// GeneratedFrom implements [build.Tracer]. It also has the targets with a precompiled
// header, since an object's record may leave out what that header includes.
func (t *Tree) GeneratedFrom(bases map[string]bool) (names []string, err error) {
	set, err := t.targets()
	if err != nil {
		return nil, err
	}
	for _, edge := range t.model.edges {
		owner := set.ownerOf(edge.Outputs[0])
		if owner == nil {
			continue
		}
		// A command with a depfile finds its own inputs.
		reads := edge.Rule == "CUSTOM_COMMAND_DEP" || strings.Contains(edge.Rule, "_PCH")
		if edge.Rule == "CUSTOM_COMMAND" {
			for base := range bases {
				reads = reads || strings.Contains(edge.Command, base) ||
					slices.ContainsFunc(edge.Inputs, func(input string) bool { return path.Base(input) == base })
			}
		}
		if reads {
			names = append(names, owner.Name)
		}
	}
	return names, nil
}
