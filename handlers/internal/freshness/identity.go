package freshness

import (
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// An Identity tells two states of a file or folder apart without reading it. It is zero if nothing is there.
type Identity struct {
	Device, Inode uint64
	Size          int64
	// These are nanoseconds since 1970. Any program can set Modified, but only the system sets Changed.
	Modified, Changed int64
	Folder, Link      bool
}

// Identify follows links.
func Identify(path string) Identity { return identify(path, true) }

func (id Identity) isFile() bool { return id != Identity{} && !id.Folder }

// isCoarse reports whether a time seems to be from a file system that keeps only seconds.
func isCoarse(nanoseconds int64) bool { return nanoseconds%int64(time.Second) == 0 }

// youth returns for how long another write could still leave a file's time of change as it is.
func youth(changed int64) time.Duration {
	tick := 20 * time.Millisecond
	if isCoarse(changed) {
		tick = 2 * time.Second
	}
	return min(tick-time.Since(time.Unix(0, changed)), tick)
}

func (id Identity) isYoung() bool { return youth(id.Changed) > 0 }

// AwaitTick waits until the next write to a file is sure to alter its time of change, unless that lies in the future.
func AwaitTick(changed int64) {
	if changed <= time.Now().UnixNano() {
		time.Sleep(youth(changed))
	}
}

// Arrivals finds out since when paths have led to what they lead to now. It looks at each path once.
type Arrivals struct {
	tree  string
	known map[string]int64
}

// NewArrivals is for the inputs of one build tree. A folder that holds the tree has moved only along with it.
func NewArrivals(tree string) *Arrivals { return &Arrivals{tree, map[string]int64{}} }

// After reports whether a file was written, or put in its place, after a time.
func (a *Arrivals) After(path string, t time.Time) bool {
	return t.IsZero() || a.after(path, t.UnixNano())
}

func (a *Arrivals) after(path string, t int64) bool {
	arrived := a.of(path)
	return arrived > t || arrived == t && isCoarse(t)
}

func (a *Arrivals) of(path string) int64 {
	arrived, known := a.known[path]
	parent := filepath.Dir(path)
	if known || parent == path {
		return arrived
	}
	a.known[path] = 0 // Links may form a loop.
	if path == a.tree || workfs.Holds(path, a.tree) {
		return 0
	}
	id := identify(path, false)
	// Adding a file to a folder sets both of the folder's times. Renaming the folder sets only one.
	if !id.Folder || id.Changed != id.Modified {
		arrived = id.Changed
	}
	if id.Link {
		arrived = max(arrived, a.of(linkTarget(path)))
	}
	arrived = max(arrived, a.of(parent))
	a.known[path] = arrived
	return arrived
}

// linkTarget returns where a link points, or the link itself if that cannot be read.
func linkTarget(link string) string {
	target, err := os.Readlink(link)
	if err != nil {
		return link
	}
	return hostfs.Abs(filepath.Dir(link), target)
}
