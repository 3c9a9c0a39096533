package framework

import (
	"cmp"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// tap is the Test Anything Protocol, whose programs may exit with 0 whatever their tests did.
// Only its verdict is read. The lines around a failure have no fixed form, and the excerpt shows them.
type tap struct{}

var (
	tapPlan      = lazy.Regexp(`^1\.\.\d+\s*(?:#|$)`)
	tapFailure   = lazy.Regexp(`^not ok(?:( \d+)\b| |$)`)
	tapDirective = lazy.Regexp(`(?i)(?:^|[^\\])#\s*(?:TODO|SKIP)`)
)

func (tap) newReader(p *Parser) func(string) bool {
	// A line without a number is taken for a test only if there is a plan, which may come last.
	first, sure := "", false
	return func(line string) bool {
		switch {
		case p.running:
			return false
		case strings.HasPrefix(line, "1.."):
			sure = sure || tapPlan().MatchString(line)
		case strings.HasPrefix(line, "not ok") && !tapDirective().MatchString(line):
			if m := tapFailure().FindStringSubmatch(line); m != nil {
				first, sure = cmp.Or(first, clip(line)), sure || m[1] != ""
			}
		}
		if sure {
			p.crashes.NotOK = first
		}
		return false
	}
}
