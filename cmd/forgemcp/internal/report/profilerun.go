package report

import (
	"fmt"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", share) }

func change(verdict string, by, noise float64) string {
	if verdict == "" {
		return ""
	}
	return fmt.Sprintf("%s (%+.1f%%, noise %s)", strings.ReplaceAll(verdict, "_", " "), by, percent(noise))
}

// shortTime has three or four digits, in a unit that fits.
func shortTime(seconds float64) string {
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond} {
		if count := seconds / unit.Seconds(); count >= 1 {
			return fmt.Sprintf("%.4g %s", count, strings.TrimPrefix(unit.String(), "1"))
		}
	}
	return fmt.Sprintf("%.4g ns", seconds*1e9)
}

// RunProfile prints the rankings of profile__run.
func (p *Printer) RunProfile(out api.ProfileRunOutput) {
	if out.Message != "" {
		p.Line(wire.Location{}, wire.SeverityError, out.Message)
		p.Detail(out.Output)
	}
	if c := out.Comparison; c != nil {
		p.heading(1, "Against %s: %s", c.Commit, change(c.Verdict, c.ChangePercent, c.NoisePercent))
		p.row(shortTime(c.Seconds), "was "+shortTime(c.SecondsBefore), c.Benchmark, Count(c.Runs, "run")+" of each")
		for _, f := range c.Functions {
			p.row(shortTime(f.Seconds), "was "+shortTime(f.SecondsBefore), f.Function)
		}
	}
	p.heading(len(out.Benchmarks), "Benchmarks")
	for _, b := range out.Benchmarks {
		if b.Error != "" {
			p.row("failed", b.Name, b.Error)
		} else {
			p.row(shortTime(b.Nanoseconds/1e9), b.Name, change(b.Verdict, b.ChangePercent, b.NoisePercent))
		}
	}
	counted := Count(out.Instructions, "instruction")
	if out.Samples != nil {
		counted = Count(*out.Samples, "sample")
	}
	p.heading(len(out.Functions), "Hottest functions, self and total, of %s by %s", counted, out.Profiler)
	for _, f := range out.Functions {
		p.row(percent(f.SelfPercent), fmt.Sprintf("%6s  %s", percent(f.TotalPercent), f.Function), p.placeIfAny(f.Location))
	}
	p.heading(len(out.Lines), "Hottest lines")
	for _, line := range out.Lines {
		p.row(percent(line.Percent), p.placeIfAny(line.Location), line.Text)
		if line.Library != "" {
			p.row("", fmt.Sprintf("  %s in libraries, most in %s", percent(line.LibraryPercent), line.Library))
		}
	}
	if out.Flags != "" {
		p.Note(wire.Location{}, "built with "+out.Flags+" added")
	}
}

func (p *Printer) placeIfAny(at wire.Location) string {
	if at.Path == "" {
		return ""
	}
	return p.place(at)
}
