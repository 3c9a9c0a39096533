package build

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A Timer is a configured tree that knows the order of its steps. Neither method builds anything.
type Timer interface {
	// Graph returns the steps that the targets need, or the default ones. Their
	// times are those of one build if the tree is a new [Variant.Timed] one.
	Graph(targets []string) (*stepgraph.Graph, error)
	// Outdated returns the steps of that graph which the build tool would run for reasons of their own.
	Outdated(ctx context.Context, g *stepgraph.Graph, targets []string) ([]stepgraph.Outdated, error)
}

// ninjaExplanation matches the reasons that Ninja gives. The first group that is not empty has the step's output.
var ninjaExplanation = lazy.Regexp(`^ninja explain: (?:` +
	`(?:output|restat of output|recorded mtime of) (.+) older than most recent input (?P<input>.+) \(.*\)|` +
	`output (.+) doesn't exist|command line (?:changed|not found in log) for (.+)|` +
	`deps for '(.+)' are missing|stored deps info out of date for '(.+)' \(.*\))$`)

// NinjaOutdated is [Timer.Outdated] by a dry run of Ninja. ninja has the program and the tree's folder.
func (h *Host) NinjaOutdated(
	ctx context.Context, g *stepgraph.Graph, ninja proc.Command, manifest string, goals []string,
) ([]stepgraph.Outdated, error) {
	// A dry run stops if the manifest may have to be written again, as it always may with a glob.
	// Under another name it goes on.
	wrapper, err := os.CreateTemp("", "forgemcp-*.ninja")
	if err != nil {
		return nil, err
	}
	defer os.Remove(wrapper.Name())
	_, err = wrapper.WriteString("include " + strings.NewReplacer("$", "$$", " ", "$ ").Replace(manifest) + "\n")
	if wrapper.Close(); err != nil {
		return nil, err
	}
	outdated := g.MissingInputs()
	lacksInput, complaint := len(outdated) > 0, ""
	lines := proc.NewLineWriter(limit.BuildLine, func(text []byte) {
		line := strings.TrimSpace(string(text))
		if o := parseExplanation(g, ninja.Dir, line); o.Step != nil {
			outdated = append(outdated, o)
		} else if strings.HasPrefix(line, "ninja: error: ") {
			complaint = line
		}
	})
	ninja.Args = slices.Concat(ninja.Args, []string{"-n", "-d", "explain", "-f", wrapper.Name(), "--"}, goals)
	ninja.Stdout, ninja.Stderr, ninja.Text, ninja.Timeout = lines, lines, true, h.BuildTimeout
	ending, err := h.Runner.Run(ctx, ninja)
	lines.Close()
	if err == nil && !ending.OK() && !lacksInput {
		err = fault.New(errcode.ToolFailed, "Ninja's dry run failed: %s", complaint).WithHint("call project__build")
	}
	// Ninja may explain a step twice, as when it has neither an output nor a list of headers.
	explained := map[*stepgraph.Step]bool{}
	for _, o := range outdated {
		explained[o.Step] = explained[o.Step] || o.Reason != stepgraph.Untrusted
	}
	return slices.DeleteFunc(outdated, func(o stepgraph.Outdated) bool {
		return o.Reason == stepgraph.Untrusted && explained[o.Step]
	}), err
}

// parseExplanation returns zero for a line that gives no step a reason of its own.
func parseExplanation(g *stepgraph.Graph, dir, line string) (o stepgraph.Outdated) {
	m := ninjaExplanation.Get().FindStringSubmatch(line)
	if m == nil {
		return o
	}
	step := g.Maker(hostfs.Abs(dir, cmp.Or(m[1:]...)))
	switch input := m[ninjaExplanation.Get().SubexpIndex("input")]; {
	case step == nil || step.Kind == stepgraph.Group:
		return o
	case input != "":
		return stepgraph.NewerInput(step, hostfs.Abs(dir, input))
	case strings.HasSuffix(line, " doesn't exist") || !hostfs.Exists(step.Outputs[0]):
		return stepgraph.MissingOutput(step)
	case strings.HasPrefix(line, "ninja explain: command line changed"):
		return stepgraph.Outdated{Step: step, Reason: stepgraph.NewCommand}
	}
	return stepgraph.Outdated{Step: step, Reason: stepgraph.Untrusted}
}
