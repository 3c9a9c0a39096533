package main

import "os"

// crossRows has the tests of cross targets that are too slow for CI, or need the emulator of a whole board.
func crossRows() []matrixRow {
	return []matrixRow{{
		name: "cross", suites: []suite{{"./handlers/debugger", "^TestCross|^TestDebugServer$"}},
		prepare: func(c checkout, _ string) ([]string, error) {
			const board = "qemu-system-arm"
			err := c.install([]need{{board, onPath(board), board, board, board, "qemu"}})
			return []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " -tags=cross"}, err
		},
	}}
}
