package workfs

import (
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
)

func TestFIFO(t *testing.T) {
	w := workspace(t, nil)
	assert.NilError(t, unix.Mkfifo(w.Abs("pipe"), 0o666))
	_, err := w.Read("pipe")
	assert.Assert(t, fault.Is(err, errcode.PathDenied), err)
	_, _, err = w.open(place{"pipe", "pipe"})
	assert.Assert(t, fault.Is(err, errcode.PathDenied), err)
	assert.Equal(t, len(walked(t, w, ".")), 0)
}
