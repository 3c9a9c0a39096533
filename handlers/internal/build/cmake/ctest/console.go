package ctest

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// A console reads the output of ctest -V. Each line of a test's comes after
// the test's number, so parallel tests stay apart and none can pose as CTest.
// It holds only the tests that are running.
type console struct {
	run build.TestRun

	running map[int]*started
	ended   map[int]bool
	// held keeps each test's latest result, when tests may run again; else it is nil.
	held map[int]build.TestResult
	// failed has the tests that exited and failed, in the order in which they ended.
	failed []build.TestResult
	// said is what CTest printed for itself since a test last started or ended.
	said       lastLines
	summarised bool
}

type started struct {
	// launched means that CTest is done printing the command and the environment.
	launched bool
	// launchFailed means that the rest of the output is LaunchTest.cmake's error, which crash collects.
	launchFailed bool
	crash        string
}

func newConsole(run build.TestRun, repeats bool) *console {
	c := &console{run: run, running: map[int]*started{}, ended: map[int]bool{}}
	if repeats {
		c.held = map[int]build.TestResult{}
	}
	return c
}

var (
	startLine   = lazy.Regexp(`^ +Start +(\d+): `)
	resultLine  = lazy.Regexp(`^ *(?:\d+/\d+)? +Test +#(\d+): (.*)`)
	summaryLine = lazy.Regexp(`^\d+% tests passed`)
	duration    = lazy.Regexp(` *([\d.]+) sec$`)
)

func (c *console) line(line []byte) {
	line = bytes.TrimRight(line, "\r\n")
	if prefix, text, ok := bytes.Cut(line, []byte(": ")); ok && len(prefix) > 0 && '0' <= prefix[0] && prefix[0] <= '9' {
		if n, err := strconv.Atoi(string(prefix)); err == nil && c.running[n] != nil {
			c.output(n, line, text)
			return
		}
	}
	text := string(line)
	if m := startLine.Get().FindStringSubmatch(text); m != nil && c.test(m[1]) != nil {
		c.running[c.test(m[1]).Number], c.said = &started{}, nil
		c.run.Started(c.test(m[1]))
	} else if m := resultLine.Get().FindStringSubmatch(text); m != nil && c.test(m[1]) != nil {
		c.result(c.test(m[1]), m[2])
	} else if summaryLine.Get().MatchString(text) || text == "No tests were found!!!" {
		c.summarised = true
	} else {
		c.said.add(text)
		return
	}
	c.log(line)
}

func (c *console) test(number string) *build.Test {
	if n, err := strconv.Atoi(number); err == nil && 1 <= n && n <= len(c.run.All) {
		return c.run.All[n-1]
	}
	return nil
}

func (c *console) log(line []byte) {
	// A log that cannot be written is no reason to lose the results.
	_, _ = c.run.Log.Write(append(slices.Clip(line), '\n'))
}

func (c *console) output(n int, line, text []byte) {
	s := c.running[n]
	if !s.launched {
		s.launched, c.said = bytes.HasPrefix(text, []byte("Test timeout ")), nil
		return
	}
	c.log(line)
	if s.launchFailed && len(s.crash) < limit.TestMessage {
		s.crash += " " + string(bytes.TrimSpace(text))
	} else if bytes.Contains(text, []byte("LaunchTest")) && launchError.Get().Match(text) {
		s.launchFailed = true
	} else {
		c.run.Output(c.run.All[n-1], text)
	}
}

// result reads "name ....***Failed  0.01 sec".
func (c *console) result(test *build.Test, text string) {
	status, same := strings.CutPrefix(text, test.Name+" ")
	if !same {
		// Unless JSON garbled the name, the list has changed and this is some other test.
		if !strings.ContainsFunc(test.Name, func(r rune) bool { return r > unicode.MaxASCII }) {
			delete(c.running, test.Number)
			return
		}
		_, status, _ = strings.Cut(text, " ...")
	}
	r := readStatus(strings.TrimLeft(status, ". "))
	if s := c.running[test.Number]; s != nil && s.launchFailed && r.Verdict == build.Failed {
		if m := launchCrash.Get().FindStringSubmatch(s.crash); m != nil {
			r = crashed(m[1])
		}
	}
	if r.Verdict == build.NotRun && len(c.said) > 0 {
		r.Reason = c.said.String()
	}
	c.said = nil
	c.finish(test, r)
}

