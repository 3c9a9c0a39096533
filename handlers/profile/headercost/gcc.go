package headercost

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/proc"
)

// enoughSamples is how often a header is timed. The median of three is not moved by one stall.
const enoughSamples = 3

// A GCCEstimator times the headers of sources that GCC has compiled.
//
// GCC has no such report, and reads all the text before it parses any. So each source is preprocessed, and a
// "#pragma message" is put wherever the file changes. GCC parses that with -fsyntax-only, and the moments at which it
// prints the messages give each file's time. A source is parsed only while it has a header that lacks samples.
//
// Add is safe for concurrent use.
type GCCEstimator struct {
	Runner *proc.Runner
	// Env is added to the compiler's environment, and Timeout bounds each of its runs.
	Env     []string
	Timeout time.Duration
	// Budget is the time that is left for parsing. After that, new headers are judged by their sizes.
	Budget time.Duration

	mu      sync.Mutex
	units   []*gccUnit
	samples map[textKey][]time.Duration
	// claims counts the parses of each text that have begun.
	claims map[textKey]int
	// The headers that were parsed had parsedSize bytes, and took parsedTime.
	parsedSize int
	parsedTime time.Duration
}

// A textKey stands for a header's text. Macros may give one file several, which differ in size.
type textKey struct {
	path string
	size int
}

type gccUnit struct {
	unit  Unit
	sizes []int
	took  time.Duration
}

// Add reads one compilation, which took some time in the build. It reports whether GCC could preprocess it.
func (e *GCCEstimator) Add(
	ctx context.Context, entry compdb.Entry, took time.Duration, resolve func(string) string,
) bool {
	program, found := proc.LookPath(entry.Arguments[0], entry.Directory, slices.Concat(e.Runner.Env(), e.Env))
	if !found {
		return false
	}
	options, language := splitCommand(entry)
	c := proc.Command{Path: program, Dir: entry.Directory, Env: e.Env, Timeout: e.Timeout}
	language, precompiles := strings.CutSuffix(language, "-header")
	c.Args = slices.Concat(options, []string{"-w", "-E", "-x", language, entry.File})
	// A precompiled header is loaded as it was in the build, but not by the step that makes it.
	if !precompiles {
		c.Args = append(c.Args, "-fpch-preprocess")
	}
	output := &timedBuffer{}
	c.Stdout = output
	if ending, err := e.Runner.Run(ctx, c); err != nil || !ending.OK() {
		return false
	}
	p := readPreprocessed(output.text.String(), resolve(entry.File), resolve)
	size := 0
	for _, own := range p.sizes {
		size += own
	}
	for i := range p.unit {
		p.unit[i].Self = share(output.last.Sub(output.first), p.sizes[i], size)
	}
	if e.claim(&gccUnit{p.unit, p.sizes, took}) {
		began := time.Now()
		c.Args = slices.Concat(options, []string{"-w", "-fsyntax-only", "-x", preprocessedLanguage(language), "-"})
		e.record(p, p.selfTimes(e.timeMarks(ctx, c, p.marked.String())), time.Since(began))
	}
	return true
}

// claim keeps a unit, and reports whether it is to be parsed.
func (e *GCCEstimator) claim(u *gccUnit) (parse bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.units = append(e.units, u); e.claims == nil {
		e.claims, e.samples = map[textKey]int{}, map[textKey][]time.Duration{}
	}
	for i := 1; i < len(u.unit) && e.Budget > 0; i++ {
		if key := (textKey{u.unit[i].Path, u.sizes[i]}); key.size > 0 {
			parse = parse || e.claims[key] < enoughSamples
			e.claims[key]++
		}
	}
	return parse
}

// timeMarks returns when each mark was reached, or nothing if the text did not compile.
func (e *GCCEstimator) timeMarks(ctx context.Context, c proc.Command, text string) (marks []time.Duration) {
	began := time.Now()
	lines := proc.NewLineWriter(limit.BuildLine, func(line []byte) {
		if bytes.HasPrefix(line, []byte("unit:")) && bytes.Contains(line, []byte(markText)) {
			marks = append(marks, time.Since(began))
		}
	})
	c.Args = append(c.Args, "-fno-diagnostics-show-caret", "-fdiagnostics-color=never", "-fmessage-length=0")
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader(text), nil, lines
	ending, err := e.Runner.Run(ctx, c)
	if lines.Close(); err != nil || !ending.OK() {
		return nil
	}
	return marks
}

func (e *GCCEstimator) record(p *preprocessed, times []time.Duration, spent time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.Budget -= spent
	for i := 1; i < len(times); i++ {
		key := textKey{p.unit[i].Path, p.sizes[i]}
		e.samples[key] = append(e.samples[key], times[i])
		e.parsedSize, e.parsedTime = e.parsedSize+key.size, e.parsedTime+times[i]
	}
}

// Units returns all that were added, and how many headers in them could be judged only by their sizes.
// It is called once, after the last Add.
func (e *GCCEstimator) Units() (units []Unit, untimed int) {
	bySize := map[string]bool{}
	for _, samples := range e.samples {
		slices.Sort(samples)
	}
	for _, u := range e.units {
		for i := 1; i < len(u.unit); i++ {
			if samples := e.samples[textKey{u.unit[i].Path, u.sizes[i]}]; len(samples) > 0 {
				u.unit[i].Self += samples[(len(samples)-1)/2]
			} else if u.sizes[i] > 0 {
				u.unit[i].Self += share(e.parsedTime, u.sizes[i], e.parsedSize)
				bySize[u.unit[i].Path] = true
			}
		}
		u.unit.Cap(u.took)
		units = append(units, u.unit)
	}
	return units, len(bySize)
}

// splitCommand returns a command's options, without those that name or write files, and the language of its source.
func splitCommand(entry compdb.Entry) (options []string, language string) {
	language = "c++"
	if filepath.Ext(entry.File) == ".c" && !strings.Contains(filepath.Base(entry.Arguments[0]), "++") {
		language = "c"
	}
	for i := 1; i < len(entry.Arguments); i++ {
		switch word := entry.Arguments[i]; {
		case word == "-x" && i+1 < len(entry.Arguments):
			i++
			language = entry.Arguments[i]
		case slices.Contains([]string{"-o", "-MF", "-MT", "-MQ"}, word):
			i++
		case slices.Contains([]string{"-c", "-S", "-H", "-P", "-g3", "-ggdb3", "--coverage"}, word):
		case strings.HasPrefix(word, "-M") || strings.HasPrefix(word, "-Wp,-M") || strings.HasPrefix(word, "-save-temps"):
		case strings.HasPrefix(word, "-fdiagnostics-"):
		case word == entry.File || filepath.Join(entry.Directory, word) == entry.File || filepath.Clean(word) == entry.File:
		default:
			options = append(options, word)
		}
	}
	return options, language
}

func preprocessedLanguage(language string) string {
	if language == "c" {
		return "cpp-output"
	}
	return language + "-cpp-output"
}

// A timedBuffer notes when its text began and ended, which leaves out the time that the compiler takes to start.
type timedBuffer struct {
	text        strings.Builder
	first, last time.Time
}

func (b *timedBuffer) Write(data []byte) (int, error) {
	if b.last = time.Now(); b.first.IsZero() {
		b.first = b.last
	}
	if b.text.Len()+len(data) > limit.CapturedOutput {
		return 0, bytes.ErrTooLarge
	}
	return b.text.Write(data)
}
