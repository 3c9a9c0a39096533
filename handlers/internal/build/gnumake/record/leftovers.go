package record

import (
	"maps"
	"slices"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// Make trusts two kinds of file that a clean build would not have: an object whose source
// is gone, and whatever a recipe wrote before it failed.

// A leftover is an object whose source is gone. Made is its time.
type leftover struct {
	Source string `json:"source"`
	Made   int64  `json:"made"`
}

func (l *Log) noteLeftover(s *Step) {
	if s.Kind != Object {
		return
	}
	if l.Leftovers == nil {
		l.Leftovers = map[string]leftover{}
	}
	l.Leftovers[s.Output] = leftover{s.Sources[0], timeOf(s.Output)}
}

func (l *Log) isLeftover(file string) bool {
	then := l.Leftovers[file].Made
	return then != 0 && then == timeOf(file)
}

// dropLeftovers forgets the objects that were since made again or removed, and those that are kept on purpose.
func (l *Log) dropLeftovers(tracked func(files []string) map[string]bool) {
	var used []string
	for file, object := range l.Leftovers {
		if !l.isLeftover(file) || !isGone(object.Source) {
			delete(l.Leftovers, file)
			l.changed = true
		}
	}
	for _, s := range l.Steps {
		for _, input := range s.Inputs {
			if l.isLeftover(input) {
				used = append(used, input)
			}
		}
	}
	for file := range tracked(used) {
		delete(l.Leftovers, file)
		l.changed = true
	}
}

// LinkedLeftovers returns the sources that are gone, keyed by their old objects, which Make has just used again.
func (l *Log) LinkedLeftovers() map[string]string {
	sources := map[string]string{}
	for _, s := range l.latest {
		for _, input := range s.Inputs {
			if l.isLeftover(input) {
				sources[input] = l.Leftovers[input].Source
			}
		}
	}
	return sources
}

// NoteFailed takes the targets whose recipes failed in a run of Make, and the time at which that run began.
// The next run makes those again that were written all the same.
func (l *Log) NoteFailed(targets []string, started time.Time) error {
	const fileClockLag = 20 * time.Millisecond
	isOld := func(file string) bool {
		return !hostfs.IsFile(file) || timeOf(file) < started.Add(-fileClockLag).UnixNano()
	}
	for _, file := range slices.DeleteFunc(slices.Clone(targets), isOld) {
		if l.Unfinished == nil {
			l.Unfinished = map[string]int64{}
		}
		l.Unfinished[file], l.changed = timeOf(file), true
	}
	if err := l.store(); err != nil || l.expired == nil || len(l.Unfinished) == 0 {
		return err
	}
	l.expireUnfinished()
	return l.writeRemakeRules()
}

func (l *Log) expireUnfinished() {
	before := len(l.Unfinished)
	maps.DeleteFunc(l.Unfinished, func(file string, then int64) bool { return timeOf(file) != then })
	l.changed = l.changed || len(l.Unfinished) != before
	maps.Copy(l.expired, l.Unfinished)
}
