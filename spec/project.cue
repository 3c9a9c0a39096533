package spec

import (
	"list"
	"strings"
)

limits: run_output: {value: 4 * KiB, unit: "bytes", doc: "How much of the start and the end of a program's output project__run returns."}

_buildSystem: "cmake" | "meson" | "make" | "custom"
_sanitizers: [...("address" | "undefined" | "thread" | "memory")] & list.MaxItems(16)
_runLogHint: "job__read_log with job_id {job_id} has the whole output"

#BuildOption: {
	name!:        string
	value!:       string
	description?: string
	// The values that it can have, unless it is a switch.
	choices?: [...string]
}

toolsets: project: {
	doc:         "Build, test and run the project, with whichever build system it has."
	enabled:     "default"
	model_bytes: 5300

	tools: project__build: {
		title:       "Build the project"
		compact:     true
		description: "Build with the project's own build system, configuring first if needed. Returns errors at the line to fix, and warnings."
		effect:      "execute"
		job:         true
		#In: {
			// Default: all.
			targets?: [...string] & list.MaxItems(1000) @alias(target)
			// The project's build options to set. The tree keeps them.
			options?: {[string]: string}
			// Instead of building.
			list_options?: bool
			// Default: the tree last used.
			binary_dir?: string @path()
			preset?:     string
			// Debug, Release and so on.
			configuration?: string
		}
		#Out: {
			diagnostics!: [...#Diagnostic]
			error_count?:   int & >=0
			warning_count?: int & >=0
			system!:        _buildSystem
			binary_dir!:    string
			configuration?: string
			// The tree was configured first.
			configured?: bool
			// There was nothing to do.
			up_to_date?: bool
			// About the set-up, not the code.
			warnings?: [...string]
			// With list_options.
			options?: [...#BuildOption]
		}
		shed: list.Concat([
			[{field: "options.choices", hint: "raise max_bytes"}],
			[{field: "options", hint: "raise max_bytes"}],
			_diagnosticsShed,
		])
		examples: [{
			arguments: {targets: ["app"], options: WITH_ZLIB: "ON"}
			result: {diagnostics: [], system: "cmake", binary_dir: "build", configuration: "Debug", configured: true}
		}]
	}

	tools: project__test: {
		title:       "Test the project"
		compact:     true
		description: "Configure, build and run the project's tests. Returns each failure's kind, line and values, or its stack."
		effect:      "execute"
		job:         true
		#In: {
			// Exact names of tests or their cases. Default: all.
			test_names?: [...string] & list.MaxItems(100000)
			// A regular expression on names.
			filter?:        string & strings.MaxRunes(10000)
			binary_dir?:    string @path()
			preset?:        string
			configuration?: string
			// As in project__build.
			options?: {[string]: string}
			// Build with these, in a separate tree. Any finding fails.
			sanitizers?: _sanitizers
			environment?: {[string]: string}
			build: *true | bool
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
			// Runs, to find flaky tests.
			repeat?:  int & >=1 & <=limits.test_repeats.value
			shuffle?: bool
			// Replays a shuffle.
			seed?: int & >=1 & <=limits.largest_seed.value
		}
		#Out: {
			// Counts tests, and each case that was selected by itself.
			summary!: #TestSummary
			// With repeat, each one's first.
			failures!: [...#TestFailure]
			// The most frequent first.
			flaky?: [...#FlakyTest]
			// How many runs were made, with repeat.
			runs?: int & >=1
			// Of the first shuffled run that failed, or else of the first one.
			seed?: int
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
			[{field: "flaky", keep: 20, hint: _testLogHint}],
			toolsets.cmake.tools.cmake__ctest_run.shed,
			[{field: "flaky", hint: _testLogHint}],
		])
		examples: [{arguments: {}}, {arguments: {test_names: ["Box.Fits"], sanitizers: ["address"]}}]
	}

	tools: project__run: {
		title:       "Run a program"
		compact:     true
		description: "Build and run a target, or a program in the workspace. A crash or hang comes with its stack and locals."
		effect:      "execute"
		job:         true
		#In: {
			target?:  string
			program?: string @path()
			args?: [...string] & list.MaxItems(256)
			// Its standard input.
			input?: string
			environment?: {[string]: string}
			// Build with these, in a separate tree. Any finding fails.
			sanitizers?: _sanitizers
			// For the program, not the build.
			timeout_seconds?: number & >0 & <=limits.max_wait.value
		}
		#Out: {
			// Left out when a signal or the time limit ended the program.
			exit_code?: int @zero()
			signal?:    string
			timed_out?: bool
			// The cause of a crash, such as the failed assertion.
			message?: string
			// Of a crash or hang, or while running. Innermost first.
			frames?: [...#DebugFrame]
			// The arguments and locals of the first workspace frame.
			locals?: [...#Variable] @zero()
			// Of a hang, such as the other side of a deadlock.
			other_threads?: [...#OtherThread]
			findings?: [...#SanitizerFinding]
			// Both streams, up to the first finding.
			output?: string
			warnings?: [...string]
		}
		shed: list.Concat([
			[
				{field: "findings", keep: 3, hint: _findingsLogHint},
				{field: "output", keep: 10, drop: "start", hint: _runLogHint},
				{field: "frames", keep: 8, hint: "raise max_bytes"},
				{field: "locals", keep: 10, hint: "raise max_bytes"},
			],
			_findingsShedFirst,
			[
				{field: "findings", keep: 1, hint: _findingsLogHint},
				{field: "output", drop: "start", hint: _runLogHint},
			],
			_findingsShedLast,
			[
				{field: "frames", keep: 1, hint: "raise max_bytes"},
				{field: "locals", hint: "raise max_bytes"},
			],
		])
		examples: [{
			arguments: {target: "app", args: ["--sum"], input: "1 2\n"}
			result: {exit_code: 0, output: "3\n"}
		}]
	}
}
