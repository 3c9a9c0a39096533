package toolchain

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestCrossTargets(t *testing.T) {
	for _, c := range []struct {
		triple, goos, goarch string
		cross                bool
	}{
		{"x86_64-conda-linux-gnu", "linux", "amd64", false}, {"aarch64-linux-gnu", "linux", "arm64", false},
		{"powerpc64le-linux-gnu", "linux", "ppc64le", false}, {"x86_64-w64-mingw32", "windows", "amd64", false},
		{"aarch64-linux-gnu", "linux", "amd64", true}, {"aarch64-none-elf", "linux", "arm64", true},
		{"x86_64-w64-mingw32", "linux", "amd64", true}, {"avr", "darwin", "arm64", true}, {"", "linux", "amd64", false},
	} {
		assert.Equal(t, isCrossTarget(c.triple, c.goos, c.goarch), c.cross, "%v", c)
	}
}
