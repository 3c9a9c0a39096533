package spec

import (
	"list"
	"strings"
)

limits: {
	test_message: {value: 1000, unit: "bytes", doc: "The size of one test failure's message, and of each of its values."}
	test_output_tail: {value: 700, unit: "bytes", doc: "The size of the excerpt of a test's output that is shown for a failure that has no recognised cause."}
	test_output_line: {value: 64 * KiB, unit: "bytes", doc: "The length of a line read from a test's output."}
	test_failures: {value: 200, unit: "count", doc: "Failures kept from one test's output; the rest are counted."}
	run_failures: {value: 2000, unit: "count", doc: "Failures kept from one test run; the rest are counted."}
	full_failures: {value: 5, unit: "count", doc: "The failures that a long list gives in full, unless the call raises max_bytes."}
	failure_value: {value: 120, unit: "bytes", doc: "The part of an expected or actual value, around the first difference, that is given unless the call raises max_bytes."}
	failure_message: {value: 600, unit: "bytes", doc: "The part of a failure's message, from both ends, that is given unless the call raises max_bytes."}
	long_failure_list: {value: 3000, unit: "bytes", doc: "The size from which a list of failures counts as long."}
	namesake_search: {value: 65536 * KiB, unit: "bytes", doc: "The size of the test programs that are searched for a case with the name of a chosen test."}
	test_grace: {value: 3, unit: "seconds", doc: "How long a test run may go on past its time-out, so that the tests after a hung one get their turn."}
	test_listing_time: {value: 120, unit: "seconds", doc: "How long CTest may take to list the tests."}
	case_listing_time: {value: 10, unit: "seconds", doc: "How long a test program may take to list its cases."}
	case_places: {value: 20, unit: "count", doc: "Failures of one run that name no line, and are given that of their GoogleTest case."}
	test_script: {value: 256 * KiB, unit: "bytes", doc: "The size of a test's script that is searched for the names of targets' files."}
	case_filter: {value: 16 * KiB, unit: "bytes", doc: "The size of the case names passed to one run of the tests; more take several runs."}
}

#ListedTest: {
	name!: string
	labels?: [...string]
	disabled?: bool
}

#AffectedTests: {
	changed_files!: int & >=0
	// Tests that would have run without affected.
	left_out!: int & >=0
	// Why more ran than the changes are known to reach, and what was assumed.
	notes?: [...string]
}

_failureKind: "assertion" | "exception" | "crash" | "timeout" | "sanitizer" | "exit" | "not_run"

