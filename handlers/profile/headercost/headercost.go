// Package headercost finds out how long a compiler spends on each header of a source, and ranks
// the headers of a whole build. Clang says so itself, in a time trace. GCC is timed from outside.
//
// For GCC, each source is preprocessed, and a sample is parsed again with a mark at each change of file. A header
// that several files of a source include is charged to the first.
package headercost

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A Unit is the files that one compilation read. The source is the first, and each file comes after its includer.
type Unit []Inclusion

// An Inclusion is one reading of a file.
type Inclusion struct {
	// Path is as the compiler spelled it, until the caller resolves it.
	Path string
	// Parent is the index of the includer. The source's is -1.
	Parent int
	// Self leaves out the files that it includes.
	Self time.Duration
}

// totals returns each inclusion's time with those below it.
func (u Unit) totals() []time.Duration {
	totals := make([]time.Duration, len(u))
	for i := len(u) - 1; i >= 0; i-- {
		if totals[i] += u[i].Self; i > 0 {
			totals[u[i].Parent] += totals[i]
		}
	}
	return totals
}

// Cap scales the times down, if need be, so that their sum is no more than the whole compilation took.
func (u Unit) Cap(took time.Duration) {
	if total := u.totals()[0]; total > took {
		for i := range u {
			u[i].Self = time.Duration(float64(u[i].Self) * float64(took) / float64(total))
		}
	}
}

// A Header is one file's cost over all units.
type Header struct {
	Path string
	// Time includes that of the files which it includes.
	Time time.Duration
	// Units counts those in which it took any time.
	Units int
	// Chain is the includers, from a source on, through which it costs most.
	Chain []string

	// chains are keyed by their headers, since sources that include the same header have the same mending.
	chains map[string]*chain
	// through has the time that it spends in each of the project's own headers which it includes.
	through map[string]time.Duration
}

type chain struct {
	files []string
	// time is that of all its uses, and longest that of the one in files.
	time, longest time.Duration
}

// Rank returns the headers, the costliest first. Of the files that are not the project's own, it has only those
// that one of its own includes. A header whose time is nearly all that of one other own header is left out too,
// since it is in that one's chain.
func Rank(units []Unit, isOwn func(path string) bool) []*Header {
	byPath := map[string]*Header{}
	for _, u := range units {
		totals, counted := u.totals(), map[string]bool{}
		for i := 1; i < len(u); i++ {
			path, includer := u[i].Path, u[u[i].Parent].Path
			if totals[i] <= 0 || !isOwn(path) && !isOwn(includer) && u[i].Parent > 0 {
				continue
			}
			files := u.includers(i)
			if slices.Contains(files, path) {
				continue // The outer reading has its time.
			}
			h := byPath[path]
			if h == nil {
				h = &Header{Path: path, chains: map[string]*chain{}, through: map[string]time.Duration{}}
				byPath[path] = h
			}
			if h.add(files, totals[i]); !counted[path] {
				h.Units, counted[path] = h.Units+1, true
			}
			if outer := byPath[includer]; outer != nil && isOwn(path) && u[i].Parent > 0 {
				outer.through[path] += totals[i]
			}
		}
	}
	var ranked []*Header
	for _, h := range byPath {
		if !h.passesThrough() {
			h.Chain, ranked = h.costliestChain(), append(ranked, h)
		}
	}
	slices.SortFunc(ranked, func(a, b *Header) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), len(a.Chain)-len(b.Chain), cmp.Compare(a.Path, b.Path))
	})
	return ranked
}

func (u Unit) includers(i int) (files []string) {
	for i = u[i].Parent; i >= 0; i = u[i].Parent {
		files = append(files, u[i].Path)
	}
	slices.Reverse(files)
	return files
}

func (h *Header) add(includers []string, took time.Duration) {
	key := strings.Join(includers[1:], "\x00")
	c := h.chains[key]
	if c == nil {
		c = &chain{}
		h.chains[key] = c
	}
	if h.Time, c.time = h.Time+took, c.time+took; took > c.longest {
		c.files, c.longest = includers, took
	}
}

func (h *Header) passesThrough() bool {
	for _, inner := range h.through {
		if inner >= h.Time/10*9 {
			return true
		}
	}
	return false
}

func (h *Header) costliestChain() []string {
	best := &chain{}
	for _, c := range h.chains {
		if cmp.Or(cmp.Compare(c.time, best.time), slices.Compare(best.files, c.files)) > 0 {
			best = c
		}
	}
	return best.files
}
