package record

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// weights gives a recording's stacks as texts, the innermost call first.
func weights(r *Recording) map[string]int64 {
	found := map[string]int64{}
	for _, s := range r.Stacks {
		var text strings.Builder
		for _, call := range s.Calls {
			a := r.Addresses[call]
			fmt.Fprintf(&text, "%x %s (%s)\n", a.Value, a.Symbol, a.Module)
		}
		found[text.String()] += s.Weight
	}
	return found
}

func parseScript(text []byte) *Recording {
	parser := scriptParser{recording: &Recording{}}
	for line := range bytes.Lines(text) {
		parser.line(line)
	}
	parser.endSample()
	return parser.recording
}

func TestEveryStackThatPerfPrintsIsRead(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]int64{}
	symbols, modules := []string{"main", "_ZN1a1bEv", "memset@plt"}, []string{"/a b/café (1)/app", "[vdso]"}
	var script, stack string
	for range 500 {
		stack = ""
		for range 1 + random.IntN(3) {
			frame := fmt.Sprintf("%x %s (%s)\n", random.IntN(2)<<40, symbols[random.IntN(3)], modules[random.IntN(2)])
			script, stack = script+"\t    "+frame, stack+frame
		}
		want[stack] += int64(SamplePeriod)
		script += "\nPERF_RECORD_LOST lost 2\n"
	}
	r := parseScript([]byte(script))
	assert.DeepEqual(t, weights(r), want)
	assert.Equal(t, [2]int{r.Samples, r.Lost}, [2]int{500, 1000})
}

// counts has main call a library's function from two places.
const counts = `positions: instr
events: Ir
summary: 100000

ob=(1) /work/app
fn=(1) main
0x1000 10000
cob=(2) /lib/libc.so.6
cfn=(2) memset'main
calls=1 0x50
* 60000
+16 0
cob=(2)
cfn=(2)
calls=1 0x50
* 30000

ob=(2)
fn=(2)
-4032 90000
`

func TestACallGraphBecomesStacks(t *testing.T) {
	var graph callGraph
	assert.NilError(t, graph.read(strings.NewReader(counts)))
	r := &Recording{}
	graph.addStacks(r)
	got := weights(r)
	const first, second, library = "1000 main (/work/app)\n", "1010 main (/work/app)\n", "50 memset (/lib/libc.so.6)\n"
	assert.Equal(t, len(got), 3)
	assert.Equal(t, got[first], int64(10000))
	assert.Equal(t, got[library+first]+got[library+second], int64(90000))
	assert.Assert(t, math.Abs(float64(got[library+first])-60000) < 1000, got)
}

func FuzzParsers(f *testing.F) {
	f.Add([]byte(counts))
	f.Add([]byte("\t 10ee main (/app)\n\t 1150 [unknown] (/app)\n\nPERF_RECORD_LOST lost 2\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		sum := func(r *Recording) (total int64) {
			for _, s := range r.Stacks {
				assert.Assert(t, len(s.Calls) > 0)
				total += s.Weight
			}
			return total
		}
		// An exec adds one record, of at most twice its size.
		var marked bytes.Buffer
		(&execMarker{out: &marked}).Write(data)
		assert.Assert(t, marked.Len() <= 3*len(data))
		r := parseScript(data)
		assert.Equal(t, sum(r), int64(r.Samples)*int64(SamplePeriod))
		var graph callGraph
		if r = (&Recording{}); graph.read(bytes.NewReader(data)) == nil {
			graph.addStacks(r)
			assert.Equal(t, sum(r), totalOf(graph.costs))
		}
	})
}
