package remedy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/binsize"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// explainOverflows names the largest symbols of each memory region that has overflowed. A linker leaves no program
// after that error, and the objects hold much that it would discard, so the link is repeated in a scratch folder.
func explainOverflows(ctx context.Context, project Project, report *buildout.Report) {
	overflows := matching(report.Missing, func(m buildout.Missing) bool {
		return m.Kind == buildout.MissingRoom && m.Command != ""
	})
	if len(overflows) == 0 || project.Runner == nil {
		return
	}
	scratch, err := os.MkdirTemp("", "forgemcp-link-")
	if err != nil {
		return
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(ctx, limit.OverflowLink)
	defer cancel()
	s := &search{Project: project, ctx: ctx, locator: place.NewLocator(project.FS)}
	var linked *forcedLink
	for i, m := range overflows {
		if i == 0 || m.Command != overflows[i-1].Command {
			linked = s.forceLink(m.Command, cmp.Or(m.Dir, s.Dir), filepath.Join(scratch, strconv.Itoa(i)))
		}
		// lld and gold give an error for each section of a region.
		isSame := func(other buildout.Missing) bool { return other.Name == m.Name && other.Command == m.Command }
		if linked == nil || slices.IndexFunc(overflows, isSame) < i {
			continue
		}
		for _, other := range matching(overflows[i+1:], isSame) {
			m.Sections = slices.Concat(m.Sections, other.Sections)
		}
		if h := s.overflowHint(m, linked); h.text != "" {
			s.give(h, &report.Diagnostics[m.Index])
		}
	}
}

func (s *search) overflowHint(m buildout.Missing, linked *forcedLink) hint {
	const most, longestName = 6, 60
	// A parallel Make may have put another link's failure next to this error.
	if !strings.Contains(linked.output, m.Name) || m.Excess > 0 &&
		!strings.Contains(linked.output, strconv.Itoa(m.Excess)) {
		return hint{}
	}
	sections, where := linked.sectionsIn(m)
	symbols := matching(linked.Symbols(""), func(symbol *binsize.Symbol) bool {
		return slices.Contains(sections, symbol.Section)
	})
	symbols = symbols[:min(len(symbols), most)]
	Locate(s.ctx, s.Project, linked.Binary, symbols, "")
	// String literals, the heap and the stack have no symbols.
	for _, section := range sections {
		if section.Unnamed > 0 {
			symbols = append(symbols, &binsize.Symbol{Name: "unnamed in " + section.Name, Bytes: section.Unnamed})
		}
	}
	if len(symbols) == 0 {
		return hint{}
	}
	slices.SortStableFunc(symbols, func(a, b *binsize.Symbol) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var h hint
	var items []string
	for i, symbol := range symbols[:min(len(symbols), most)] {
		item := fmt.Sprint(bound.Text(symbol.Name, longestName), " ", symbol.Bytes)
		if symbol.Instances > 1 {
			item += fmt.Sprintf(" in %d instances", symbol.Instances)
		}
		if at := s.locator.At(symbol.Path, symbol.Line, 0); at.Path != "" && !at.External {
			item += " (" + strings.TrimSuffix(fmt.Sprint(at.Path, ":", at.Line), ":0") + ")"
			if i == 0 {
				h.path, h.line = symbol.Path, symbol.Line
			}
		}
		items = append(items, item)
	}
	h.text = "the largest in " + where + ", in bytes: " + strings.Join(items, ", ")
	return h
}

// sectionsIn returns the sections that take room in a region, and says what they are.
func (l *forcedLink) sectionsIn(m buildout.Missing) (sections []*binsize.Section, where string) {
	region, known := l.regions[m.Name]
	holds := func(address uint64) bool {
		// What overflowed may lie over the next region, whose own sections start at its origin.
		for _, other := range l.regions {
			if address == other.origin && address >= region.origin+region.length {
				return false
			}
		}
		return address >= region.origin && address-region.origin < region.length+uint64(m.Excess)
	}
	sections = matching(l.Sections, func(section *binsize.Section) bool {
		return slices.Contains(m.Sections, section.Name) ||
			known && (holds(section.Address) || section.Stored && holds(section.LoadAddress))
	})
	if !known {
		return sections, strings.Join(m.Sections, " and ")
	}
	return sections, fmt.Sprintf("%s, which holds %d", m.Name, region.length)
}
