package debugger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// lookForChildren asks whether the program has started another process, unless no breakpoint waits to be hit.
// The adapter must still be there, and the caller has the turn.
func (s *session) lookForChildren() {
	switch {
	case s.hasChildren || s.plan.core != "" || len(s.unhit()) == 0:
	case s.plan.stub == nil:
		s.hasChildren = s.dialect.hasForked(s)
	case s.current().State != paused:
		// A stub need not report a fork, so all that is known is whether the program can make one.
		s.hasChildren = slices.ContainsFunc(forkFunctions, s.symbols().hasC)
	}
}

var forkFunctions = []string{"fork", "_Fork", "vfork", "posix_spawn", "posix_spawnp", "system", "popen"}

// unhit names the breakpoints that the program has not come to.
func (s *session) unhit() (names []string) {
	locator := place.NewLocator(s.fs)
	for _, bp := range s.breakpoints.all() {
		switch {
		case bp.hit || bp.kind == "entry":
		case bp.kind == "source":
			names = append(names, fmt.Sprintf("%s:%d", locator.At(bp.file, 0, 0).Path, bp.Line))
		default:
			names = append(names, cmp.Or(bp.name, "on_throw"))
		}
	}
	return names
}

// childWarnings says why a breakpoint may never be hit. A paused program is told of once.
func (s *session) childWarnings(state string) []string {
	names := s.unhit()
	if !s.hasChildren || len(names) == 0 || state == paused && s.toldOfChildren {
		return nil
	}
	s.toldOfChildren = true
	const shown = 3
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	started := "started"
	if s.plan.stub != nil {
		started = "may have started"
	}
	return []string{"not hit: " + strings.Join(names, ", ") + ". The program " + started + " a child process (as " +
		"fork, system or a death test does), which the debugger does not follow, so no breakpoint can be hit there. " +
		"Launch the child's own program, or call the code without forking; for Check, put CK_FORK=no in environment"}
}
