package report

import (
	"fmt"
	"strconv"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/wire"
)

func signed(bytes int) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%+d", bytes)
}

// SizeProfile prints the rankings of profile__size.
func (p *Printer) SizeProfile(out api.ProfileSizeOutput) {
	p.heading(1, "%s has %d bytes: text %d, data %d, bss %d, debug information %d",
		p.Path(out.Path), out.FileBytes, out.TextBytes, out.DataBytes, out.BssBytes, out.DebugBytes)
	p.heading(len(out.Sections), "Sections")
	for _, s := range out.Sections {
		var unnamed string
		if s.UnnamedBytes > 0 {
			unnamed = fmt.Sprint(s.UnnamedBytes, " in no symbol")
		}
		p.row(strconv.Itoa(s.Bytes), s.Name, signed(s.Change), unnamed)
	}
	symbol := func(figure string, s api.SizedSymbol, more string) {
		p.row(figure, s.Name, more, s.Section, Count(s.Instances, "instance"),
			p.placeIfAny(wire.Location{Path: s.Path, Line: s.Line}))
	}
	p.heading(len(out.Symbols), "Largest symbols")
	for _, s := range out.Symbols {
		symbol(strconv.Itoa(s.Bytes), s, signed(s.Change))
	}
	if out.Change != nil {
		p.heading(1, "Since %s: %+d bytes loaded", out.Since, *out.Change)
	}
	for _, s := range out.Changes {
		symbol(signed(s.Change), s, fmt.Sprint("now ", s.Bytes))
	}
}

// Inspected prints the text of profile__inspect.
func (p *Printer) Inspected(out api.ProfileInspectOutput) {
	p.Text(out.Text)
	how := "compiled by " + out.Compiler
	if out.Source != "" {
		how += ", as part of " + p.Path(out.Source)
	}
	p.Note(wire.Location{}, how)
}
