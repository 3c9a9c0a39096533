package symbolize

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestLibrariesHaveTheNamesThatPeopleWrite(t *testing.T) {
	const symbol = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_appendEPKcm"
	assert.Equal(t, functionName(symbol), "std::basic_string::_M_append")
}