func readStatus(status string) build.TestResult {
	took := "its time limit"
	if m := duration.Get().FindStringSubmatch(status); m != nil {
		status, took = strings.TrimSuffix(status, m[0]), m[1]+" s"
	}
	before, after, _ := strings.Cut(status, "***")
	switch {
	case strings.HasPrefix(status, "Passed"):
		return build.TestResult{Verdict: build.Passed}
	case strings.HasPrefix(after, "Skipped"):
		return build.TestResult{Verdict: build.Skipped}
	case strings.HasPrefix(after, "Not Run (Disabled)"):
		return build.TestResult{Verdict: build.Disabled}
	case strings.HasPrefix(after, "Not Run"):
		return build.TestResult{Verdict: build.NotRun, Reason: "CTest could not start it"}
	case strings.HasPrefix(after, "Timeout"):
		return build.TestResult{Verdict: build.TimedOut, Reason: "timed out after " + took}
	case strings.HasPrefix(after, "Exception:"):
		return crashed(before + strings.TrimPrefix(after, "Exception:"))
	case windowsCode.Get().MatchString(before):
		return crashed(before) // Before 4.2, CTest breaks the line after the code.
	}
	reason := strings.TrimSpace(strings.TrimPrefix(after, "Failed"))
	if strings.Contains(reason, "Regex=[") {
		reason += "]" // CTest breaks the line before it
	}
	return build.TestResult{Verdict: build.Failed, Reason: reason}
}

func (c *console) finish(test *build.Test, r build.TestResult) {
	r.Test = test
	if r.Verdict == build.Failed && r.Reason == "" {
		r.Reason = unknownExit
		if test.OwnVerdict {
			r.Reason = "exited with status 0, but WILL_FAIL is set"
		}
	}
	if r.Verdict == build.Failed {
		c.failed = append(c.failed, r)
	}
	delete(c.running, test.Number)
	c.ended[test.Number] = true
	if c.held != nil {
		c.held[test.Number] = r
	} else {
		c.run.Ended(r)
	}
}

const unknownExit = "exited with a non-zero status"

// tellExitCodes hands over the codes of the failed tests, which come by name and in the order of their ends.
func (c *console) tellExitCodes(codes map[string][]int) {
	last := map[*build.Test]int{}
	for i, r := range c.failed {
		last[r.Test] = i
	}
	byName := map[string][]build.TestResult{}
	for i, r := range c.failed {
		// CTest records only the last run of a repeated test.
		if last[r.Test] == i && (c.held == nil || c.held[r.Test.Number].Verdict == build.Failed) {
			byName[r.Test.Name] = append(byName[r.Test.Name], r)
		}
	}
	for name, results := range byName {
		for i, r := range results {
			if len(codes[name]) == len(results) && r.Reason == unknownExit {
				c.run.Exited(r.Test, codes[name][i])
			}
		}
	}
}

// close gives a result to the tests that CTest left running or never reached.
func (c *console) close(verdict build.Verdict, why string) {
	for _, n := range slices.Sorted(maps.Keys(c.running)) {
		c.finish(c.run.All[n-1], build.TestResult{Verdict: verdict, Reason: "still running when " + why})
	}
	for _, test := range c.run.Tests {
		if c.ended[test.Number] {
			continue
		}
		if test.Disabled {
			c.finish(test, build.TestResult{Verdict: build.Disabled})
		} else {
			c.finish(test, build.TestResult{Verdict: build.NotRun, Reason: why + " before it started"})
		}
	}
	for _, n := range slices.Sorted(maps.Keys(c.held)) {
		c.run.Ended(c.held[n])
	}
}
