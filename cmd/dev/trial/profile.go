package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// profileChecks hold each profile tool to a measurement that no server makes. Each has a file of its own.
var profileChecks = []struct {
	tool  string
	check func(*run, context.Context) error
}{
	{"profile__build", (*run).checkBuildProfile},
	{"profile__run", (*run).checkRunProfile},
	{"profile__size", (*run).checkSize},
	{"profile__inspect", (*run).checkInspect},
}

func (r *run) checkProfile(ctx context.Context) error {
	var failures []error
	for _, c := range profileChecks {
		failures = append(failures, r.timed(c.tool, func() error { return c.check(r, ctx) }))
	}
	return errors.Join(failures...)
}

// withBothCompilers calls check with GCC and then with Clang, each time as [run.inBuiltCopy] does.
func (r *run) withBothCompilers(ctx context.Context, check func(copied *run, compiler string) error) error {
	clangs, _ := filepath.Glob("/usr/lib/llvm-*/bin/clang")
	if len(clangs) == 0 {
		return errors.New("no Clang is installed")
	}
	clang := slices.Max(clangs)
	return errors.Join(
		r.inBuiltCopy(ctx, "gcc", "g++", func(copied *run) error { return check(copied, "GCC") }),
		r.inBuiltCopy(ctx, clang, clang+"++", func(copied *run) error { return check(copied, "Clang") }),
	)
}

// inBuiltCopy calls check with a new copy of the project, which a new server has built. check may edit it.
func (r *run) inBuiltCopy(ctx context.Context, cc, cxx string, check func(copied *run) error) error {
	original := r.path(filepath.Join(plantedName, "original"))
	copied := &run{
		options: r.options, project: r.project, dir: r.path("profiled"), compilers: []string{"CC=" + cc, "CXX=" + cxx},
	}
	err := errors.Join(os.MkdirAll(filepath.Dir(original), 0o755), r.project.fetch(ctx, r.cache, original),
		os.RemoveAll(copied.dir), os.MkdirAll(copied.dir, 0o755), execute(ctx, "", "cp", "-a", original, copied.workspace()))
	if err != nil {
		return err
	}
	// A Makefile that sets CC itself would overrule the compiler that is on trial.
	makefile := filepath.Join(copied.workspace(), "Makefile")
	if _, err := os.Stat(makefile); err == nil {
		if err := execute(ctx, "", "sed", "-i", "s/^CC *=/CC ?=/", makefile); err != nil {
			return err
		}
	}
	if err := copied.start(ctx, "state"); err != nil {
		return err
	}
	defer copied.client.close()
	if err := copied.mustBuild(ctx); err != nil {
		return err
	}
	commands, err := readCommands(copied.tree())
	if err != nil {
		return err
	}
	for _, c := range commands {
		if name := filepath.Base(c.Arguments[0]); name != filepath.Base(cc) && name != filepath.Base(cxx) {
			return fmt.Errorf("%s was compiled by %s, not by %s", c.File, c.Arguments[0], cc)
		}
	}
	return check(copied)
}

// wholeAnswer runs a job, and decodes its result, uncut, into out. It returns the size of the answer that came first.
func (r *run) wholeAnswer(ctx context.Context, tool string, args arguments, out any) (firstBytes int, err error) {
	first, err := r.client.job(ctx, tool, args)
	if err != nil {
		return 0, err
	}
	whole, err := r.client.job(ctx, tool, arguments{"job_id": first.JobID, "max_bytes": maxBytes})
	if err != nil {
		return 0, err
	}
	return len(first.text), json.Unmarshal([]byte(whole.text), out)
}
