package workflow_test

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

func TestMain(m *testing.M) {
	proc.Main()
	os.Exit(m.Run())
}

// A fake is a build system with one tree, which has none of the optional abilities.
type fake struct {
	host  *build.Host
	name  string
	claim build.Claim

	configured, broken bool
	options            map[string]string
	targets            []build.Target
	settings           []build.Option
	// tests, if there are any, make the tree a build.Tester.
	tests []*build.Test
	// steps lists what the workflows had it run.
	steps []string
}

// workspaceOf returns a build layer over an empty folder.
func workspaceOf(t *testing.T, fakes ...*fake) *build.Workspace {
	files, err := workfs.Open(t.TempDir(), workfs.Options{})
	assert.NilError(t, err)
	host := &build.Host{FS: files, Runner: proc.NewRunner(os.Environ()), TestTimeout: time.Minute}
	t.Cleanup(host.Runner.Close)
	var systems []build.System
	for _, f := range fakes {
		f.host, f.name = host, cmp.Or(f.name, "fake")
		systems = append(systems, f)
	}
	builds := build.NewWorkspace(host, "", systems...)
	return builds
}

// scripts returns a test for each pair of a name and a shell script.
func scripts(pairs ...string) (tests []*build.Test) {
	for pair := range slices.Chunk(pairs, 2) {
		tests = append(tests,
			&build.Test{Number: len(tests) + 1, Name: pair[0], Command: []string{"/bin/sh", "-c", pair[1]}})
	}
	return tests
}

func (f *fake) About() build.About {
	return build.About{Name: f.name, Title: "Fake", BuildTool: "project__build"}
}
func (f *fake) Claim(build.Selection, build.Folders) build.Claim { return f.claim }
func (f *fake) IsProjectFile(string) bool                        { return false }

func (f *fake) Locate(_, _ build.Selection) (build.Tree, error) {
	if f.tests != nil {
		return fakeTester{f}, nil
	}
	return f, nil
}

func (f *fake) Open(_ context.Context, sel, current build.Selection) (build.Tree, error) {
	return f.Locate(sel, current)
}

func (f *fake) Info() build.Info {
	folders, _ := f.host.Folders(build.Selection{})
	return build.Info{System: f.About(), Folders: folders, Exists: f.configured}
}

func (f *fake) State() build.State                { return build.State{Configured: f.configured} }
func (f *fake) Database() (build.Database, error) { return build.Database{}, nil }
func (f *fake) CheckConfigured() error            { return nil }
func (f *fake) Options() ([]build.Option, error)  { return f.settings, nil }
func (f *fake) Targets() ([]build.Target, error)  { return f.targets, nil }

func (f *fake) Target(name string) (build.Target, error) {
	return f.targets[slices.IndexFunc(f.targets, func(t build.Target) bool { return t.Name == name })], nil
}

func (f *fake) Prepare(_ context.Context, need build.Need) (*build.Result, error) {
	if f.configured && (need.Options == nil || maps.Equal(need.Options, f.options)) {
		return nil, nil
	}
	f.configured, f.options, f.steps = true, need.Options, append(f.steps, "configure")
	return &build.Result{Passed: true}, nil
}

func (f *fake) Build(_ context.Context, req build.Request) (*build.Result, error) {
	f.steps = append(f.steps, strings.Join(append([]string{"build"}, req.Targets...), " "))
	return &build.Result{Passed: !f.broken}, nil
}

type fakeTester struct{ *fake }

func (f fakeTester) Tests(context.Context, []string) ([]*build.Test, error) { return f.tests, nil }

func (f fakeTester) TestTargets(context.Context, []*build.Test) (map[string]string, error) {
	return nil, nil
}

func (f fakeTester) RunTests(ctx context.Context, run build.TestRun) error {
	f.steps = append(f.steps, "test")
	return f.host.RunCommands(ctx, f.Info(), run, build.ByExitCode)
}
