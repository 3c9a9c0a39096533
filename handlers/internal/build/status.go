package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
)

// An outcome is how a configure, a build or a test run ended.
type outcome struct {
	status           wire.Status
	finished         time.Time
	errors, warnings int               // of a configure or a build
	tests            *wire.TestSummary // of a test run
}

func outcomeOf(r *Result) outcome {
	return outcome{status: r.Status(), errors: r.Errors, warnings: r.Warnings}
}

func (o outcome) String() string {
	switch {
	case o.tests != nil:
		return fmt.Sprintf("%s (%d passed, %d failed)", o.status, o.tests.Passed, o.tests.Failed)
	case o.errors+o.warnings > 0:
		return fmt.Sprintf("%s (%d errors, %d warnings)", o.status, o.errors, o.warnings)
	}
	return string(o.status)
}

const (
	stepConfigure = "configure"
	stepBuild     = "build"
	stepTests     = "tests"
)

type outcomeKey struct{ dir, step string }

// RecordTests keeps how a test run ended, for Component.
func (l *Lease) RecordTests(status wire.Status, summary wire.TestSummary) {
	l.record(stepTests, outcome{status: status, tests: &summary})
}

func (l *Lease) record(step string, o outcome) {
	o.finished = time.Now()
	w := l.workspace
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcomes[outcomeKey{l.Tree.Info().Dir, step}] = o
}

// UsedTrees returns the absolute folders of the trees in which this server has run something.
func (w *Workspace) UsedTrees() (dirs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key := range w.outcomes {
		dirs = append(dirs, key.dir)
	}
	return dirs
}

// Component describes a selection's tree for project__status, under a toolset's name. It
// looks at the tree's own files, but starts no program, writes nothing and waits for no job.
func (w *Workspace) Component(toolset string, sel Selection) api.Component {
	c := api.Component{ID: toolset, State: "not_configured"}
	tree, err := w.locate(sel)
	if err != nil {
		c.Warnings = []string{w.FS.Scrub(err.Error())}
		return c
	}
	info, state := tree.Info(), tree.State()
	if state.Configured {
		c.State = "ready"
	}
	if state.Stale != "" {
		c.Stale, c.Warnings = true, []string{state.Stale}
	}
	settings := slices.Concat([]string{info.RelDir, info.Preset}, state.Settings, []string{info.Configuration})
	settings = slices.DeleteFunc(settings, func(s string) bool { return s == "" })
	parts := []string{"tree " + strings.Join(settings, ", ")}

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, step := range []string{stepConfigure, stepBuild, stepTests} {
		if last, ran := w.outcomes[outcomeKey{info.Dir, step}]; ran {
			parts = append(parts, fmt.Sprintf("last %s %s", step, last))
			age := int(time.Since(last.finished).Seconds())
			c.AgeSeconds = min(cmp.Or(c.AgeSeconds, age), age)
		}
	}
	c.Summary = strings.Join(parts, "; ")
	return c
}
