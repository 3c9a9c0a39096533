package sanitizerout

import (
	"cmp"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// fold keeps the frames of most interest. Each run of others becomes one entry,
// named after the function that the kept code called. So does a recursion.
func (c *Collector) fold(frames []Frame) (folded []wire.Frame) {
	frames = c.withoutRunner(frames)
	best, quoted := c.bestOwner(frames), false
	for i := 0; i < len(frames); {
		f, kept := frames[i], c.owner(frames[i]) == best
		run := 1
		for i+run < len(frames) && (frames[i+run] == f || !kept && c.owner(frames[i+run]) != best) {
			run++
		}
		i += run
		var entry wire.Frame
		if kept {
			entry = wire.Frame{Function: c.function(f), Location: c.locate(f)}
			if entry.Column = 0; quoted {
				entry.Text = ""
			}
			quoted = true
		} else if i < len(frames) {
			entry.Function = c.function(frames[i-1])
		}
		if !kept || run > 1 {
			entry.Folded = run
		}
		folded = append(folded, entry)
	}
	return folded
}

// testRunner matches the functions through which test frameworks call a test.
var testRunner = lazy.Regexp(`^(?:\w+ )?(?:testing::internal::Handle|testing::Test::Run|Catch::(?:TestInvoker|RunContext)` +
	`|doctest::Context::run|boost::execution_monitor|UnityDefaultTestRun|UnityTestRunner|cmocka_run_one|tcase_run_tfun` +
	`|Utest::run|QTest::)`)

// withoutRunner drops what called the test, so that a stack's outer end is the test's own frame.
func (c *Collector) withoutRunner(frames []Frame) []Frame {
	own := slices.IndexFunc(frames, func(f Frame) bool { return c.owner(f) == project })
	for i := own + 1; own >= 0 && i < len(frames); i++ {
		if testRunner.Get().MatchString(frames[i].Function) {
			return frames[:i]
		}
	}
	return frames
}

func (c *Collector) function(f Frame) string {
	name := strings.TrimPrefix(strings.TrimPrefix(f.Function, "__interceptor_"), "__asan_")
	return c.printable(cmp.Or(withoutParameters(name), f.Module), limit.SanitizerFunction)
}

// withoutParameters drops the list at the end of a function's name, since the line tells overloads apart.
func withoutParameters(name string) string {
	bare := strings.TrimSuffix(name, " const")
	if !strings.HasSuffix(bare, ")") {
		return name
	}
	for i, depth := len(bare)-1, 0; i > 0; i-- {
		switch bare[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return bare[:i]
			}
		}
	}
	return name
}

// shorten drops from a finding's stacks what it says elsewhere, and the middle of those that are deep.
func shorten(f *api.SanitizerFinding) {
	var first []wire.Frame
	for i := range f.Stacks {
		frames := f.Stacks[i].Frames
		// What called the outermost frame of interest is the C library, or a test framework.
		if n := len(frames); n > 1 && frames[n-1].Function == "" && frames[n-1].Line == 0 {
			frames = frames[:n-1]
		}
		if label := f.Stacks[i].Label; (label == labelFreed || label == labelAllocated) && len(frames) > 1 &&
			frames[0].Line == 0 && frames[0].Folded == 1 {
			frames = frames[1:] // The label says that it is the allocator.
		}
		most := limit.SanitizerFrames
		if i == 0 {
			first = slices.Clone(frames)
		} else {
			frames, most = withoutSharedCallers(frames, first), limit.SanitizerFrames/2
		}
		frames = keepEnds(frames, most)
		for j, frame := range frames {
			if frame.Path == f.Path && frame.Line == f.Line {
				frames[j].Text = ""
			}
		}
		f.Stacks[i].Frames = frames
	}
}

// withoutSharedCallers drops the outer frames that the first stack has too, but leaves one with a line.
func withoutSharedCallers(frames, first []wire.Frame) []wire.Frame {
	least := slices.IndexFunc(frames, func(f wire.Frame) bool { return f.Line > 0 }) + 1
	for least > 0 && len(frames) > least && len(first) > 0 && frames[len(frames)-1] == first[len(first)-1] {
		frames, first = frames[:len(frames)-1], first[:len(first)-1]
	}
	return frames
}

// keepEnds folds the middle of a stack with more than most entries. The outer end is the test's own code.
func keepEnds(frames []wire.Frame, most int) []wire.Frame {
	if len(frames) <= most {
		return frames
	}
	outer := (most - 1) / 2
	inner := most - 1 - outer
	var middle wire.Frame
	for _, f := range frames[inner : len(frames)-outer] {
		middle.Folded += max(f.Folded, 1)
	}
	return slices.Concat(frames[:inner], []wire.Frame{middle}, frames[len(frames)-outer:])
}
