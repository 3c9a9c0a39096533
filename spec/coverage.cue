package spec

import "list"

limits: coverage_time: {value: 300, unit: "seconds", doc: "How long one run of gcov, llvm-profdata or llvm-cov may take."}

#FileCoverage: {
	path!: string
	// The lines that have code, as gcov or llvm-cov counts them, and those of them that ran.
	lines!:   int & >=0
	covered!: int & >=0
	// A template counts once.
	functions!:         int & >=0
	functions_covered!: int & >=0
	// Lines that the compiler made no code for, such as an unused template's. lines has them only if the file has no others.
	not_compiled?: int & >=0
}

// Lines that no test ran.
#UncoveredRange: {
	#LineRange

	// The function that starts here, if it was never called.
	function?: string
	// The compiler made no code for them: nothing uses or builds them, or an #if leaves them out.
	not_compiled?: bool
}

_coverageHint: "give paths, or raise max_bytes"

toolsets: project: tools: project__coverage: {
	title:       "Measure test coverage"
	description: "Run tests with coverage. Returns files, least covered first, lines that no test ran, and an lcov file."
	effect:      "execute"
	job:         true
	#In: {
		// Files or folders. Default: all.
		paths?: [...string] & list.MaxItems(1000) @path() @alias(path)
		test_names?: [...string] & list.MaxItems(100000)
	}
	#Out: {
		summary!: #TestSummary
		// Of all the files, even if the list is cut.
		lines!:   int & >=0
		covered!: int & >=0
		// The report for other tools.
		lcov!: string
		// What the counts would hide, such as a test whose counts were lost.
		warnings?: [...string]
		failures?: [...#TestFailure]
		files!: [...#FileCoverage]
		uncovered!: [...#UncoveredRange]
		// Without paths: the files with code of which none was compiled. The counts leave them out.
		not_compiled?: [...string]
	}
	shed: [
		{field: "failures.output", keep: 3, drop: "start", hint: _testLogHint},
		{field: "failures", keep: 3, hint: "project__test gives all the failures"},
		{field: "not_compiled", keep: 10, hint: _coverageHint},
		{field: "uncovered", keep: 20, hint: _coverageHint},
		{field: "files", keep: 5, hint: _coverageHint},
		{field: "failures", hint: "project__test gives all the failures"},
		{field: "not_compiled", hint: _coverageHint},
		{field: "uncovered", hint: _coverageHint},
		{field: "files", hint: _coverageHint},
		{field: "warnings", hint: "raise max_bytes"},
	]
	examples: [{
		arguments: paths: ["src/box.cpp"]
		result: {
			summary: {passed: 2, failed: 0, skipped: 0, disabled: 0, not_run: 0}
			lines:   9
			covered: 7
			lcov:    ".forgemcp-coverage-build/coverage.info"
			files: [{path: "src/box.cpp", lines: 9, covered: 7, functions: 3, functions_covered: 2}]
			uncovered: [{path: "src/box.cpp", line_start: 12, line_end: 13, function: "Box::clear"}]
		}
	}]
}