#TestFailure: {
	// CTest's name for the test, or the case that was asked for.
	test!: string
	// The framework's name for the case, when it differs.
	case?: string
	// exit is a failure with no recognised cause.
	kind!:    _failureKind
	message!: string
	#Location

	// Given when the output tells the two apart. The message has both values anyway.
	expected?: string
	actual?:   string
	// How often this line failed in the case, if more than once.
	count?: int & >=2
	// Of a program that ended by itself with no recognised cause.
	exit_code?: int
	// Of a crash, a hang, or an assertion in a helper. Innermost first.
	frames?: [...#DebugFrame]
	// The arguments and locals of the frame at the failure's line.
	locals?: [...#Variable] @zero()
	// Of a hang, such as the other side of a deadlock.
	other_threads?: [...#OtherThread]
	// Other tests that failed in the same way at the same line.
	also_in?: [...string]
	// Further failed cases of this test, in a list that was shortened.
	other_cases?: [...string]
	// The lines of the test's output that best show the failure, when it has no recognised cause.
	output?: string
}

// A test that has started, and not ended.
#RunningTest: {
	test!:    string
	seconds!: number & >=0
	// Where a slow test is now, innermost first. It goes on running.
	frames?: [...#DebugFrame]
}

toolsets: cmake: tools: cmake__ctest_list_tests: {
	title:       "List tests"
	method:      "ListTests"
	description: "List a configured tree's CTest tests. Builds and runs nothing."
	effect:      "read"
	#In: {
		binary_dir?:    string @path()
		preset?:        string
		configuration?: string
		// A regular expression on names.
		filter?: string & strings.MaxRunes(10000)
		offset?: int & >=0
	}
	#Out: {
		binary_dir!:    string
		configuration?: string
		total!:         int & >=0
		// Why tests may be missing or out of date, and what to do about it.
		warnings?: [...string]
		tests!: [...#ListedTest]
	}
	shed: [
		{field: "tests", keep: 1, resume: "offset", hint: "call again with offset {next}, or with a filter"},
		{field: "warnings", hint: "raise max_bytes"},
	]
	examples: [{
		arguments: filter: "^Box"
		result: {binary_dir: "build", total: 1, tests: [{name: "Box.Fits"}]}
	}]
}

_testLogHint: "raise max_bytes, run fewer tests, or search the output with job__read_log and job_id {job_id}"

toolsets: cmake: tools: cmake__ctest_run: {
	title:       "Run tests"
	method:      "RunTests"
	description: "Configure, build and run CTest tests. Returns each failure's kind, line and values, or its stack."
	effect:      "execute"
	job:         true
	#In: {
		// Exact test or case names. Default: all.
		test_names?: [...string] & list.MaxItems(100000)
		// A regular expression on names.
		filter?:        string & strings.MaxRunes(10000)
		binary_dir?:    string @path()
		preset?:        string
		configuration?: string
		build:          *true | bool
		// Only tests that uncommitted changes can reach.
		affected?: bool
		// Like affected, for all changes after this git revision.
		since?: string & strings.MaxRunes(1000)
		// For the whole run, not the build.
		timeout_seconds?: number & >0 & <=limits.max_wait.value
		// For each test.
		test_timeout_seconds?: number & >0 & <=limits.max_wait.value
		// Tests at once.
		parallel_jobs?: int & >=1 & <=256
	}
	#Out: {
		// Counts CTest tests, and each case that was selected by itself.
		summary!: #TestSummary
		failures!: [...#TestFailure]
		// While running, the slowest first. failures then has those so far.
		running_tests?: [...#RunningTest]
		affected?: #AffectedTests
		// What sanitizers reported, in tests that passed too.
		findings?: [...#SanitizerFinding]
		binary_dir!:    string
		configuration?: string
		// What the counts would hide, such as binaries that may be stale.
		warnings?: [...string]
	}
	shed: list.Concat([
		[{field: "failures.output", keep: 5, drop: "start", hint: _testLogHint}],
		_findingsShedFirst,
		[
			{field: "findings", keep: 3, hint: _findingsLogHint},
			{field: "failures.also_in", keep: 10, hint: _testLogHint},
			{field: "failures.other_cases", keep: 10, hint: _testLogHint},
			{field: "failures", keep: 1, hint: _testLogHint},
			{field: "findings", keep: 1, hint: _findingsLogHint},
			{field: "failures.output", drop: "start", hint: _testLogHint},
		],
		_findingsShedLast,
		[
			{field: "failures.locals", hint: "raise max_bytes"},
			{field: "failures.frames", hint: "raise max_bytes"},
			{field: "failures.message", keep: 1, hint: _testLogHint},
			{field: "failures", hint: _testLogHint},
			{field: "affected.notes", hint: "raise max_bytes"},
			{field: "warnings", hint: "raise max_bytes"},
		],
	])
	examples: [{
		arguments: test_names: ["Box.Fits"]
		result: {
			binary_dir: "build"
			summary: {passed: 0, failed: 1, skipped: 0, disabled: 0, not_run: 0}
			failures: [{
				test:     "Box.Fits"
				kind:     "assertion"
				message:  "Expected box.size() (which is 3) to equal 4"
				path:     "box_test.cpp"
				line:     7
				text:     "EXPECT_EQ(box.size(), 4);"
				expected: "4"
				actual:   "3"
			}]
		}
	}]
}
