package spec

limits: {
	test_repeats: {value: 1000, unit: "count", doc: "How often one call may run the tests."}
	largest_seed: {value: 99999, unit: "count", doc: "The largest seed of a shuffled run. GoogleTest takes no larger one."}
}

// A test, or one of its cases, that failed in some runs and not in others.
#FlakyTest: {
	test!:   string
	case?:   string
	failed!: int & >=1
	runs!:   int & >=1
	// Of the first shuffled run in which it failed.
	seed?: int
}
