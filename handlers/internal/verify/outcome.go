package verify

import (
	"fmt"
	"slices"

	"forgemcp.example/forgemcp/gen/wire"
)

const (
	statusPassed = "passed"
	statusFailed = "failed"
	statusNotRun = "not_run"
)

// An outcome is how a check ended.
type outcome struct {
	status, reason string
	// needless marks a check that did not run because the change gives it nothing to look at.
	needless bool
	// broke marks a check that the project provides for, but that could not run.
	// blocks means that the call cannot pass without it.
	broke, blocks bool
}

func passed(format string, args ...any) outcome {
	return outcome{status: statusPassed, reason: fmt.Sprintf(format, args...)}
}

func failed(format string, args ...any) outcome {
	return outcome{status: statusFailed, reason: fmt.Sprintf(format, args...)}
}

// notRun is for a check that the project does not provide for, as when it has no tests.
func notRun(format string, args ...any) outcome {
	return outcome{status: statusNotRun, reason: fmt.Sprintf(format, args...)}
}

// needless is for a check that the change gives nothing to look at.
func needless(reason string) outcome {
	return outcome{status: statusNotRun, reason: reason, needless: true}
}

// verdict is the status of a whole call. Checks that did not run never add up to a pass, unless none was needed.
func verdict(outcomes []outcome) wire.Status {
	has := func(is func(outcome) bool) bool { return slices.ContainsFunc(outcomes, is) }
	if has(func(o outcome) bool { return o.status == statusFailed || o.blocks }) {
		return wire.StatusFailed
	}
	nonePassed := !has(func(o outcome) bool { return o.status == statusPassed })
	if nonePassed && has(func(o outcome) bool { return !o.needless }) {
		return wire.StatusFailed
	}
	return wire.StatusPassed
}
