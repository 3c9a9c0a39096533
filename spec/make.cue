package spec

limits: held_test_output: {
	value: 16 * 1024 * 1024
	unit:  "bytes"
	doc:   "The output of a Makefile's test target that is held back until it is known to have run no old program."
}
