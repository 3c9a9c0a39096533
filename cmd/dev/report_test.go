package main

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/mcptest"
)

func TestReportShowsFailuresAndTheSlowestTests(t *testing.T) {
	c := testCheckout(t, mcptest.WriteFiles(t, t.TempDir(), map[string]string{
		"go.mod":           "module m\ngo 1.24\n",
		"broken/a_test.go": "package a\nvar _ = missing\n",
		"mixed/a_test.go": `package a
import ("os"; "testing")
func TestGood(t *testing.T) { t.Run("inner", func(t *testing.T) { t.Log("chatter") }) }
func TestBad(t *testing.T) { t.Error("the cause") }
func TestDies(t *testing.T) { t.Log("last words"); os.Exit(3) }
`,
	}))
	events, err := c.output("go", "test", "-json", "-vet=off", "./...")
	assert.ErrorContains(t, err, "exit status 1")
	var out strings.Builder
	report := newTestReport(&out)
	_, err = io.Copy(report, iotest.OneByteReader(strings.NewReader(events)))
	assert.NilError(t, err)
	for _, want := range []string{"undefined: missing", "--- FAIL: TestBad", "the cause", "last words", "FAIL\tm/mixed"} {
		assert.Check(t, strings.Contains(out.String(), want), "no %q in\n%s", want, &out)
	}
	assert.Check(t, !strings.Contains(out.String(), "chatter"), out.String())

	out.Reset()
	for test, seconds := range map[string]float64{"TestGood": 9, "TestGood/inner": 8, "TestBad": 2} {
		_, timed := report.seconds[testID{"m/mixed", test}]
		assert.Check(t, timed, test)
		report.seconds[testID{"m/mixed", test}] = seconds
	}
	report.printSlowest(1)
	assert.Equal(t, out.String(), "The slowest tests:\n    8.0s  m/mixed TestGood/inner\n")
}
