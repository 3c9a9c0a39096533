package hotspots

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// savedFolder holds the last runs' files, as NUMBER-NAME.pprof and NUMBER-NAME.svg.
const savedFolder = ".forgemcp-profiles"

var notInFileName = lazy.Regexp(`[^\w.-]+`)

// save writes the profile for pprof and as a flame graph. The answer is still good without them.
func (c *call) save(ctx context.Context, m measurement) {
	if len(m.profile.Stacks) == 0 {
		return
	}
	if err := c.write(ctx, m); err != nil {
		c.warn("the profile was not saved:", c.builds.FS.Scrub(fault.From(err).Message))
	}
}

func (c *call) write(ctx context.Context, m measurement) error {
	rel, err := c.builds.FS.ResolveTree(savedFolder)
	if err != nil {
		return err
	}
	dir := c.builds.FS.Abs(rel)
	release, err := c.builds.OwnTrees().Take(ctx, dir)
	if err != nil {
		return err
	}
	defer release()
	if err := build.UseOwnFolder(build.Folders{Dir: dir, RelDir: rel}, "profiles", false); err != nil {
		return err
	}
	number, err := makeRoom(dir)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d-%.60s", number, notInFileName.Get().ReplaceAllString(path.Base(c.name()), "_"))
	subtitle := fmt.Sprintf("%d samples by perf", m.samples)
	if c.profiler.name == callgrind {
		subtitle = fmt.Sprintf("%.1f million instructions, by callgrind", float64(m.profile.Total())/1e6)
	}
	if m.failure != "" {
		subtitle += ". FAILED: the program " + bound.Start(m.failure, 80)
	} else if c.profiler.name == perf && m.samples < limit.ProfileSamples {
		subtitle += ", which is too few to rely on"
	} else {
		subtitle += ". A box is as wide as its share, and stands on its caller. Click one to zoom in"
	}
	err = cmp.Or(treefile.Store(dir, name+".pprof", m.profile.Pprof()),
		treefile.Store(dir, name+".svg", m.profile.FlameGraph(c.name(), subtitle+".")))
	if err == nil {
		c.out.Pprof, c.out.FlameGraph = path.Join(rel, name+".pprof"), path.Join(rel, name+".svg")
	}
	return err
}

// makeRoom returns the next run's number, and removes the files of the runs that are no longer kept.
func makeRoom(dir string) (next int, err error) {
	entries, err := os.ReadDir(dir)
	numbers := map[string]int{}
	next = 1
	for _, entry := range entries {
		prefix, _, _ := strings.Cut(entry.Name(), "-")
		if number, err := strconv.Atoi(prefix); err == nil {
			numbers[entry.Name()], next = number, max(next, number+1)
		}
	}
	for name, number := range numbers {
		if number <= next-limit.KeptProfiles {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return next, err
}
