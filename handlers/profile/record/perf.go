package record

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/stream"
)

// SamplePeriod is the processor time that one of perf's samples stands for.
const SamplePeriod = time.Second / 999

// recordOptions have perf write its samples to standard output, and the program's output to standard error.
// The clock works in virtual machines too. A copy of the stack is the only way through libraries without
// frame pointers. The rest saves a second's wait, and a cache in the user's home.
func recordOptions() []string {
	return []string{
		"record", "--quiet", "--event=cpu-clock", "--freq=999", "--call-graph=dwarf,16384", "--user-callchains",
		"--no-bpf-event", "--no-buildid", "--no-buildid-cache", "--output=-", "--",
	}
}

// perfEnv keeps the user's settings for perf from changing what it prints, and perf from the network.
func perfEnv() []string { return []string{"PERF_CONFIG=" + os.DevNull, "DEBUGINFOD_URLS="} }

// Perf samples a program and all that it starts. Both of its streams go to c.Stderr.
// The samples are unwound as they come, so none is stored, and a time-out loses only the last few.
func Perf(ctx context.Context, runner *proc.Runner, perf string, c proc.Command) (*Recording, error) {
	r, samples, complaints := &Recording{}, newBacklog(), stream.NewEnds(limit.ProfileOutput)
	var unwinder conc.WaitGroup
	var unwound proc.Result
	var unwindErr error
	unwinder.Go(func() {
		parser := scriptParser{recording: r}
		lines := proc.NewLineWriter(limit.BuildLine, parser.line)
		unwound, unwindErr = runner.Run(ctx, proc.Command{
			Path: perf, Args: []string{
				"script", "--input=-", "--fields=ip,sym,dso", "--no-inline", "--no-demangle", "--show-lost-events",
				"--max-stack=256",
			},
			Dir: c.Dir, Env: perfEnv(), Stdin: samples, Stdout: lines, Stderr: complaints,
		})
		lines.Close()
		parser.endSample()
		for range samples.chunks { // A failure must not hold the program up.
		}
	})
	recorder := under(perf, recordOptions(), c)
	recorder.Stdout, recorder.Env = &execMarker{out: samples}, slices.Concat(recorder.Env, perfEnv())
	ending, err := runner.Run(ctx, recorder)
	close(samples.chunks)
	unwinder.Wait()
	if err := cmp.Or(err, unwindErr); err != nil {
		return nil, err
	}
	// After any other ending, the stream may be empty or cut short.
	if r.Ending = ending; ending.OK() && !unwound.OK() {
		text, _ := complaints.Text(limit.ProfileOutput)
		return nil, fault.New(errcode.ToolFailed, "perf could not read its samples: %s", text).
			WithHint(`pass profiler "callgrind"`)
	}
	return r, nil
}

// PerfRefusal has perf sample itself, and returns why it cannot, or "". It tells perf's failure from a program's.
func PerfRefusal(ctx context.Context, runner *proc.Runner, perf string) (string, error) {
	c := under(perf, recordOptions(), proc.Command{Path: perf, Args: []string{"--version"}})
	c.Args = append(c.Args[:1], c.Args[2:]...) // Without --quiet, it gives its reason.
	c.Dir, c.Env, c.Stdout, c.Timeout = os.TempDir(), perfEnv(), io.Discard, limit.ExplainTimeout
	_, complaint, ending, err := runner.Output(ctx, c)
	if err != nil || ending.OK() {
		return "", err
	}
	reason, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(complaint), "Error:")), "\n")
	return cmp.Or(reason, "it gave no reason"), nil
}

// A backlog is a pipe with room, so that perf loses no samples while the unwinder reads a large library.
// One goroutine writes, and then closes chunks. Another reads.
type backlog struct {
	chunks chan []byte
	unread []byte
}

const chunkSize = 64 << 10

func newBacklog() *backlog {
	return &backlog{chunks: make(chan []byte, limit.ProfileBacklog/chunkSize)}
}

func (b *backlog) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; rest = rest[min(len(rest), chunkSize):] {
		b.chunks <- bytes.Clone(rest[:min(len(rest), chunkSize)])
	}
	return len(p), nil
}

func (b *backlog) Read(p []byte) (int, error) {
	if len(b.unread) == 0 {
		if b.unread = <-b.chunks; b.unread == nil {
			return 0, io.EOF
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// A scriptParser reads the output of perf script: for each sample, lines such as
// "\t 1271 main (/work/app)", and then an empty one.
type scriptParser struct {
	recording *Recording
	calls     []int
}

func (p *scriptParser) line(line []byte) {
	text := strings.TrimSpace(string(line))
	if count, isLost := strings.CutPrefix(text, "PERF_RECORD_LOST lost "); isLost {
		lost, _ := strconv.Atoi(count)
		p.recording.Lost += lost
		return
	}
	number, rest, _ := strings.Cut(text, " ")
	symbol, module, found := strings.Cut(rest, " (")
	value, err := strconv.ParseUint(number, 16, 64)
	if !found || err != nil {
		p.endSample()
		return
	}
	if value == math.MaxUint64 && len(p.calls) > 0 {
		return // The unwinder has run past its copy of the stack.
	}
	if symbol == "[unknown]" {
		symbol = ""
	}
	address := Address{Module: strings.TrimSuffix(module, ")"), Value: value, InFile: true, Symbol: symbol}
	p.calls = append(p.calls, p.recording.index(address))
}

func (p *scriptParser) endSample() {
	if len(p.calls) > 0 {
		p.recording.Samples++
		p.recording.add(p.calls, int64(SamplePeriod))
		p.calls = p.calls[:0]
	}
}
