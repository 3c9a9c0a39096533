package image

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A Builder builds the stages of a Dockerfile.
type Builder struct {
	// Cache keeps the layers between runs. Scratch is a folder that the caller removes.
	Cache, Scratch string
	// Node is the prefix of a Node.js installation, with bin and lib.
	Node string
	// Command makes each command that the builder runs.
	Command func(name string, args ...string) *exec.Cmd
	Log     io.Writer

	// network has what a RUN needs to reach the registries as the host does.
	network Options
	stages  map[string]Image
}

// Build returns the image of each stage by its name. The last stage is also under "".
func (b *Builder) Build(dockerfile, context string) (map[string]Image, error) {
	text, err := os.ReadFile(dockerfile)
	if err != nil {
		return nil, err
	}
	stages, err := parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dockerfile, err)
	}
	// Layers have set-user-ID programs, which other users of the host must not reach.
	for _, folder := range []string{"layers", "empty", "go-build"} {
		if err := os.MkdirAll(filepath.Join(b.Cache, folder), 0o700); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(copyContext(context, b.context()), b.readHostSettings()); err != nil {
		return nil, err
	}
	b.stages = map[string]Image{}
	for _, s := range stages {
		im, known := b.stages[s.base]
		if !known {
			if im, err = b.standIn(s.base); err != nil {
				return nil, err
			}
		}
		for _, i := range s.instructions {
			if im, err = b.apply(im, i); err != nil {
				return nil, err
			}
		}
		b.stages[s.name], b.stages[""] = im, im
	}
	return b.stages, b.prune()
}

func (b *Builder) context() string { return filepath.Join(b.Scratch, "context") }

func (b *Builder) apply(im Image, i instruction) (Image, error) {
	switch i.keyword {
	case "RUN":
		return b.step(im, i, b.network, []string{"/bin/sh", "-c", i.args[0]}, nil)
	case "COPY":
		return b.copy(im, i)
	case "ENV":
		im.Env = slices.Concat(im.Env, i.args)
	case "WORKDIR":
		im.WorkDir = i.args[0] // Each container makes the folder.
	case "ENTRYPOINT":
		im.Entrypoint = i.args
	}
	return im, nil
}

// copyScript copies files, or what folders hold, to its first argument.
const copyScript = `to=$1; shift
for from; do
	from=` + sourceFolder + `/$from
	if [ -d "$from" ]; then
		mkdir -p "$to" && cp -R --preserve=mode "$from/." "$to"
	else
		mkdir -p "$(dirname "$to-")" && cp --preserve=mode "$from" "$to"
	fi || exit
done`

func (b *Builder) copy(im Image, i instruction) (Image, error) {
	sources, target := i.args[:len(i.args)-1], i.args[len(i.args)-1]
	program := append([]string{"/bin/sh", "-c", copyScript, "sh", target}, sources...)
	if i.from != "" {
		from, known := b.stages[i.from]
		if !known {
			return im, fmt.Errorf("%s: no earlier stage is named %s", i, i.from)
		}
		return b.step(im, i, Options{source: from.Layers}, program, from.Layers)
	}
	sum, err := digest(b.context(), sources)
	if err != nil {
		return im, fmt.Errorf("%s: %w", i, err)
	}
	return b.step(im, i, Options{source: []string{b.context()}}, program, []string{sum})
}

// step adds a layer with what a program writes. reads identifies the files that it takes from outside the image.
func (b *Builder) step(im Image, i instruction, o Options, program, reads []string) (Image, error) {
	layer, err := b.layer(i.String(), []any{im.Layers, im.Env, im.WorkDir, program, reads}, func(folder string) error {
		o.layer = folder
		return b.run(im.command(o, program)...)
	})
	im.Layers = slices.Concat(im.Layers, []string{layer})
	return im, err
}

// run shows a command's output only if it fails.
func (b *Builder) run(command ...string) error {
	cmd := b.Command(command[0], command[1:]...)
	cmd.Stderr = nil
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.Log.Write(output)
	}
	return err
}
