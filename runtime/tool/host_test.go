package tool

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/job"
)

func TestACallWaitsAsLongAsItsHostAllows(t *testing.T) {
	const tenMinutes, build, test = 10 * time.Minute, `{"target":"build"}`, `{"target":"test"}`
	waiting := func(seconds int) string { return fmt.Sprintf(`{"target":"test","wait_seconds":%d}`, seconds) }
	for name, c := range map[string]struct {
		host, told time.Duration
		fixed      bool
		arguments  string
		// first and again are the seconds that the call, and one with its job_id, take.
		first, again float64
	}{
		"an unknown host":      {arguments: build, first: 50, again: 50},
		"a build":              {host: tenMinutes, arguments: build, first: 500, again: 500},
		"a test's news":        {host: tenMinutes, arguments: test, first: 110, again: 500},
		"the operator's limit": {host: tenMinutes, told: 30 * time.Second, arguments: test, first: 25, again: 25},
		"the operator's wait":  {host: tenMinutes, fixed: true, arguments: build, first: 50, again: 50},
		"the call's wait":      {host: tenMinutes, arguments: waiting(200), first: 200, again: 500},
		"too long a wait":      {host: tenMinutes, arguments: waiting(900), first: 500, again: 500},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := dispatcher(t, Development, func(ctx context.Context, in input) (output, error) {
				if in.Target == "test" {
					job.Offer(ctx, func(context.Context) map[string]any { return map[string]any{"running_tests": 1} })
				}
				<-ctx.Done()
				return output{}, ctx.Err()
			})
			d.HostTimeLimit, d.WaitIsFixed = c.told, c.fixed
			seconds := func(arguments string) float64 {
				began := time.Now()
				answer(d.WithHost(t.Context(), Host{TimeLimit: c.host}), d, "build", "%s", arguments)
				return time.Since(began).Seconds()
			}
			assert.Equal(t, seconds(c.arguments), c.first, name)
			assert.Equal(t, seconds(`{"job_id":"`+d.Jobs.Running()[0].ID+`"}`), c.again, name)
		})
	}
}

func TestTheCallsOfOneRequestShareItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := dispatcher(t, Development, slow)
		ctx, began := d.WithHost(t.Context(), Host{TimeLimit: 120 * time.Second}), time.Now()
		for range 3 {
			answer(ctx, d, "build", `{"target":"a"}`)
		}
		assert.Equal(t, time.Since(began), 100*time.Second)
	})
}
