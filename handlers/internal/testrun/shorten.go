package testrun

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/testrun/framework"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// shorten fits a failure with a stack into a list of failures. omitted counts the locals that it drops.
func shorten(f *api.TestFailure) (omitted int) {
	if len(f.Frames) == 0 {
		return 0
	}
	frames, outer := f.Frames, 3
	if n := len(frames); n > 2 && frames[n-1].Function == "main" && framework.OwnsFunction(frames[n-2].Function) {
		frames = append(frames[:n-2:n-2], folded("main", frames[n-2:]))
	}
	if frames[len(frames)-1].Folded > 0 {
		outer = 2 // The frame before the framework's is the test's own.
	}
	// A crash is mostly caused near the top of its stack, but an endless loop can be anywhere in it.
	const inner = 4
	if n := len(frames); n > inner+1+outer && f.Kind != string(framework.Timeout) {
		frames = slices.Concat(frames[:inner], []api.DebugFrame{folded("…", frames[inner:n-outer])}, frames[n-outer:])
	}
	// The failure's own text is that of the first frame, and its caller's is the next thing to see.
	f.Frames, f.Column = BriefFrames(frames, 1), 0

	// The variables on the line are kept, and then the first ones, which are the arguments.
	onLine := identifier.Get().FindAllString(f.Text, -1)
	f.Locals = slices.Clone(f.Locals)
	for i := len(f.Locals) - 1; i >= 0; i-- {
		v := &f.Locals[i]
		v.Value = bound.Start(addressOfText.Get().ReplaceAllString(v.Value, `"`), limit.StackValue)
		if len(f.Locals) > limit.StackLocals && !slices.Contains(onLine, v.Name) {
			f.Locals, omitted = slices.Delete(f.Locals, i, i+1), omitted+1
		}
	}
	// If some are left out anyway, so are the ordinary addresses that the line does not use.
	kept := len(f.Locals)
	f.Locals = slices.DeleteFunc(f.Locals, func(v api.Variable) bool {
		return bareAddress.Get().MatchString(v.Value) && omitted > 0 && !slices.Contains(onLine, v.Name)
	})
	return omitted + kept - len(f.Locals)
}

var bareAddress = lazy.Regexp(`^0x0*[57][0-9a-f]{11}$`)

var addressOfText = lazy.Regexp(`^0x[0-9a-f]+ "`)

// folded returns one entry that stands for several.
func folded(name string, frames []api.DebugFrame) api.DebugFrame {
	count := 0
	for _, f := range frames {
		count += max(f.Folded, 1) * max(f.Repeats, 1)
	}
	return api.DebugFrame{Frame: wire.Frame{Function: name, Folded: count}}
}

// BriefFrames keeps the source text of only the nth frame that has any, counting from zero.
func BriefFrames(frames []api.DebugFrame, n int) []api.DebugFrame {
	frames = slices.Clone(frames)
	for i := range frames {
		f := &frames[i]
		if f.Column = 0; f.Text != "" {
			if n--; n != -1 {
				f.Text = ""
			}
		}
	}
	return frames
}

// outputBeside returns what a program's last words add to its stack.
func outputBeside(stop api.DebugStop, output string) string {
	if stop.Line == 0 {
		return lastLines(output)
	}
	// Whatever is printed before an abort is likely its reason, and a hang's last line shows how far it came.
	anyLine := stop.Signal == "SIGABRT" || !IsCrashSignal(stop.Signal)
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "[… ") || framework.HasCrashWords(line) || framework.TellsOfSuccess(line)
	})
	if len(lines) == 0 {
		return ""
	}
	return lastLines(strings.Join(slices.DeleteFunc(lines[max(0, len(lines)-2):], func(line string) bool {
		return !anyLine && !framework.TellsOfFailure(line)
	}), "\n"))
}

// lastLines returns the last words of a program whose stack says more than they do.
func lastLines(output string) string {
	const lines, size = 2, 160
	all := strings.Split(output, "\n")
	for n := min(lines, len(all)); n > 0; n-- {
		if tail := strings.Join(all[len(all)-n:], "\n"); len(tail) <= size {
			return tail
		}
	}
	return bound.Start(all[len(all)-1], size)
}
