package cmake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"forgemcp.example/forgemcp/handlers/internal/build/cmake/presets"
)

// A test preset is turned into options, and never given to CTest by name: its
// output settings would change what has to be read, and its filter the
// numbers by which tests are chosen.

type ctestOptions []string

func (o *ctestOptions) text(name, value string) {
	if value != "" {
		*o = append(*o, name, value)
	}
}

func (o *ctestOptions) count(name string, value int) {
	if value > 0 {
		*o = append(*o, name, strconv.Itoa(value))
	}
}

func (o *ctestOptions) flag(name string, set bool) {
	if set {
		*o = append(*o, name)
	}
}

func (o *ctestOptions) fixtures(p *presets.Test) {
	o.text("--fixture-exclude-any", p.Filter.Exclude.Fixtures.Any)
	o.text("--fixture-exclude-setup", p.Filter.Exclude.Fixtures.Setup)
	o.text("--fixture-exclude-cleanup", p.Filter.Exclude.Fixtures.Cleanup)
}

// presetSelection returns the options that choose a preset's tests; p may be nil.
func presetSelection(p *presets.Test) []string {
	if p == nil {
		return nil
	}
	var o ctestOptions
	include, exclude := p.Filter.Include, p.Filter.Exclude
	o.text("--tests-regex", include.Name)
	o.text("--label-regex", include.Label)
	o.text("--tests-information", presetIndex(include.Index))
	if include.UseUnion {
		o.text("--union", "ON")
	}
	o.text("--exclude-regex", exclude.Name)
	o.text("--label-exclude", exclude.Label)
	o.fixtures(p)
	return o
}

// presetIndex returns the value of CTest's -I.
func presetIndex(index json.RawMessage) string {
	var file string
	if len(index) == 0 || json.Unmarshal(index, &file) == nil {
		return file
	}
	var span struct {
		Start, End, Stride json.Number
		SpecificTests      []int
	}
	if json.Unmarshal(index, &span) != nil {
		return ""
	}
	value := fmt.Sprintf("%s,%s,%s", span.Start, span.End, span.Stride)
	for _, n := range span.SpecificTests {
		value += "," + strconv.Itoa(n)
	}
	return value
}

// presetExecution returns the options that say how a preset's tests run.
func presetExecution(p *presets.Test) []string {
	var o ctestOptions
	e := p.Execution
	o.fixtures(p)
	o.flag("--stop-on-failure", e.StopOnFailure)
	o.flag("--schedule-random", e.ScheduleRandom)
	o.count("--parallel", int(e.Jobs))
	o.count("--test-load", e.TestLoad)
	o.text("--resource-spec-file", e.ResourceSpecFile)
	if e.Repeat.Mode != "" {
		o.text("--repeat", fmt.Sprintf("%s:%d", e.Repeat.Mode, cmp.Or(e.Repeat.Count, 1)))
	}
	for _, setting := range p.OverwriteConfigurationFile {
		o.text("--overwrite", setting)
	}
	return o
}
