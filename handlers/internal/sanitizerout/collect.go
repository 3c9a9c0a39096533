package sanitizerout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Options say where the files that reports name are to be found.
type Options struct {
	FS *workfs.FS
	// Dirs are absolute. A relative name may start at any of them, or at the workspace.
	Dirs []string
	// Foreign means that the program may have been built elsewhere, so that an
	// absolute name outside the workspace is matched by its end.
	Foreign bool
}

// A Collector turns reports into findings. It is not safe for concurrent use.
type Collector struct {
	opts    Options
	locator *place.Locator
	sources map[string]source

	findings []api.SanitizerFinding
	index    map[string]int // by identity
	omitted  int
	failure  string

	guessed, unsymbolized bool
}

// NewCollector returns a collector that has no findings.
func NewCollector(opts Options) *Collector {
	return &Collector{opts: opts, locator: place.NewLocator(opts.FS), sources: map[string]source{}, index: map[string]int{}}
}

// Parser returns a parser for the output of one test, whose name may be empty.
// seen, if not nil, gets each of that output's findings, merged or not.
func (c *Collector) Parser(test string, seen func(api.SanitizerFinding)) *Parser {
	return &Parser{
		Report: func(r Report) {
			if finding := c.add(r, test); seen != nil {
				seen(finding)
			}
		},
		Failed: func(line string) { c.failure = cmp.Or(c.failure, c.printable(line, limit.TestMessage)) },
	}
}

// Findings returns the findings in the order of their first reports, and the
// number of reports that were past limit.SanitizerFindings.
func (c *Collector) Findings() (findings []api.SanitizerFinding, omitted int) {
	return c.findings, c.omitted
}

// Failure returns the first line in which a sanitizer said that it cannot work, or "".
func (c *Collector) Failure() string { return c.failure }

// Warnings say why the findings may not be the whole truth.
func (c *Collector) Warnings() (warnings []string) {
	if c.failure != "" {
		warnings = append(warnings, "a sanitizer could not do its work: "+c.failure)
	}
	if c.guessed {
		warnings = append(warnings, "some paths were matched to the workspace by their ends; lines hold only if the sources are the same")
	}
	if c.unsymbolized {
		warnings = append(warnings, "some stacks name no source line; build with -g, and for Clang install llvm-symbolizer")
	}
	return warnings
}

func (c *Collector) add(r Report, test string) api.SanitizerFinding {
	finding := api.SanitizerFinding{
		Kind: string(r.Kind), Category: cmp.Or(c.printable(r.Category, limit.SanitizerFunction), "unknown"), Incomplete: r.Incomplete,
		Message: c.printable(cmp.Or(strings.Join(r.Facts, "; "), r.Category), limit.TestMessage),
	}
	for _, at := range r.Definitions {
		r.Stacks = append(r.Stacks, Stack{Label: labelDefined, Frames: []Frame{at}})
	}
	r.Stacks = withoutRepeats(r.Stacks)
	place := c.place(r)
	finding.Location = c.locate(place)
	identity := c.identity(r, place)
	i, known := c.index[identity]
	if !known {
		if i = len(c.findings); i == limit.SanitizerFindings {
			c.omitted++
			return finding
		}
		c.index[identity], c.findings = i, append(c.findings, finding)
	}
	kept := &c.findings[i]
	if known {
		kept.Count = max(kept.Count, 1) + 1
		if kept.Incomplete && !r.Incomplete {
			kept.Message, kept.Incomplete = finding.Message, false
		}
	}
	if len(kept.Stacks) == 0 {
		for _, s := range r.Stacks {
			kept.Stacks = append(kept.Stacks, api.SanitizerStack{Label: s.Label, Frames: c.fold(s.Frames)})
		}
		shorten(kept)
		c.unsymbolized = c.unsymbolized || len(r.Stacks) > 0 && place.Line == 0
	}
	if test != "" && len(kept.Tests) < limit.SanitizerTests && !slices.Contains(kept.Tests, test) {
		kept.Tests = append(kept.Tests, test)
	}
	return finding
}

// withoutRepeats drops each stack that is the same as the one before it, and those past the limit.
func withoutRepeats(stacks []Stack) []Stack {
	stacks = slices.CompactFunc(stacks, func(a, b Stack) bool {
		return a.Label == b.Label && a.Label != "locked" && slices.Equal(a.Frames, b.Frames)
	})
	return stacks[:min(len(stacks), limit.SanitizerStacks)]
}

// place returns the first frame that is the project's, else the nearest thing.
func (c *Collector) place(r Report) Frame {
	frames := []Frame{r.At}
	for _, s := range r.Stacks {
		frames = append(frames, s.Frames...)
	}
	if own := c.foremost(frames); len(own) > 0 {
		return own[0]
	}
	return r.At
}

// foremost returns the project's frames or, if there are none, the strangers'.
func (c *Collector) foremost(frames []Frame) []Frame {
	best := max(stranger, c.bestOwner(frames))
	return slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return c.owner(f) != best })
}

func (c *Collector) owner(f Frame) owner {
	if f.Line == 0 {
		return library
	}
	return c.source(f.File).owner
}

func (c *Collector) bestOwner(frames []Frame) (best owner) {
	for _, f := range frames {
		best = max(best, c.owner(f))
	}
	return best
}

// identity is the same for reports of one fault, whoever called the faulty code.
func (c *Collector) identity(r Report, place Frame) string {
	if r.isOneLine() || len(r.Stacks) == 0 {
		return fmt.Sprint(r.Kind, r.Category, c.locate(place), place.Module)
	}
	depth := 1
	if r.Kind == Leak {
		depth = 2 // the first is often a wrapper of the allocator
	}
	var places []string
	for _, s := range r.Stacks {
		if strings.HasSuffix(s.Label, labelCreated) && len(places) > 0 {
			continue
		}
		frames := c.foremost(s.Frames)
		if frames = frames[:min(depth, len(frames))]; len(frames) == 0 {
			frames = s.Frames
		}
		for _, f := range frames {
			if f.Line == 0 {
				places = append(places, f.Function+f.Module)
			} else {
				places = append(places, fmt.Sprint(c.locate(f).Path, ":", f.Line))
			}
		}
	}
	slices.Sort(places) // either side of a race may come first
	return fmt.Sprint(r.Kind, r.Category, places)
}

func (c *Collector) printable(text string, size int) string {
	return bound.Text(c.opts.FS.Scrub(text), size)
}
