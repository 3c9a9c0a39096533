package spec

import (
	"list"
	"strings"
)

limits: {
	explain_budget: {value: 4 * KiB, unit: "bytes", doc: "The default size of cmake__explain_failure's result."}
	explain_timeout: {value: 10, unit: "seconds", doc: "How long a test that is being explained may run before it counts as hung, unless timeout_seconds says otherwise."}
}

toolsets: cmake: tools: cmake__explain_failure: {
	title:       "Explain a failing test"
	description: "Build and rerun one test. Returns its assertion or sanitizer finding, or for a crash or hang the stack and locals."
	effect:      "execute"
	job:         true
	budget:      limits.explain_budget.value
	#In: {
		// A test or case name.
		test!:          string & strings.MinRunes(1) @alias(test_name) @alias(name)
		binary_dir?:    string @path()
		preset?:        string
		configuration?: string
		// When it counts as hung. Default: 10.
		timeout_seconds?: number & >0 & <=limits.max_wait.value
	}
	#Out: {
		// The test that was asked for, or its fixture if that failed.
		test!: string
		case?: string
		// Left out when nothing went wrong.
		kind?:    _failureKind
		message!: string
		#Location

		expected?: string
		actual?:   string
		// Of a crash or hang, innermost first.
		frames?: [...#DebugFrame]
		// The arguments and locals of the first workspace frame.
		locals?: [...#Variable] @zero()
		// Of a hang, such as the other side of a deadlock.
		other_threads?: [...#OtherThread]
		// While running.
		running_tests?: [...#RunningTest]
		findings?: [...#SanitizerFinding]
		// The end of the test's output, when no assertion or finding explains the failure.
		output?: string
		// The test's further failures, which cmake__ctest_run lists.
		other_failures?: int & >=1
		// Such as why there are no frames.
		warnings?: [...string]
	}
	shed: list.Concat([
		[
			{field: "findings", keep: 1, hint: _findingsLogHint},
			{field: "output", keep: 5, drop: "start", hint: "job__read_log with job_id {job_id} has the whole output"},
			{field: "frames", keep: 8, hint: _explainHint},
			{field: "locals", keep: 10, hint: _explainHint},
		],
		_findingsShedFirst,
		_findingsShedLast,
		[
			{field: "other_threads", keep: 2, hint: _explainHint},
			{field: "frames", keep: 3, hint: _explainHint},
			{field: "locals", keep: 3, hint: _explainHint},
		],
	])
	examples: [{
		arguments: test: "List.Last"
		result: {
			test:    "List.Last"
			kind:    "crash"
			message: "crashed: segmentation fault (SIGSEGV)"
			path:    "list.cpp"
			line:    9
			text:    "return n->id;"
			frames: [{function: "last(Node*)", path: "list.cpp", line: 9}, {function: "main", path: "list_test.cpp", line: 4}]
			locals: [{name: "n", type: "Node *", value: "nullptr"}]
		}
	}]
}

_explainHint: "raise max_bytes, or call debugger__launch with the test"
