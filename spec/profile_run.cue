package spec

import (
	"list"
	"strings"
)

limits: {
	profile_samples: {value: 400, unit: "count", doc: "The samples below which profile__run says that it has too few. With as many, a share is within 5 points."}
	profile_backlog: {value: 64 * MiB, unit: "bytes", doc: "The samples that may wait to be unwound. Later ones are lost, and counted."}
	profile_output: {value: 1 * KiB, unit: "bytes", doc: "How much of a failed program's output profile__run returns."}
	kept_profiles: {value: 10, unit: "count", doc: "The runs whose pprof profile and flame graph are kept."}
	compared_runs: {value: 40, unit: "count", doc: "The most runs of each side that a comparison starts with, unless the call gives runs."}
	comparison_time: {value: 10, unit: "seconds", doc: "The time that those runs are meant to take. There are at least 10 of each side."}
	benchmark_results: {value: 64 * MiB, unit: "bytes", doc: "The size of Google Benchmark's results."}
}

// Its place is its hottest line. One outside the workspace, which no workspace code called, has its library as path.
#HotFunction: {
	function!: string
	// In its own lines and the library code that they call.
	self_percent!: number
	// With the workspace functions that it calls.
	total_percent!: number
	#Location
}

#HotLine: {
	// With the library code that it calls.
	percent!: number
	#Location

	// The costliest library function that it calls.
	library?: string
	// The part of percent that is spent in that function.
	library_percent?: number
}

_timeVerdict: "slower" | "faster" | "no_difference"

// A function whose self time has changed, estimated from one profile of each side.
#ChangedFunction: {
	function!:       string
	seconds_before!: number
	seconds!:        number
}

#TimeComparison: {
	verdict!: _timeVerdict
	// Of the time, from the revision to the working files.
	change_percent!: number
	// A change up to this size counts as no difference.
	noise_percent!: number
	// Medians.
	seconds_before!: number
	seconds!:        number
	// With Google Benchmark, the case that the figures are of: the one that changed most for the worse, if any did.
	benchmark?: string
	// Of each side.
	runs!:   int & >=1
	commit!: string
	// Those that account for most of a difference.
	functions?: [...#ChangedFunction]
}

// A case of Google Benchmark.
#BenchmarkResult: {
	name!: string
	// The real time of one iteration.
	nanoseconds?: number
	error?:       string
	// With since, if the revision has the case.
	verdict?:        _timeVerdict
	change_percent?: number
	noise_percent?:  number
}

_profileRunHint: "call again with job_id {job_id} and a larger max_bytes"

toolsets: profile: tools: profile__run: {
	title:       "Profile a program"
	description: "Why a target, program or test is slow: its hot functions and lines in an optimised build, library time charged to the caller. Saves a flame graph. Reads Google Benchmark."
	effect:      "execute"
	job:         true
	budget:      4096
	#In: {
		target?:  string
		program?: string @path()
		// A test or case.
		test?: string
		args?: [...string] & list.MaxItems(256)
		// Its standard input.
		input?: string
		environment?: {[string]: string}
		// A git revision to compare the time with.
		since?: string & strings.MaxRunes(1000) @alias(revision)
		// Of each side, with since.
		runs?: int & >=10 & <=1000
		// Default: perf if allowed. callgrind counts instructions, exactly but slowly.
		profiler?: "perf" | "callgrind"
		// For each run.
		timeout_seconds?: number & >0 & <=limits.max_wait.value
	}
	#Out: {
		// Why the status is failed.
		message?:   string
		exit_code?: int
		signal?:    string
		timed_out?: bool
		// Of a program that failed.
		output?: string
		// What makes the figures doubtful, such as too few samples.
		warnings?: [...string]
		comparison?: #TimeComparison
		// With since, those that changed come first.
		benchmarks?: [...#BenchmarkResult]
		profiler!: "perf" | "callgrind"
		// perf's, one for each millisecond on a processor.
		samples?: int & >=0 @zero()
		// callgrind's count.
		instructions?: int & >=0
		// What was added to the project's flags.
		flags?: string
		// By self_percent, followed by their main callers.
		functions!: [...#HotFunction]
		lines?: [...#HotLine]
		// Files with the whole profile.
		pprof?:       string
		flame_graph?: string
	}
	shed: [
		{field: "benchmarks", keep: 10, hint: _profileRunHint},
		{field: "lines", keep: 5, hint: _profileRunHint},
		{field: "functions", keep: 5, hint: _profileRunHint},
		{field: "benchmarks", keep: 3, hint: _profileRunHint},
		{field: "lines", hint: _profileRunHint},
		{field: "output", drop: "start", hint: _runLogHint},
		{field: "functions", hint: _profileRunHint},
		{field: "benchmarks", hint: _profileRunHint},
		{field: "warnings", hint: _profileRunHint},
	]
	examples: [{
		arguments: {target: "app", args: ["big.txt"]}
		result: {
			profiler: "perf"
			samples:  1840
			functions: [{function: "Index::add", self_percent: 71.2, total_percent: 74.0, path: "src/index.cpp", line: 31}]
			lines: [{percent: 66.5, path: "src/index.cpp", line: 31, library: "std::find", library_percent: 66.1}]
		}
	}, {arguments: {test: "Index.Large", since: "HEAD"}}]
}
