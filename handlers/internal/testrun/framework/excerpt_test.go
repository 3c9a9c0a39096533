package framework

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/printed"
)

func TestUnknownRunner(t *testing.T) {
	passes := strings.Repeat("[pass] Error on a failed load [true][true]\n", 60)
	for line, want := range map[string]string{
		"[fail] check 10: want 10 got -1":                 `exit :0 "ended" 10/-1`,
		"not ok 7 - sums":                                 `exit :0 "ended" /`,
		"t.c:6: add(1, 2) is 4, expected 3":               `assertion t.c:6 "add(1, 2) is 4, expected 3" 3/4`,
		`FAILED in /a/t.cpp(9): expected "a b" but got 1`: `assertion /a/t.cpp:9 "FAILED in /a/t.cpp(9): expected \"a b\" but got 1" "a b"/1`,
		"t.c:6: 4 against 3":                              `exit t.c:6 "ended" /`,
		"FAIL sums\n  at t.c:6":                           `exit t.c:6 "ended" /`,
		"t.c:6:3: runtime error: division by zero":        `exit :0 "ended" /`,
	} {
		output := "[INFO] log.c:1: nothing failed yet\n" + passes + line + "\n" + passes + "Pass 120, Fail 0\n"
		f := Parse([]byte(output)).Explain(Exit, "ended")[0]
		assert.Equal(t, fmt.Sprintf("%s %s:%d %q %s/%s", f.Kind, f.File, f.Line, f.Message, f.Expected, f.Actual), want)
		assert.Assert(t, strings.Contains(f.Output, line+"\n") && !strings.Contains(f.Output, "INFO"), f.Output)
	}
}

func TestExcerptMarksEachCut(t *testing.T) {
	var output strings.Builder
	for i := range 100 {
		fmt.Fprintf(&output, "[%s] check %d\n", map[bool]string{true: "fail", false: "pass"}[i == 10], i)
	}
	assert.Equal(t, Parse([]byte(output.String())).Tail,
		"[… 9 lines …]\n[pass] check 9\n[fail] check 10\n[pass] check 11\n[pass] check 12\n"+
			"[… 85 lines …]\n[pass] check 98\n[pass] check 99")
}

// Each line is either shown or counted, and the first that says "failed" is shown.
func TestExcerptAccountsForEveryLine(t *testing.T) {
	cut := regexp.MustCompile(`^\[… (\d+) lines? …\]$`)
	line := rapid.StringMatching(`(failed|error|a\.c:1|x) [xyé]{1,300}`)
	rapid.Check(t, func(t *rapid.T) {
		var p Parser
		first := ""
		lines := rapid.SliceOfN(line, 1, 150).Draw(t, "lines")
		for i, text := range lines {
			if first == "" && strings.HasPrefix(text, "failed") {
				first = fmt.Sprint(i, ": failed")
			}
			p.Line(fmt.Append(nil, i, ": ", text))
		}
		r, next := p.Report(), 0
		for _, shown := range strings.Split(r.Tail, "\n") {
			if m := cut.FindStringSubmatch(shown); m != nil {
				next += printed.Number(m[1])
			} else {
				assert.Assert(t, strings.HasPrefix(shown, fmt.Sprint(next, ": ")), r.Tail)
				next++
			}
		}
		assert.Equal(t, next, len(lines))
		assert.Assert(t, strings.Contains(r.Tail, first), r.Tail)
		checkBounds(t, r)
	})
}
