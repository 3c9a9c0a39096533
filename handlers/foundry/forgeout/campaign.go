package forgeout

import "slices"

// From version 1.8, forge checks all of a contract's invariants in one campaign. It reports
// that under the name of the first, which may well hold, and with no reason of its own.
type campaign struct {
	Broken   []campaignFailure `json:"invariant_failures"`
	Handlers []campaignFailure `json:"invariant_handler_failures"`
	Checked  []struct {
		Name, Reason string
		Status       Status
	} `json:"invariant_predicate_results"`
}

// A campaignFailure is named after an invariant, or after the function that the fuzzer called.
type campaignFailure struct {
	Name, Reason   string
	Counterexample counterexample
}

// tests returns one test, or one for each invariant and each failed call of a campaign.
func (r rawTest) tests(id TestID) (tests []Test, err error) {
	reported := map[string]bool{}
	add := func(function string, status Status, reason string, example counterexample) {
		part, partID := r, TestID{id.File, id.Contract, function + "()"}
		part.Status, part.Reason, part.Counterexample = status, reason, example
		test, partErr := part.test(partID)
		if partErr != nil {
			err = partErr
		}
		tests, reported[function] = append(tests, test), true
	}
	for _, f := range r.Broken {
		add(f.Name, Failed, f.Reason, f.Counterexample)
	}
	for _, f := range r.Handlers {
		add(id.Function(), Failed, "in "+f.Name+": "+f.Reason, f.Counterexample)
	}
	for _, invariant := range r.Checked {
		if !reported[invariant.Name] {
			add(invariant.Name, invariant.Status, invariant.Reason, counterexample{})
		}
	}
	// A campaign can also fail as a whole, such as when it cannot start.
	explained := r.Status != Failed || slices.ContainsFunc(tests, func(t Test) bool { return t.Status == Failed })
	if len(tests) > 0 && explained {
		return tests, err
	}
	test, err := r.test(id)
	return []Test{test}, err
}
