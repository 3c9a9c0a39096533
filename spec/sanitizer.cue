package spec

import "list"

limits: {
	sanitizer_findings: {value: 500, unit: "count", doc: "Different sanitizer findings kept from one run or text; further reports are counted."}
	sanitizer_stacks: {value: 8, unit: "count", doc: "Stacks kept from one sanitizer report."}
	sanitizer_frames: {value: 6, unit: "count", doc: "Entries of a sanitizer's stack; the middle of a deeper one is folded. Stacks after the first get half."}
	sanitizer_function: {value: 160, unit: "bytes", doc: "The length of a function's name in a sanitizer's stack."}
	sanitizer_reruns: {value: 50, unit: "count", doc: "Tests that are run again, one by one, to learn which of them hid a sanitizer's report."}
	sanitizer_tests: {value: 5, unit: "count", doc: "Tests that one sanitizer finding names."}
}

#SanitizerStack: {
	// Such as access, freed, allocated, previous access or thread T1 created.
	label!: string
	// Innermost first.
	frames!: [...#Frame]
}

// One fault that a sanitizer reported, at its first frame in the workspace.
#SanitizerFinding: {
	kind!: "address_sanitizer" | "undefined_behavior_sanitizer" | "leak_sanitizer" | "thread_sanitizer" | "memory_sanitizer"
	// Such as heap-use-after-free, signed-integer-overflow, direct-leak or data-race.
	category!: string
	message!:  string
	#Location

	// How often it was reported, if more than once.
	count?: int & >=2
	// The first few tests that reported it.
	tests?: [...string]
	// The report's start or end was cut off.
	incomplete?: bool
	stacks!: [...#SanitizerStack]
}

_findingsHint:    "raise max_bytes"
_findingsLogHint: "sanitizer__parse_report with job_id {job_id} pages through the findings"

// What to drop of findings before anything of more worth, and what to drop last.
_findingsShedFirst: [
	{field: "findings.stacks.frames", keep: 4, hint: _findingsHint},
	{field: "findings.stacks", keep: 3, hint: _findingsHint},
]
_findingsShedLast: [
	{field: "findings.stacks.frames", keep: 2, hint: _findingsHint},
	{field: "findings.stacks", hint: _findingsHint},
]

toolsets: quality: tools: sanitizer__parse_report: {
	title:       "Read a sanitizer report"
	method:      "ParseSanitizerReport"
	description: "Turn ASan, UBSan, LSan, TSan or MSan output into findings with labelled stacks. Give one of output, path, job_id. Runs nothing."
	effect:      "read"
	#In: {
		output?: string @zero() @alias(text) @alias(report)
		path?:   string @path()
		job_id?: string
		offset?: int & >=0
	}
	#Out: {
		total!: int & >=0
		findings!: [...#SanitizerFinding]
		warnings?: [...string]
	}
	shed: list.Concat([
		_findingsShedFirst,
		[{field: "findings", keep: 1, resume: "offset", hint: "call again with offset {next}"}],
		_findingsShedLast,
	])
	examples: [{
		arguments: output: "src/add.c:7:27: runtime error: division by zero"
		result: {
			total: 1
			findings: [{
				kind:     "undefined_behavior_sanitizer"
				category: "divide-by-zero"
				message:  "division by zero"
				path:     "src/add.c"
				line:     7
				column:   27
				text:     "return sum / count;"
				stacks: []
			}]
		}
	}]
}

toolsets: quality: tools: sanitizer__run: {
	title:       "Run tests under sanitizers"
	method:      "RunSanitizers"
	description: "Find memory errors, leaks, undefined behaviour and races: run the tests with sanitizers, in a separate tree. Any finding fails."
	effect:      "execute"
	job:         true
	#In: {
		// Default: address (finds leaks too) and undefined.
		sanitizers?: [...("address" | "undefined" | "thread" | "memory")] & list.MaxItems(16)
		test_names?: [...string] & list.MaxItems(100000)
		// The tree whose settings to copy.
		binary_dir?:      string @path()
		preset?:          string
		kit?:             string
		timeout_seconds?: number & >0 & <=limits.max_wait.value
	}
	#Out: {
		findings!: [...#SanitizerFinding]
		// A test with a finding has failed.
		summary!: #TestSummary
		failures!: [...#TestFailure]
		// While running, the slowest first. failures then has those so far.
		running_tests?: [...#RunningTest]
		// The sanitizers' own tree.
		binary_dir!: string
		warnings?: [...string]
	}
	shed: list.Concat([
		[{field: "failures.output", keep: 5, drop: "start", hint: _testLogHint}],
		_findingsShedFirst,
		[
			{field: "failures.also_in", keep: 10, hint: _testLogHint},
			{field: "failures", keep: 3, hint: _testLogHint},
			{field: "findings", keep: 1, hint: _findingsLogHint},
			{field: "failures", hint: _testLogHint},
		],
		_findingsShedLast,
	])
	examples: [{arguments: sanitizers: ["address", "undefined"]}, {arguments: {sanitizers: ["thread"], test_names: ["Queue.Drains"]}}]
}
