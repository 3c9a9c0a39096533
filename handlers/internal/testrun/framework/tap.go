package framework

import (
	"cmp"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/printed"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// tap is the Test Anything Protocol, whose programs may exit with 0 whatever their tests did.
// Only its verdict is read. The lines around a failure have no fixed form, and the excerpt shows them.
type tap struct{}

var (
	tapPlan      = lazy.Regexp(`^1\.\.(\d+)\s*(?:#|$)`)
	tapResult    = lazy.Regexp(`ok (\d+)\b`)
	tapFailure   = lazy.Regexp(`^not ok(?:( \d+)\b| |$)`)
	tapDirective = lazy.Regexp(`(?i)(?:^|[^\\])#\s*(?:TODO|SKIP)`)
)

func (tap) newReader(p *Parser) func(string) bool {
	// A line without a number is taken for a test only if there is a plan, which may come last.
	first, sure := "", false
	var plan tapProgress
	return func(line string) bool {
		if !p.running {
			p.crashes.Unmet = plan.read(line)
		}
		switch {
		case p.running:
			return false
		case strings.HasPrefix(line, "1.."):
			sure = sure || tapPlan.Get().MatchString(line)
		case strings.HasPrefix(line, "not ok") && !tapDirective.Get().MatchString(line):
			if m := tapFailure.Get().FindStringSubmatch(line); m != nil {
				first, sure = cmp.Or(first, clip(line)), sure || m[1] != ""
			}
		}
		if sure {
			p.crashes.NotOK = first
		}
		return false
	}
}

// A tapProgress follows the results after the latest plan.
type tapProgress struct {
	// planned is zero unless a plan is still waiting for results. last is the number of the latest result.
	planned, last int
	unmet         string
}

// read returns what would be missing if the output ended after a line.
func (t *tapProgress) read(line string) string {
	switch {
	case strings.HasPrefix(line, "1.."):
		if m := tapPlan.Get().FindStringSubmatch(line); m != nil {
			planned := printed.Number(m[1])
			if t.planned == 0 && t.last == planned {
				planned = 0 // It follows its results.
			}
			*t = tapProgress{planned: planned}
		}
	case t.planned > 0 && strings.HasPrefix(line, "Bail out!"):
		t.unmet = "printed: " + clip(line)
	case t.planned > 0 && strings.Contains(line, "ok ") || strings.HasPrefix(line, "ok ") ||
		strings.HasPrefix(line, "not ok "):
		// A result may follow output that lacks its line's end.
		m := tapResult.Get().FindStringSubmatch(line)
		if m == nil {
			if strings.HasPrefix(line, "ok ") {
				*t = tapProgress{} // Results without numbers cannot be told from other lines well enough to count.
			}
			break
		}
		if t.last, t.unmet = printed.Number(m[1]), ""; t.last >= t.planned {
			t.planned = 0
		} else {
			t.unmet = "stopped after TAP result " + m[1] + " of " + strconv.Itoa(t.planned)
		}
	}
	return t.unmet
}
