package testrun

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/coredump"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

var errNotOurs = errors.New("what it runs is not a program in the workspace")

// isOwnProgram tells the project's programs from the shells and tools that start them.
func (r *Runner) isOwnProgram(file string) bool {
	rel, err := filepath.Rel(treefile.RealPath(r.lease.Tree.Info().Dir), file)
	return err == nil && filepath.IsLocal(rel) || place.NewLocator(r.lease.FS).Inside(file)
}

// sample dumps the process that best shows where a running test is.
func (m *monitor) sample(t *runningTest) (coredump.Dump, error) {
	if !coredump.Supported {
		return coredump.Dump{}, errors.New("a running test can be sampled only on Linux")
	}
	if guest, ok := m.runner.guestOf(t.test); ok {
		return coredump.Dump{}, NotSampled(guest)
	}
	return SampleBusiest(m.watch, m.processesOf(t), m.runner.isOwnProgram)
}

// SampleBusiest dumps one of the project's own processes: one that computes if there is any, and the innermost.
func SampleBusiest(watch *proc.Watch, processes []proc.Running, isOwn func(string) bool) (coredump.Dump, error) {
	var best proc.Running
	for _, p := range processes {
		if isOwn(p.Program) && (p.Busy || !best.Busy) {
			best = p
		}
	}
	if best.PID == 0 {
		return coredump.Dump{}, errNotOurs
	}
	return watch.Sample(best.PID)
}

// processesOf finds a test among all that its runner has started, which does not say which is which.
func (m *monitor) processesOf(t *runningTest) []proc.Running {
	all, running := m.watch.Processes(), m.runningNow()
	if len(running) == 1 && running[0] == t {
		return all
	}
	// owners has the test of each process that has a test's command, and then of its descendants.
	owners, unmatched := map[int]*runningTest{}, 0
	for _, other := range running {
		if pid := m.findCommand(other, all, owners); pid != 0 {
			owners[pid] = other
		} else {
			unmatched++
		}
	}
	var its, nobodys []proc.Running
	for _, p := range all {
		if owners[p.PID] == nil {
			owners[p.PID] = owners[p.Parent]
		}
		switch owners[p.PID] {
		case t:
			its = append(its, p)
		case nil:
			nobodys = append(nobodys, p)
		}
	}
	// A script may have replaced itself with another program.
	if len(its) == 0 && unmatched == 1 && slices.Contains(running, t) {
		return nobodys
	}
	return its
}

// findCommand returns the process that runs a test's command and is not taken, or zero.
// Of several, it is one with the test's variables, and of those the one that is nearest to it in age.
func (m *monitor) findCommand(t *runningTest, all []proc.Running, taken map[int]*runningTest) (pid int) {
	if len(t.test.Command) == 0 {
		return 0
	}
	inner := Unwrap(m.runner.Command(t.test, Cases{}))
	program, nearest := treefile.RealPath(inner.Path), time.Duration(0)
	for _, p := range all {
		isProgram := p.Program == program && hasPrefix(p.Args[1:], inner.Args)
		if taken[p.PID] != nil || !isProgram && !runsCommand(p, t.test) {
			continue
		}
		distance := (p.Age - time.Since(t.began)).Abs()
		if len(p.Args) != 1+len(inner.Args) && len(p.Args) != len(t.test.Command) {
			distance += time.Hour
		}
		for _, variable := range t.test.Environment {
			if !slices.Contains(p.Env, variable) {
				distance += time.Hour
			}
		}
		if pid == 0 || distance < nearest {
			pid, nearest = p.PID, distance
		}
	}
	return pid
}

// runsCommand allows for the interpreter of a script before the command, and for chosen cases after it.
func runsCommand(p proc.Running, test *build.Test) bool {
	i := slices.Index(p.Args, test.Command[0])
	return i >= 0 && hasPrefix(p.Args[i:], test.Command)
}

func hasPrefix(words, prefix []string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}
