package spec

limits: {
	dump_memory: {value: 256 * MiB, unit: "bytes", doc: "The memory of a crashed or sampled program, besides its stacks, from which its locals are read."}
	crash_dumps: {value: 8, unit: "count", doc: "The first crashes of one run whose state is saved. The last one's is saved too."}
	stack_tests: {value: 3, unit: "count", doc: "The failures of one run that are given a stack, and the running tests that are sampled."}
	stack_depth: {value: 1000, unit: "count", doc: "The frames that are read from each end of a failure's stack."}
	stack_locals: {value: 4, unit: "count", doc: "The locals of a failure in a list of failures, unless its line names more."}
	stack_value: {value: 80, unit: "bytes", doc: "The length of each of those locals' values."}
	stack_rerun: {value: 60, unit: "seconds", doc: "How long a failed test may have taken, and still be run again for its stack."}
	slow_test: {value: 1, unit: "seconds", doc: "How long a test or program has run before a running answer shows its stack."}
	running_tests: {value: 10, unit: "count", doc: "The running tests, and the failures so far, that a running answer names."}
	partial_result_time: {value: 8, unit: "seconds", doc: "How long after wait_seconds a running answer may take to gather what is known so far."}
}
