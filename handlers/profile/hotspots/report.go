package hotspots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/profile/cpu"
	"forgemcp.example/forgemcp/runtime/bound"
)

// What an answer lists. The saved profile has the rest.
const (
	mostFunctions, mostCallers, mostLines = 8, 3, 6
	leastPercent, leastCallerPercent      = 1, 10
	longestName                           = 200
)

// report fills in the answer from the run of the working files.
func (c *call) report(s *subject, m measurement) {
	out := &c.out
	out.Status, out.Profiler = wire.StatusPassed, c.profiler.name
	out.Flags = strings.Join(slices.DeleteFunc(slices.Clone(c.flags), func(flag string) bool {
		return flag != "-O2" && flag != "-g"
	}), " ")
	if c.profiler.name == perf {
		out.Samples = &m.samples
	} else {
		out.Instructions = int(m.profile.Total())
	}
	if m.failure != "" {
		c.reportFailure(m)
	}
	for _, b := range m.benchmarks {
		out.Benchmarks = append(out.Benchmarks,
			api.BenchmarkResult{Name: b.Name, Nanoseconds: rounded(b.Seconds * 1e9), Error: c.builds.FS.Scrub(b.Error)})
	}
	c.rank(s.sources, m.profile)
	c.addDoubts(s, m)
}

func (c *call) reportFailure(m measurement) {
	out := &c.out
	out.Status, out.TimedOut, out.Message = wire.StatusFailed, m.ending.TimedOut, "the program "+m.failure
	if len(m.profile.Stacks) > 0 {
		out.Message += "; the figures are of that failed run"
	}
	if m.ending.TimedOut && len(m.profile.Stacks) == 0 && c.profiler.name == callgrind {
		out.Message += ", which leaves no counts; callgrind slows it about 50 times, so give it less work or more time"
	}
	if !m.ending.TimedOut {
		out.Signal, out.ExitCode = m.ending.Signal, max(0, m.ending.ExitCode)
	}
	if out.Signal != "" {
		out.Message += "; project__run or project__test gives a crash's stack"
	}
	// That is also perf's own code for a program that it cannot start.
	if out.ExitCode == 255 && c.profiler.name == perf && len(m.profile.Stacks) <= 1 {
		out.Message += ", or could not be started; project__run tells which"
	}
	text, _ := m.output.Text(limit.ProfileOutput)
	out.Output = c.builds.FS.Scrub(text)
}

func (c *call) rank(s *sources, p cpu.Profile) {
	total := p.Total()
	percent := func(weight int64) float64 { return tenths(100 * float64(weight) / float64(total)) }
	locate := func(file string, line int) wire.Location { return s.locator.At(s.files.Abs(file), line, 0) }

	functions := p.Functions()
	hot := 0
	for hot < min(len(functions), mostFunctions) && (hot == 0 || percent(functions[hot].Self) >= leastPercent) {
		hot++
	}
	callers := slices.DeleteFunc(slices.Clone(functions[hot:]), func(f cpu.FunctionCost) bool {
		return percent(f.Total) < leastCallerPercent
	})
	// Those at the root have all the time below them, and say the least.
	telling := func(f cpu.FunctionCost) int64 {
		if percent(f.Total) > 95 {
			return 0
		}
		return f.Total
	}
	slices.SortStableFunc(callers, func(a, b cpu.FunctionCost) int { return cmp.Compare(telling(b), telling(a)) })
	callers = callers[:min(len(callers), mostCallers)]
	for i, f := range functions {
		if i >= hot && !slices.Contains(callers, f) {
			continue
		}
		at := wire.Location{Path: f.Hottest.File, External: !f.Own}
		if f.Own && f.Hottest.Line > 0 {
			at = locate(f.Hottest.File, f.Hottest.Line)
		}
		c.out.Functions = append(c.out.Functions, api.HotFunction{
			Function: bound.Start(f.Name, longestName), SelfPercent: percent(f.Self), TotalPercent: percent(f.Total),
			Location: at,
		})
	}
	for i, l := range p.Lines() {
		if i == mostLines || percent(l.Self) < leastPercent {
			break
		}
		line := api.HotLine{Percent: percent(l.Self), Location: locate(l.File, l.Line)}
		if percent(l.InLibrary) >= leastPercent {
			line.Library, line.LibraryPercent = bound.Start(l.Library, longestName), percent(l.InLibrary)
		}
		c.out.Lines = append(c.out.Lines, line)
	}
}

// addDoubts says what keeps the figures from being taken as they are.
func (c *call) addDoubts(s *subject, m measurement) {
	total := m.profile.Total()
	if c.profiler.name == perf && (total > 0 || m.failure == "" || m.ending.TimedOut) {
		c.doubtSamples(m)
	}
	var outside, cut int64
	for _, stack := range m.profile.Stacks {
		if !slices.ContainsFunc(stack.Frames, func(f *cpu.Frame) bool { return f.Function.Own }) {
			outside += stack.Weight
		} else if root := stack.Frames[len(stack.Frames)-1].Function; root.Own && root.Name != "main" {
			cut += stack.Weight // A whole stack starts in the C library.
		}
	}
	if outside*2 > total {
		c.warn(fmt.Sprintf("%d%% was spent with no workspace function on the stack, as in start-up or another program",
			100*outside/total))
	}
	if cut*10 > total {
		c.warn(fmt.Sprintf("%d%% of the stacks were too deep to follow, so the outer callers' total_percent is too low",
			100*cut/total))
	}
	if len(m.bare) > 0 {
		c.warn("no lines, and no inlined functions, for lack of debug information in", bound.Few(m.bare))
	}
	if m.unread != nil && m.failure == "" {
		c.warn("Google Benchmark's results were not read:", c.builds.FS.Scrub(m.unread.Error()))
	}
	if len(m.benchmarks) > 1 {
		c.warn("each benchmark runs for about as long, whatever its speed; to profile one, pass --benchmark_filter")
	}
	if s.ownVerdict {
		c.warn("the test was judged by its exit code, and not by the project's own rule; project__test applies that")
	}
}

func (c *call) doubtSamples(m measurement) {
	// perf itself takes a moment to start and to end.
	const overhead = 300 * time.Millisecond
	busy, took := time.Duration(m.profile.Total()), m.ending.Duration
	if m.samples < limit.ProfileSamples {
		doubt := "too few samples: the program ended before the first"
		if m.samples > 0 {
			// That is the 95% interval of a share near one half, where it is widest.
			doubt = fmt.Sprintf("too few samples: with %d, a share may be off by %.0f points",
				m.samples, 98/math.Sqrt(float64(m.samples)))
		}
		c.warn(doubt + `; give the program half a second of work, or pass profiler "callgrind"`)
	}
	if m.lost*10 > m.samples {
		c.warn(fmt.Sprintf("%d more samples were lost, as the machine did not keep up, so the shares may be skewed", m.lost))
	} else if took > overhead+busy*3/2 {
		c.warn(fmt.Sprintf("the samples cover %.1f s of the run's %.1f s; in the rest it slept, waited for input or "+
			"for a processor, or was in a kernel that may not be sampled", busy.Seconds(), took.Seconds()))
	}
}

// tenths rounds to one decimal, and never to a negative zero.
func tenths(value float64) float64 { return float64(int64(math.Round(value*10))) / 10 }

// rounded keeps three significant digits.
func rounded(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return value
}
