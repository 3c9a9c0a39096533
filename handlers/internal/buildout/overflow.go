package buildout

import (
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	// GNU ld first names each section that does not fit, and then each region. lld says both in one line.
	unfitSection = lazy.Regexp(
		"section [`']([^']+)' will not fit in region [`']([^']+)'(?:: overflowed by (\\d+) byte)?")
	fullRegion   = lazy.Regexp("^region [`']([^']+)' overflowed by (\\d+) byte")
	goldOverflow = lazy.Regexp(`^section (\S+) overflows end of region (\S+)$`)
)

// readOverflow reads what a linker says of a memory region that is too small.
func (p *Parser) readOverflow(text string) bool {
	if !strings.Contains(text, "region ") {
		return false
	}
	m, excess := &Missing{Kind: MissingRoom}, ""
	if match := unfitSection.Get().FindStringSubmatch(text); match != nil && match[3] == "" {
		if p.linker.unfit == nil {
			p.linker.unfit = map[string][]string{}
		}
		if sections := p.linker.unfit[match[2]]; len(p.linker.unfit) < maxRemarks && len(sections) < maxRemarks {
			p.linker.unfit[match[2]] = append(sections, match[1])
		}
		return false // It is the link's output, unless the region follows.
	} else if match != nil {
		m.Sections, m.Name, excess = match[1:2], match[2], match[3]
	} else if match := fullRegion.Get().FindStringSubmatch(text); match != nil {
		m.Sections, m.Name, excess = p.linker.unfit[match[1]], match[1], match[2]
		delete(p.linker.unfit, m.Name)
	} else if match := goldOverflow.Get().FindStringSubmatch(text); match != nil {
		m.Sections, m.Name = match[1:2], match[2]
	} else {
		return false
	}
	m.Excess, _ = strconv.Atoi(excess) // gold does not say.
	text = strings.ReplaceAll(text, "`", "'")
	p.begin(&entry{severity: wire.SeverityError, kind: kindLink, remark: remark{text: text}, overflow: m})
	return true
}
