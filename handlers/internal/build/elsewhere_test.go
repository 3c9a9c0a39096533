package build

import (
	"testing"

	"gotest.tools/v3/assert"
)

// In a container, the checkout often has a short path that ends other paths too.
func TestMoveLeavesTheMiddleOfAnotherPath(t *testing.T) {
	sources := &Elsewhere{From: "/checkout", To: "/state/files/checkout"}
	assert.Equal(t, sources.Move("-I/checkout/a;/opt/checkout/b lib/checkout/c X=/checkout"),
		"-I/state/files/checkout/a;/opt/checkout/b lib/checkout/c X=/state/files/checkout")
}
