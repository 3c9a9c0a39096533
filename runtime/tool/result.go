package tool

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/bound"
)

// Result is a call's whole result, before it is cut.
type Result struct {
	spec   *Spec
	values args.Values
	data   []byte
	jobID  string
	images [][]byte
}

// Fit returns the result as JSON, cut by the tool's rules to the call's own
// budget or to room, whichever is less.
func (r Result) Fit(room int) []byte {
	budget, adjustable := r.values.Int("max_bytes")
	lastHint := "raise max_bytes"
	if !adjustable {
		budget, lastHint = r.spec.Budget, "ask for less at once"
	} else if r.jobID != "" && r.spec.Job && r.spec.Destructive {
		// The same call with a larger budget would do the work again.
		lastHint = "call again with job_id " + r.jobID + " and a larger max_bytes"
	}
	if budget = min(budget, room); len(r.data) <= budget {
		return r.data
	}
	if r.spec.Content {
		return fitContent(r.data, budget, lastHint)
	}
	// What was asked for comes before what hooks printed.
	hookOutput := bound.Rule{Field: "hooks.output", Keep: 5, FromStart: true, Hint: "hooks show only their last lines"}
	rules := slices.Concat([]bound.Rule{hookOutput}, r.spec.Shed)
	for i := range rules {
		rule := &rules[i]
		// The rules' hints speak of an edit that was made. A dry run can simply be repeated.
		if r.values["dry_run"] == true {
			rule.Hint = "nothing was written; " + lastHint
		}
		rule.Hint = strings.ReplaceAll(rule.Hint, "{job_id}", r.jobID)
		if start, given := r.values.Int(rule.Resume); given {
			rule.Start = start
		} else if f := r.spec.Input.Field(rule.Resume); f != nil && f.Type.Min != nil {
			rule.Start = int(f.Type.Min.Value)
		}
	}
	return bound.Fit(r.data, budget, rules, lastHint)
}
