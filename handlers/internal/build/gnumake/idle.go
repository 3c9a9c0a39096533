package gnumake

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// ownRecursion matches what a Makefile.am may do to change how the default target reaches the folders.
var ownRecursion = lazy.Regexp(`(?m)^(export\s|AM_MAKEFLAGS|([^\s#][^=:\n]*\s)?all(-recursive)?(\s[^=:\n]*)?:)`)

// isIdle reports whether Automake's default target has no recipe to run. It asks all the folders
// at once, where Make itself would visit them one after another, with several shells for each.
func (t *Tree) isIdle(ctx context.Context, r *rules, jobs int) bool {
	if slices.ContainsFunc(r.Makefiles, func(m *makefile) bool {
		return !m.Automake || m.OwnRecursion || m.Variables[".DEFAULT_GOAL"] != "all"
	}) {
		return false
	}
	command, err := t.makeCommand(ctx, r, t.work, "-q")
	if err != nil {
		return false
	}
	command.Timeout = t.system.BuildTimeout
	if !t.steps().MayHaveRevisions(t.source) {
		command.Args = append(command.Args, strings.Fields(noCheckouts)...)
	}
	// The server takes longer to start a process than Make takes to answer, so one shell starts them all.
	lanes := make([][]string, min(jobs, len(r.Makefiles)))
	for i, m := range r.Makefiles {
		words := slices.Concat([]string{command.Path, "-C", m.Dir}, command.Args, m.ownGoals())
		lanes[i%len(lanes)] = append(lanes[i%len(lanes)], shellquote.Join(words...))
	}
	script := ""
	for _, lane := range lanes {
		script += strings.Join(lane, " && ") + ` & set -- "$@" $!; `
	}
	command.Path, command.Args = "", nil
	script += `busy=0; for lane; do wait $lane || busy=1; done; exit $busy`
	if command, err = t.system.Runner.InShell(command, "sh", script); err != nil {
		return false
	}
	ending, err := t.system.Runner.Run(ctx, command)
	return err == nil && ending.OK()
}

// ownGoals returns the arguments for all that the default target builds in an Automake folder itself.
// The Makefile is among them, since Make would otherwise write it again even when it is only asked.
func (m *makefile) ownGoals() []string {
	goals := slices.DeleteFunc(slices.Concat([]string{"Makefile", "all-am"}, m.Rules["all"].Prerequisites),
		func(name string) bool { return name == "all-recursive" })
	for _, name := range slices.Sorted(maps.Keys(m.Rules)) {
		// The rule of config.h always runs, and does nothing if the file is there. Its stamp's rule does the work.
		if inputs := m.Rules[name].Inputs; len(inputs) == 1 && strings.HasPrefix(path.Base(inputs[0]), "stamp-h") &&
			hostfs.IsFile(hostfs.Abs(m.Dir, name)) {
			goals = append(goals, "-o", name, inputs[0])
		}
	}
	return goals
}
