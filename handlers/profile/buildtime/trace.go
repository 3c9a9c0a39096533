package buildtime

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
)

// An event is an entry of Chrome's Trace Event Format, which Perfetto and speedscope read too. Times are microseconds.
type event struct {
	Name     string            `json:"name"`
	Category string            `json:"cat,omitempty"`
	Phase    string            `json:"ph"`
	Start    int64             `json:"ts"`
	Duration int64             `json:"dur"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Args     map[string]string `json:"args"`
}

// chromeTrace draws the critical path in the first row, and below it a row for each job that ran at once.
func chromeTrace(ran, critical []*stepgraph.Step, display func(string) string) ([]byte, error) {
	ran = inOrderOfStart(ran)
	categories := map[stepgraph.Kind]string{
		stepgraph.Compile: "compile", stepgraph.Link: "link", stepgraph.Custom: "custom",
	}
	var events []event
	nameRow := func(row int, name string) {
		events = append(events, event{
			Name: "thread_name", Phase: "M", Process: 1, Thread: row, Args: map[string]string{"name": name},
		})
	}
	draw := func(row int, s *stepgraph.Step) {
		events = append(events, event{
			Name: display(s.Name()), Category: categories[s.Kind], Phase: "X", Process: 1, Thread: row,
			Start: (s.Start - ran[0].Start).Microseconds(), Duration: s.Took().Microseconds(),
			Args: map[string]string{"output": display(s.Outputs[0])},
		})
	}
	nameRow(1, "critical path")
	for _, s := range critical {
		draw(1, s)
	}
	var busyUntil []time.Duration
	for _, s := range ran {
		job := slices.IndexFunc(busyUntil, func(end time.Duration) bool { return end <= s.Start })
		if job < 0 {
			job, busyUntil = len(busyUntil), append(busyUntil, 0)
			nameRow(job+2, fmt.Sprint("job ", job+1))
		}
		busyUntil[job] = s.End
		draw(job+2, s)
	}
	return json.Marshal(map[string]any{"traceEvents": events, "displayTimeUnit": "ms"})
}
