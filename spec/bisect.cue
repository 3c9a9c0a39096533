package spec

limits: {
	own_trees_size: {value: 10 * GiB, unit: "bytes", doc: "The size of the trees that the server keeps for a workspace's sanitizers, coverage, checks and revisions. The least recently used go first, and never one in use."}
	own_trees: {value: 16, unit: "count", doc: "The number of those trees."}
	ignored_files: {value: 5000, unit: "count", doc: "The files of an ignored folder that is copied beside the sources of a revision. A larger one is left out."}
	ignored_size: {value: 64 * MiB, unit: "bytes", doc: "The size of such a folder, or of an ignored file."}
	copy_size: {value: 512 * MiB, unit: "bytes", doc: "The size of the files in a copy of the checkout, in which project__verify and project__coverage build. Past it, the copy has links to the largest."}
	copy_folder: {value: 20000, unit: "count", doc: "The entries of an untracked folder in such a copy, and of all the repository's folders outside the workspace. Past it, the copy has a link to the folder."}
	copy_levels: {value: 3, unit: "count", doc: "How many folders above the checkout a relative path may lead in such a copy."}
	bisect_untestable: {value: 20, unit: "count", doc: "Commits that do not build or lack the test, after which project__bisect leaves its answer open."}
	bisect_runs: {value: 3, unit: "count", doc: "How often project__bisect runs a quick test at each commit, to see that it is not flaky."}
	revision_test_time: {value: 10, unit: "seconds", doc: "The least time that a test gets at another revision before it counts as hung. A slow test gets a multiple of its own time."}
	bisect_reason: {value: 160, unit: "bytes", doc: "The length of the reason why a commit could not be tested."}
}

#BisectCandidate: {
	commit!:  string
	subject!: string
	// What came of testing it.
	reason!: string
}

_bisectHint: "call again with job_id {job_id} and a larger max_bytes"

toolsets: project: tools: project__bisect: {
	title:       "Find the commit that broke a test"
	description: "Find the commit that broke a test."
	effect:      "execute"
	job:         true
	#In: {
		// A test or case.
		test!: string
		// A revision where it passed.
		good!: string
		// Default: HEAD.
		bad?: string
	}
	#Out: {
		// The test fails here, and passes at a parent. Left out, with the status failed, when the answer is open.
		commit?:  string
		subject?: string
		// At commit, or else at the first of candidates. Lines and their text are that commit's.
		failures?: [...#TestFailure]
		// The commits that may have broken the test, newest first, when some of them could not be tested.
		candidates?: [...#BisectCandidate]
		// The commits that were tried.
		tested!: int & >=0
		// While running, the commits that are still in question.
		left?: int & >=0
		running_tests?: [...#RunningTest]
		warnings?: [...string]
	}
	shed: [
		{field: "candidates", keep: 10, hint: _bisectHint},
		{field: "failures", keep: 1, hint: _bisectHint},
		{field: "failures.output", drop: "start", hint: _bisectHint},
		{field: "failures.locals", hint: _bisectHint},
		{field: "failures.frames", hint: _bisectHint},
		{field: "candidates", hint: _bisectHint},
		{field: "failures", hint: _bisectHint},
		{field: "warnings", hint: _bisectHint},
	]
	examples: [{
		arguments: {test: "Box.Fits", good: "v1.2"}
		result: {commit: "5f1d3c0b9a7e42d68c1b0f3a9e7d5c4b2a190807", subject: "Cache the size", tested: 7}
	}]
}
