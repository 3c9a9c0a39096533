//go:build !linux

package proc

import (
	"errors"

	"forgemcp.example/forgemcp/runtime/coredump"
)

// Processes finds none on this system.
func (w *Watch) Processes() []Running { return nil }

// Sample is not possible on this system.
func (w *Watch) Sample(int) (coredump.Dump, error) {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	return coredump.Dump{}, errors.ErrUnsupported
}
