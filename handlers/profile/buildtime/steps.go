package buildtime

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// seconds keeps about three digits, and no more than milliseconds.
func seconds(d time.Duration) float64 {
	scale := 1000.0
	for s := d.Seconds(); s >= 1 && scale > 1; s /= 10 {
		scale /= 10
	}
	return math.Round(d.Seconds()*scale) / scale
}

func totalTime(steps []*stepgraph.Step) (total time.Duration) {
	for _, s := range steps {
		total += s.Took()
	}
	return total
}

func inOrderOfStart(steps []*stepgraph.Step) []*stepgraph.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *stepgraph.Step) int {
		return cmp.Compare(a.Start, b.Start)
	})
}

// reportSteps gives the whole time, the slowest sources and the critical path.
func (m *measurement) reportSteps(ran, compilations, critical []*stepgraph.Step) {
	first, last := ran[0].Start, ran[0].End
	for _, s := range ran {
		first, last = min(first, s.Start), max(last, s.End)
	}
	m.out.Seconds, m.out.StepSeconds = seconds(last-first), seconds(totalTime(ran))

	bySource := map[string][]*stepgraph.Step{}
	var together []string
	for _, s := range compilations {
		name := m.display(s.Name())
		if bySource[name] = append(bySource[name], s); len(s.Sources) > 1 {
			together = append(together, name)
		}
	}
	for name, steps := range bySource {
		source := api.StepTime{Path: name, Seconds: seconds(totalTime(steps))}
		if len(steps) > 1 {
			source.Compilations = len(steps)
		}
		m.out.Sources = append(m.out.Sources, source)
	}
	slices.SortFunc(m.out.Sources, func(a, b api.StepTime) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Path, b.Path))
	})
	if len(together) > 0 {
		m.lease.Warn("several sources are compiled by one command, and so have one time: " + bound.Few(together))
	}

	length := totalTime(critical)
	m.out.CriticalSeconds = seconds(length)
	for _, s := range critical {
		if s.Took() >= length/100 {
			m.out.CriticalPath = append(m.out.CriticalPath, api.StepTime{Path: m.display(s.Name()), Seconds: seconds(s.Took())})
		}
	}
	m.warnOfUntimed(ran, last-first)
}

func (m *measurement) warnOfUntimed(ran []*stepgraph.Step, whole time.Duration) {
	var missed []string
	for _, s := range m.graph.Steps {
		if s.Kind == stepgraph.Compile && !s.Ran && hostfs.Exists(s.Outputs[0]) {
			missed = append(missed, m.display(s.Name()))
		}
	}
	if len(missed) > 0 {
		m.lease.Warn("not timed, since the project has a launcher of its own for them: " + bound.Few(missed))
	}
	byStart := inOrderOfStart(ran)
	var unseen time.Duration
	busyUntil := byStart[0].End
	for _, s := range byStart {
		unseen, busyUntil = unseen+max(0, s.Start-busyUntil), max(busyUntil, s.End)
	}
	if unseen > time.Second && unseen > whole/5 {
		m.lease.Warn(fmt.Sprintf("for %v s no timed step ran: that is the build tool's own work, or commands such as libtool",
			seconds(unseen)))
	}
}
