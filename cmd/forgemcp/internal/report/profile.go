package report

import (
	"fmt"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
)

// heading prints the title of a ranking, unless that has no rows.
func (p *Printer) heading(rows int, format string, args ...any) {
	if rows > 0 {
		fmt.Fprintln(p.Out, p.paint(bold, Harmless(fmt.Sprintf(format, args...))))
	}
}

// row prints an entry of a ranking: its figure, what it is, and the details that are not empty.
func (p *Printer) row(figure, name string, details ...string) {
	line := fmt.Sprintf("%10s  %s", figure, name)
	separator := "  "
	for _, detail := range details {
		if detail != "" {
			line, separator = line+separator+detail, ", "
		}
	}
	p.Text(line)
}

func duration(seconds float64) string { return fmt.Sprintf("%.2f s", seconds) }

// Saved prints the path of a file that a tool has written, if there is one.
func (p *Printer) Saved(what, path string) {
	if path != "" {
		p.Text(what + ": " + p.Path(path))
	}
}

// BuildProfile prints the rankings of profile__build.
func (p *Printer) BuildProfile(out api.ProfileBuildOutput) {
	p.heading(out.Jobs, "A clean build takes %s, with %s of steps and %s",
		duration(out.Seconds), duration(out.StepSeconds), Count(out.Jobs, "job"))
	p.heading(len(out.Sources), "Slowest sources")
	for _, s := range out.Sources {
		p.row(duration(s.Seconds), p.Path(s.Path), Count(s.Compilations, "compilation"))
	}
	p.heading(len(out.CriticalPath), "Critical path, %s", duration(out.CriticalSeconds))
	for _, s := range out.CriticalPath {
		p.row(duration(s.Seconds), p.Path(s.Path))
	}
	p.heading(len(out.Headers), "Costliest headers")
	for _, h := range out.Headers {
		var rebuilds string
		if !h.External {
			rebuilds = "an edit rebuilds " + duration(h.RebuildSeconds)
		}
		p.row(duration(h.Seconds), p.place(wire.Location{Path: h.Path, External: h.External}),
			"in "+Count(h.Sources, "source"), rebuilds)
		var chain []string
		for _, place := range h.Via {
			chain = append(chain, p.Path(place))
		}
		p.row("", "  via "+strings.Join(chain, " > "))
	}
	if out.Estimate != "" {
		p.Note(wire.Location{}, out.Estimate)
	}
	p.heading(len(out.Templates), "Costliest templates")
	for _, t := range out.Templates {
		p.row(duration(t.Seconds), t.Name, Count(t.Instantiations, "instantiation"))
	}
	p.heading(1, "The next build %s", out.NextBuild)
	for _, c := range out.Causes {
		files := p.Path(c.Path)
		if c.Others > 0 {
			files += fmt.Sprintf(" and %d more", c.Others)
		}
		p.row(Count(c.Steps, "step"), files+": "+c.Reason)
	}
}
