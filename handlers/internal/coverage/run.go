package coverage

import (
	"context"
	"errors"
	"os"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/affected"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A measurement is one call's work in the tree for coverage.
type measurement struct {
	Request
	// user is the workspace itself, and lease may be on a tree in its copy.
	user   *build.Workspace
	lease  *build.Lease
	method method
	scope  *scope
	result Result
}

var errWrongMethod = errors.New("the tree's compiler takes other flags")

// isWrongMethod reports whether the tree has turned out to have another compiler. err is how the work has gone.
func (m *measurement) isWrongMethod(err error) bool {
	if fault.Is(err, errcode.CompileFailed) && strings.Contains(fault.From(err).Message, "-fcoverage-mapping") &&
		strings.Contains(fault.From(err).Message, "unrecognized command") {
		return true
	}
	compiler := compilerOf(m.lease.Tree)
	return compiler.Path != "" && !m.method.serves(compiler)
}

func (m *measurement) run(ctx context.Context) (*Result, error) {
	// A new tree shows its compiler before the tests are built. Another seldom changes it, which is noticed afterwards.
	if compilerOf(m.lease.Tree).Path == "" || m.isWrongMethod(nil) {
		if err := m.lease.EnsureDescribed(ctx); err != nil {
			return nil, err
		}
		if m.isWrongMethod(nil) {
			return nil, errWrongMethod
		}
	}
	if err := m.runTests(ctx); err != nil {
		return nil, err
	}
	if m.isWrongMethod(nil) {
		return nil, errWrongMethod
	}
	return &m.result, m.report(ctx)
}

func (m *measurement) runTests(ctx context.Context) error {
	tests, err := testrun.New(m.lease, nil)
	if err != nil {
		return err
	}
	var chosen testrun.Selection
	if query := (testrun.Query{Names: m.Names}); m.Affected || m.Since != "" {
		chosen, _, err = affected.Choose(ctx, m.lease, tests, affected.Request{Query: query, Since: m.Since, Build: true})
		if fault.Is(err, errcode.NoTestsRan) && len(chosen.All) > 0 && len(m.Names) == 0 {
			return m.clearCounts()
		}
	} else {
		chosen, err = tests.Choose(ctx, query, true)
	}
	if err != nil {
		return err
	}

	scratch, err := os.MkdirTemp("", "forgemcp-coverage-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	endings := map[build.Verdict][]string{}
	settings := m.Settings
	settings.BeforeRun = func() ([]string, error) {
		clear(endings)
		return m.method.env(ctx, m.lease, scratch), m.clearCounts()
	}
	settings.Ended = func(name string, verdict build.Verdict) { endings[verdict] = append(endings[verdict], name) }
	if m.result.Tests, err = tests.Run(ctx, chosen, settings); err != nil {
		return err
	}

	m.result.Warnings = m.result.Tests.Warnings
	lost, cut := endings[build.NotRun], []string(nil)
	for _, verdict := range []build.Verdict{build.Crashed, build.TimedOut} {
		if names := endings[verdict]; m.method.keptCounts(verdict, len(names), scratch) {
			cut = append(cut, names...)
		} else {
			lost = append(lost, names...)
		}
	}
	if len(lost) > 0 {
		m.loseCounts("counts are missing from " + bound.Few(lost) +
			", which crashed, timed out or did not start, so uncovered lines may have run")
	}
	if len(cut) > 0 {
		m.result.Warnings = append(m.result.Warnings, bound.Few(cut)+
			" crashed or timed out: what ran until then is counted, but roughly in the functions that were running")
	}
	return nil
}

func (m *measurement) loseCounts(why string) {
	m.result.Partial, m.result.Warnings = true, append(m.result.Warnings, why)
}
