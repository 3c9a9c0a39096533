package buildtime

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/stepgraph"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/handlers/profile/headercost"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/progress"
)

// A unitReader learns what each source's headers cost. It has a goroutine for each processor, which share it under mu.
type unitReader struct {
	// commands are keyed by their outputs, and also by their sources.
	commands map[string]compdb.Entry
	// gcc is nil unless that is the compiler.
	gcc *headercost.GCCEstimator

	mu        sync.Mutex
	real      func(string) string
	units     []headercost.Unit
	templates map[string]*templateCost
	// unread are the sources of which nothing could be learnt.
	unread []string
}

type templateCost struct {
	time  time.Duration
	count int
}

// reportHeaders ranks the headers and templates of the compilations, which come the slowest first.
func (m *measurement) reportHeaders(ctx context.Context, compilations []*stepgraph.Step) error {
	r := m.newUnitReader(totalTime(compilations))
	workers := pool.New().WithMaxGoroutines(m.out.Jobs)
	for i, s := range compilations {
		for _, source := range s.Sources {
			if cxxfile.IsCode(source) && ctx.Err() == nil {
				workers.Go(func() { r.read(ctx, s, source) })
			}
		}
		progress.Report(ctx, "timing headers", i, len(compilations))
	}
	if workers.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	if r.gcc != nil {
		estimated, untimed := r.gcc.Units()
		if r.units = append(r.units, estimated...); len(estimated) > 0 {
			m.out.Estimate = "GCC does not time headers, so their seconds come from parsing a sample of the sources again"
		}
		if untimed > 0 {
			m.out.Estimate += fmt.Sprintf("; %d of them were judged only by their size", untimed)
		}
	}
	if len(r.units) == 0 && len(r.unread) > 0 {
		m.lease.Warn("headers are not timed: that takes Clang, or GCC and a compilation database")
	} else if len(r.unread) > 0 {
		for i, source := range r.unread {
			r.unread[i] = m.display(source)
		}
		slices.Sort(r.unread)
		m.lease.Warn("the headers' times leave out " + bound.Few(slices.Compact(r.unread)))
	}
	// What is below this is noise, and not worth an edit.
	least := max(totalTime(compilations)/500, time.Millisecond)
	m.rankHeaders(r, least)
	m.rankTemplates(r, least)
	return nil
}

func (m *measurement) newUnitReader(compileTime time.Duration) *unitReader {
	r := &unitReader{
		commands: map[string]compdb.Entry{}, real: treefile.RealPaths(), templates: map[string]*templateCost{},
	}
	if database, _ := m.lease.Tree.Database(); database.Dir != "" && !database.Foreign {
		entries, _ := compdb.Entries(database.Dir) // Sources without a command are reported.
		for _, e := range entries {
			r.commands[e.Output], r.commands[e.File] = e, e
		}
	}
	if m.lease.Tree.(build.Varier).Compiler().Family == "GNU" {
		r.gcc = &headercost.GCCEstimator{
			Runner: m.lease.Runner, Env: append(slices.Clone(m.lease.Tree.Info().Env), "CCACHE_DISABLE=1"),
			Timeout: m.lease.BuildTimeout, Budget: max(limit.HeaderTimingTime, compileTime/2),
		}
	}
	return r
}

func (r *unitReader) read(ctx context.Context, s *stepgraph.Step, source string) {
	command, known := r.commands[s.Outputs[0]]
	if !known || command.File != source {
		command, known = r.commands[source]
	}
	resolve := func(name string) string {
		// ".." may follow a link, so the path is not cleaned first.
		if !filepath.IsAbs(name) {
			name = cmp.Or(command.Directory, filepath.Dir(source)) + string(filepath.Separator) + name
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.real(name)
	}
	for _, file := range clangTraces(s.Outputs[0], source) {
		data, err := hostfs.Read(file, limit.TimeTraceSize)
		if err != nil {
			continue
		}
		if unit, instantiations, err := headercost.ReadClangTrace(data, resolve(source), resolve); err == nil {
			r.add(unit, instantiations)
			return
		}
	}
	if r.gcc == nil || !known || !r.gcc.Add(ctx, command, s.Took(), resolve) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unread = append(r.unread, source)
	}
}

// clangTraces returns where Clang writes a source's trace: when it only compiles, and when it also links.
func clangTraces(output, source string) []string {
	stem := func(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }
	return []string{stem(output) + ".json", output + "-" + stem(filepath.Base(source)) + ".json"}
}

func (r *unitReader) add(unit headercost.Unit, instantiations []headercost.Instantiation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.units = append(r.units, unit)
	for _, one := range instantiations {
		t := r.templates[one.Template]
		if t == nil {
			t = &templateCost{}
			r.templates[one.Template] = t
		}
		t.time, t.count = t.time+one.Time, t.count+1
	}
}

func (m *measurement) rankHeaders(r *unitReader, least time.Duration) {
	own := map[string]bool{}
	isOwn := func(file string) bool {
		if _, known := own[file]; !known {
			_, own[file] = m.lease.FS.Name(m.original(file))
		}
		return own[file]
	}
	ranked := headercost.Rank(r.units, isOwn)
	ranked = slices.DeleteFunc(ranked, func(h *headercost.Header) bool { return h.Time < least })
	ranked = ranked[:min(len(ranked), limit.ProfiledHeaders)]
	var paths []string
	for _, h := range ranked {
		paths = append(paths, h.Path)
	}
	readers := m.graph.Readers(paths, r.real)
	for _, h := range ranked {
		cost := api.HeaderCost{Path: m.display(h.Path), Seconds: seconds(h.Time), External: !isOwn(h.Path)}
		rebuilt := stepgraph.Downstream(readers[h.Path])
		for _, s := range rebuilt {
			cost.Sources += len(s.Sources)
		}
		// A build's records may leave out the system's headers.
		if cost.Sources = max(cost.Sources, h.Units); !cost.External {
			cost.RebuildSeconds = seconds(totalTime(rebuilt))
		}
		cost.Via = m.includeLines(slices.Concat(h.Chain, []string{h.Path}))
		m.out.Headers = append(m.out.Headers, cost)
	}
}

// includeLines returns the place in each file of a chain that includes the next one.
func (m *measurement) includeLines(chain []string) (places []string) {
	for i, includer := range chain[:len(chain)-1] {
		text, _ := treefile.Read(includer) // Without it, the line is left out.
		place := m.display(includer)
		if line := headercost.IncludeLine(string(text), chain[i+1]); line > 0 {
			place += fmt.Sprint(":", line)
		}
		places = append(places, place)
	}
	return places
}

func (m *measurement) rankTemplates(r *unitReader, least time.Duration) {
	var ranked []api.TemplateCost
	for name, t := range r.templates {
		if t.time >= least {
			name = bound.Start(m.lease.FS.Scrub(name), limit.LocationText)
			ranked = append(ranked, api.TemplateCost{Name: name, Seconds: seconds(t.time), Instantiations: t.count})
		}
	}
	slices.SortFunc(ranked, func(a, b api.TemplateCost) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name))
	})
	m.out.Templates = ranked[:min(len(ranked), limit.ProfiledHeaders)]
}
