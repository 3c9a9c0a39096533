package testrun

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/proc"
)

// A monitor knows which tests of one execution are running. It samples each just before its
// time limit, so that a hang need not be waited for twice, and the slow ones for a "running" answer.
//
// The driver calls started and ended, a timer calls sampleBeforeEnd, and a waiting call soFar.
type monitor struct {
	runner   *Runner
	settings Settings
	watch    *proc.Watch
	// deadline is when the whole execution is ended.
	deadline time.Time

	mu      sync.Mutex
	running map[*build.Test]*runningTest
	// failed has the tests that have failed. A sample is kept only of those that timed out.
	failed   map[*build.Test]*runningTest
	hangs    int
	failures []api.TestFailure
}

type runningTest struct {
	test  *build.Test
	began time.Time
	took  time.Duration
	timer *time.Timer
	// sampling is held while a sample is taken. It guards the latest one, or why that failed.
	sampling  sync.Mutex
	sample    coredump.Dump
	sampleErr error
}

// newMonitor returns a monitor of the programs that are started with its watch's context. Close that watch.
func (r *Runner) newMonitor(settings Settings, tracing proc.Tracing) *monitor {
	settings.Timeout = cmp.Or(settings.Timeout, max(r.lease.TestTimeout, settings.TestTimeout))
	return &monitor{
		runner: r, settings: settings, watch: proc.NewWatch(tracing),
		deadline: time.Now().Add(settings.Timeout + limit.TestGrace),
		running:  map[*build.Test]*runningTest{}, failed: map[*build.Test]*runningTest{},
	}
}

// ShortlyBefore returns when to sample a program that is ended after a time.
func ShortlyBefore(end time.Duration) time.Duration {
	return end - min(end/3, max(end/10, 500*time.Millisecond), 2*time.Second)
}

func (m *monitor) started(test *build.Test) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := &runningTest{test: test, began: time.Now()}
	m.running[test] = t
	if m.settings.Debugger != nil && coredump.Supported {
		whole := min(m.settings.Timeout, time.Until(m.deadline))
		end := min(whole, cmp.Or(test.Timeout, whole), cmp.Or(m.settings.TestTimeout, whole))
		t.timer = time.AfterFunc(ShortlyBefore(end), func() { m.sampleBeforeEnd(t) })
	}
}

func (m *monitor) sampleBeforeEnd(t *runningTest) {
	t.sampling.Lock()
	defer t.sampling.Unlock()
	m.mu.Lock()
	wanted := m.running[t.test] == t && m.hangs < limit.StackTests
	if wanted {
		t.timer.Reset(max(time.Since(t.began)/2, time.Second)) // Its real limit may be later than the known one.
	}
	m.mu.Unlock()
	if !wanted {
		return
	}
	if dump, err := m.sample(t); err == nil {
		os.Remove(t.sample.File)
		t.sample = dump
	} else {
		t.sampleErr = err
	}
}

func (m *monitor) ended(end result) {
	m.mu.Lock()
	t := m.running[end.Test]
	delete(m.running, end.Test)
	if t != nil && end.Verdict.IsFailure() {
		t.took, m.failed[end.Test] = time.Since(t.began), t
	}
	if end.Verdict == build.TimedOut {
		m.hangs++
	}
	m.mu.Unlock()
	if t == nil || t.timer == nil {
		return
	}
	t.sampling.Lock()
	defer t.sampling.Unlock()
	if t.timer.Stop(); end.Verdict != build.TimedOut && t.sample.File != "" {
		os.Remove(t.sample.File)
	}
}

// close stops the sampling, and removes the dumps.
func (m *monitor) close() {
	m.mu.Lock()
	for _, t := range m.running {
		if t.timer != nil {
			t.timer.Stop()
		}
	}
	clear(m.running)
	m.mu.Unlock()
	m.watch.Close()
}

// noteFailures takes each test's first failure, for the answers while the execution goes on.
func (m *monitor) noteFailures(all []keptFailure) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range all[len(m.failures):min(len(all), limit.RunningTests)] {
		f.Output = lastLines(f.Output)
		m.failures = append(m.failures, f.TestFailure)
	}
}

// runningNow returns the running tests, the slowest first.
func (m *monitor) runningNow() []*runningTest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.running), func(a, b *runningTest) int { return a.began.Compare(b.began) })
}

// soFar is a [job.Partial].
func (m *monitor) soFar(ctx context.Context) map[string]any {
	running := m.runningNow()
	tests, problems := make([]api.RunningTest, min(len(running), limit.RunningTests)), make([]string, limit.StackTests)
	workers := iter.Iterator[api.RunningTest]{MaxGoroutines: limit.StackTests}
	workers.ForEachIdx(tests, func(i int, out *api.RunningTest) {
		age := time.Since(running[i].began)
		out.Test, out.Seconds = running[i].test.Name, math.Round(age.Seconds()*10)/10
		if i >= limit.StackTests || age < limit.SlowTest || m.settings.Debugger == nil {
			return
		}
		dump, err := m.sample(running[i])
		var stop api.DebugStop
		if err == nil {
			defer os.Remove(dump.File)
			stop, err = m.settings.Debugger.Inspect(ctx, dump)
		}
		if out.Frames = BriefFrames(stop.Frames, 0); err != nil || stop.Line == 0 {
			problems[i] = out.Test + ": " + StackWarning(m.runner.lease.FS, stop, err)
		}
	})

	members := map[string]any{}
	if len(tests) > 0 {
		members["running_tests"] = tests
	}
	if problems = slices.DeleteFunc(problems, func(p string) bool { return p == "" }); len(problems) > 0 {
		members["warnings"] = problems
	}
	if left := len(running) - len(tests); left > 0 {
		omitted := map[string]int{"running_tests": left}
		members["truncated"] = wire.Truncation{Omitted: omitted, Hint: "these are the slowest"}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.failures) > 0 {
		members["failures"] = slices.Clone(m.failures)
	}
	return members
}
