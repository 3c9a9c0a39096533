package main

import (
	"errors"
	"os"
)

// crossRows has the tests of cross targets that are too slow for CI, or need the emulator of a whole board.
func crossRows() []matrixRow {
	return []matrixRow{{
		name: "cross", suites: []suite{{"./handlers/debugger", "^TestCross|^TestDebugServer$"}},
		prepare: func(checkout, string) ([]string, error) {
			if !onPath("qemu-system-arm")() {
				return nil, errors.New("qemu-system-arm is needed on PATH; Debian's package has that name")
			}
			return []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " -tags=cross"}, nil
		},
	}}
}
