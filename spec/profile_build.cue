package spec

import "list"

limits: {
	profiled_headers: {value: 50, unit: "count", doc: "How many headers, and how many templates, profile__build ranks."}
	time_trace_size: {value: 256 * 1024 * KiB, unit: "bytes", doc: "The largest of Clang's time traces that is read."}
	header_timing_time: {value: 20, unit: "seconds", doc: "How long GCC may parse sources again to time their headers, or half the build's compile time if that is more."}
}

// A source, or the output of another step.
#StepTime: {
	path!:    string
	seconds!: number & >=0
	// How often the source is compiled, if more than once. seconds is the sum.
	compilations?: int & >=2
}

#HeaderCost: {
	path!: string
	// Spent on reading it and what it includes, in all sources together.
	seconds!: number & >=0
	// The compilations that read it, and so those that its edit repeats.
	sources!: int & >=1
	// The steps' time after its edit, with linking. Left out for a header outside the workspace.
	rebuild_seconds?: number & >=0
	// The costliest chain of #include lines that leads to it, as path:line, from a source on.
	via!: [...string]
	external?: bool
}

#TemplateCost: {
	// Without its arguments.
	name!: string
	// With the instantiations that it brings about.
	seconds!:        number & >=0
	instantiations!: int & >=1
}

// A reason why a build has work to do.
#RebuildCause: {
	// The input, or else the step's source or output.
	path!: string
	// How many more files have the same reason.
	others?: int & >=1
	reason!: string
	// The commands that run because of it, directly or not.
	steps!: int & >=0
}

_rankedHint: "call again with job_id {job_id} and a larger max_bytes"

toolsets: profile: tools: profile__build: {
	title: "Profile the build"
	description: "Why is the build slow? Times a clean build in a separate tree: compile time of the slowest sources, critical path, " +
		"costliest headers with their include chains, templates. Also says why the next build has to rebuild."
	effect: "execute"
	job:    true
	budget: 3600
	#In: {
		targets?: [...string] & list.MaxItems(1000) @alias(target)
		// Only say why; time nothing.
		next_only?: bool
	}
	#Out: {
		// Of the clean build, from its first step to its last, without configuring.
		seconds?: number & >=0
		// The sum of its steps' times, and how many of them could run at once.
		step_seconds?: number & >=0
		jobs?:         int & >=1
		// The slowest first.
		sources?: [...#StepTime]
		// The costliest first: the workspace's own, and those that its files include directly.
		headers?: [...#HeaderCost]
		// How the headers' times were estimated, unless the compiler measured them in the build.
		estimate?: string
		// With Clang, the costliest first.
		templates?: [...#TemplateCost]
		// The longest chain of steps that wait for each other, in their order. Those under 1% of it are left out.
		critical_path?: [...#StepTime]
		critical_seconds?: number & >=0
		// What the next build of the ordinary tree will do, and why.
		next_build!: string
		causes?: [...#RebuildCause]
		// The build's steps as a Chrome trace. The next call replaces it.
		trace?: string
		warnings?: [...string]
	}
	shed: [
		{field: "causes", keep: 4, hint: _rankedHint},
		{field: "templates", keep: 5, hint: _rankedHint},
		{field: "sources", keep: 8, hint: _rankedHint},
		{field: "headers", keep: 5, hint: _rankedHint},
		{field: "templates", keep: 2, hint: _rankedHint},
		{field: "sources", keep: 3, hint: _rankedHint},
		{field: "headers", keep: 1, hint: _rankedHint},
		{field: "templates", hint: _rankedHint},
		{field: "critical_path", hint: _rankedHint},
		{field: "causes", hint: _rankedHint},
		{field: "sources", hint: _rankedHint},
		{field: "headers", hint: _rankedHint},
		{field: "warnings", hint: _rankedHint},
	]
	examples: [{
		arguments: targets: ["app"]
		result: {
			seconds: 2.1, step_seconds: 3.9, jobs: 2
			sources: [{path: "src/box.cpp", seconds: 2}, {path: "src/main.cpp", seconds: 1.8}]
			headers: [{path: "src/text.h", seconds: 2.6, sources: 2, rebuild_seconds: 3.9, via: ["src/box.cpp:1", "src/box.h:3"]}]
			critical_path: [{path: "src/box.cpp", seconds: 2}, {path: "build/app", seconds: 0.1}]
			critical_seconds: 2.1
			next_build:       "runs up to 2 of 3 steps"
			causes: [{path: "src/main.cpp", reason: "newer than what was built from it", steps: 2}]
			trace: ".forgemcp-timing-build/trace.json"
		}
	}]
}
