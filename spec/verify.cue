package spec

import "list"

limits: {
	check_reason: {value: 400, unit: "bytes", doc: "The length of the reason for a check's status in project__verify."}
	verified_warnings: {value: 20000, unit: "count", doc: "Distinct warnings of a project among which project__verify looks for those on changed lines."}
}

_checkName: "build" | "tests" | "format" | "tidy" | "sanitizers" | "coverage" | "baseline"

#VerifyCheck: {
	name!:   _checkName
	status!: "passed" | "failed" | "not_run"
	// Why it did not run, or what it found.
	reason?: string
}

#VerifyFailure: {
	#TestFailure

	// Whether the test failed without the change too. Left out when that is not known.
	failed_before?: bool @zero()
}

// Lines of a file, both ends included.
#LineRange: {
	path!:       string
	line_start!: int & >=1
	line_end!:   int & >=1
}

_verifyHint: "call again with job_id {job_id} and a larger max_bytes"

toolsets: project: tools: project__verify: {
	title:       "Verify a change"
	description: "Is the change ready? Builds, tests, lints and sanitizes it. Names untested lines, old failures, and tests that pass without it."
	effect:      "execute"
	job:         true
	compact:     true
	#In: {
		// A git revision. Default: uncommitted changes.
		since?: string
		// Default: all.
		checks?: [..._checkName] @lone_item()
	}
	#Out: {
		// In the order in which they ran. While running, those that have ended.
		checks!: [...#VerifyCheck]
		// Build errors, and what the compiler, clang-format and clang-tidy say of changed lines.
		diagnostics?: [...#TidyFinding]
		failures?: [...#VerifyFailure]
		// While running, the slowest first.
		running_tests?: [...#RunningTest]
		// What sanitizers reported.
		findings?: [...#SanitizerFinding]
		// Changed lines that no test ran. They do not fail the call.
		uncovered?: [...#UncoveredRange]
		// New or changed tests that pass without the rest of the change. They do not fail the call.
		pass_without_change?: [...string]
		warnings?: [...string]
	}
	shed: list.Concat([
		[
			{field: "failures.output", keep: 5, drop: "start", hint: _verifyHint},
			{field: "diagnostics.notes", keep: 2, hint: _verifyHint},
		],
		_findingsShedFirst,
		[
			{field: "uncovered", keep: 20, hint: _verifyHint},
			{field: "pass_without_change", keep: 20, hint: _verifyHint},
			{field: "failures.also_in", keep: 10, hint: _verifyHint},
			{field: "failures.other_cases", keep: 10, hint: _verifyHint},
			{field: "diagnostics", keep: 8, hint: _verifyHint},
			{field: "findings", keep: 2, hint: _verifyHint},
			{field: "failures", keep: 3, hint: _verifyHint},
			{field: "diagnostics", keep: 1, hint: _verifyHint},
			{field: "findings", keep: 1, hint: _verifyHint},
			{field: "failures", keep: 1, hint: _verifyHint},
		],
		_findingsShedLast,
		[
			{field: "uncovered", hint: _verifyHint},
			{field: "pass_without_change", hint: _verifyHint},
			{field: "warnings", hint: _verifyHint},
			{field: "findings", hint: _verifyHint},
			{field: "failures", hint: _verifyHint},
			{field: "diagnostics", hint: _verifyHint},
			{field: "checks.reason", hint: _verifyHint},
		],
	])
	examples: [{arguments: {}}, {
		arguments: {since: "main", checks: ["tests", "coverage"]}
		result: {
			checks: [{name: "tests", status: "passed", reason: "3 passed"}, {name: "coverage", status: "passed"}]
			uncovered: [{path: "src/box.cpp", line_start: 12, line_end: 14}]
		}
	}]
}
