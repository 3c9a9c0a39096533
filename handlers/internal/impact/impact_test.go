package impact_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/handlers/internal/impact"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

func file(name string) string {
	path, _ := filepath.Abs("/the build/" + name)
	return path
}

func target(name string, dependencies ...string) impact.Target {
	return impact.Target{Name: name, Artifacts: []string{file(name)}, Dependencies: dependencies}
}

// The model is a table of who uses whom, closed by brute force. It may have cycles.
func TestPlanAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n = 6 // tests, then as many targets
		few := func(label string) []int { return rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(t, label) }
		var uses [2 * n][2 * n]bool
		targets, tests := make([]impact.Target, n), make([]impact.Test, n)
		for i := range n {
			uses[i][i], uses[n+i][n+i] = true, true
			targets[i] = target(fmt.Sprint("t", i))
			for _, j := range few("dependencies") {
				targets[i].Dependencies, uses[n+i][n+j] = append(targets[i].Dependencies, fmt.Sprint("t", j)), true
			}
			program := rapid.IntRange(0, n-1).Draw(t, "program")
			tests[i].Command, uses[i][n+program] = []string{file(fmt.Sprint("t", program))}, true
			tests[i].Name, tests[i].Serves = fmt.Sprint(i), []string{fmt.Sprint("f", i)}
			for _, j := range few("arguments") {
				form := rapid.SampledFrom([]string{"%s", "--tool=%s", `run "%s" now`}).Draw(t, "form")
				tests[i].Command, uses[i][n+j] = append(tests[i].Command, fmt.Sprintf(form, file(fmt.Sprint("t", j)))), true
			}
			for _, j := range few("fixtures") {
				tests[i].Requires, uses[i][j] = append(tests[i].Requires, fmt.Sprint("f", j)), true
			}
		}
		for via := range uses {
			for from := range uses {
				for to := range uses {
					uses[from][to] = uses[from][to] || uses[from][via] && uses[via][to]
				}
			}
		}

		changed, change := few("changed"), impact.Change{Code: true}
		for _, j := range changed {
			change.Targets = append(change.Targets, targets[j].Name)
		}
		wanted := rapid.SliceOfDistinct(rapid.IntRange(0, n-1), rapid.ID).Draw(t, "wanted")
		needed := func(node int) bool {
			return slices.ContainsFunc(wanted, func(test int) bool {
				return uses[test][node] && slices.ContainsFunc(changed, func(j int) bool { return uses[test][n+j] })
			})
		}
		plan := impact.New(targets, tests, filepath.Clean).Plan(change, wanted)
		for i := range n {
			assert.Equal(t, slices.Contains(plan.Tests, i), slices.Contains(wanted, i) && needed(i))
			built := slices.ContainsFunc(plan.Targets, func(name string) bool { return uses[n+int(name[1]-'0')][n+i] })
			assert.Equal(t, built, needed(n+i))
		}
	})
}

func TestWhatACommandHidesAlwaysRuns(t *testing.T) {
	runner := target("runner")
	runner.Definitions = []string{`HELPER="` + file("helper") + `"`}
	graph := impact.New([]impact.Target{target("a"), target("helper"), runner}, []impact.Test{
		{Command: []string{"sh", "run.sh", file("a")}, Script: `"$1"`},
		{Command: []string{"sh", "run.sh", file("a")}, Script: `"$1" | $DIR/helper`},
		{Command: []string{"sh", "run.sh"}},
		{Command: []string{file("runner")}},
		{Command: []string{file("a"), "docs/guide.md"}},
	}, filepath.Clean)
	all := []int{0, 1, 2, 3, 4}
	plan := graph.Plan(impact.Change{Targets: []string{"helper"}, Code: true}, all)
	assert.DeepEqual(t, plan.Tests, []int{1, 2, 3})
	assert.DeepEqual(t, plan.Opaque, []int{1, 2})
	assert.DeepEqual(t, graph.Plan(impact.Change{Files: []string{file("guide.md")}}, all).Tests, []int{4})
}

func TestNamedTakesNoBareWordForAFile(t *testing.T) {
	named := impact.Named([]impact.Target{target("near"), target("it's"), target("must_not_compile")}, []impact.Test{
		{Dir: file(""), Command: []string{"sh", "-c", "./near 1"}, Environment: []string{"TOOL=" + file("it's")}},
		{Dir: file(""), Command: []string{"cmake", "--build", ".", "--target", "must_not_compile"}},
	}, filepath.Clean)
	assert.DeepEqual(t, named, map[string]bool{"near": true, "it's": true})
}

func TestALibraryThatIsOnlyGroupedMayBeLoaded(t *testing.T) {
	targets := []impact.Target{target("module"), target("loose"), target("linked"), target("app", "linked", "module"), {Name: "group", Dependencies: []string{"loose"}}}
	targets[0].Module, targets[1].Shared, targets[2].Shared = true, true, true
	plan := impact.New(targets, nil, filepath.Clean).Plan(impact.Change{Targets: []string{"module", "loose", "linked"}}, nil)
	assert.DeepEqual(t, plan.Plugins, []string{"module", "loose"})
}

// BenchmarkPlan has a chain of targets, and one fixture that half the tests serve and the rest require.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{500, 5000} {
		targets, tests, wanted := make([]impact.Target, size), make([]impact.Test, 4*size), make([]int, 4*size)
		for i := range targets {
			targets[i] = target(fmt.Sprint("t", i), fmt.Sprint("t", i-1))
		}
		for i := range tests {
			wanted[i], tests[i] = i, impact.Test{Name: fmt.Sprint(i), Command: targets[i%size].Artifacts, Requires: []string{"f"}}
			if i%2 == 0 {
				tests[i].Serves, tests[i].Requires = tests[i].Requires, nil
			}
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				assert.Equal(b, len(impact.New(targets, tests, filepath.Clean).Plan(impact.Change{Targets: []string{"t0"}}, wanted).Tests), len(tests))
			}
		})
	}
}
