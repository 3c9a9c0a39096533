//go:build race

package proc

import "os"

// The race detector makes each keeper slow to start, so the test suite names a plain build to use as one.
func init() { testKeeper = os.Getenv("FORGEMCP_TEST_KEEPER") }
