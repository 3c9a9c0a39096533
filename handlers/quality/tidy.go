package quality

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/verify"
	"forgemcp.example/forgemcp/handlers/quality/tidyout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/progress"
)

// TidyRun serves clang_tidy__run.
func (h *Handler) TidyRun(ctx context.Context, in api.ClangTidyRunInput) (out api.ClangTidyRunOutput, err error) {
	chosen, err := h.choose(ctx, in.Paths, in.Changed, roleFragment, roleOther)
	if err != nil {
		return out, err
	}
	l, err := h.newLinter(ctx, in.Checks)
	if err != nil {
		return out, err
	}
	if len(chosen.sources) == 0 {
		return api.ClangTidyRunOutput{Status: wire.StatusPassed, Complete: true, Warnings: []string{"no source or header differs from HEAD, so nothing was analysed"}}, nil
	}
	database := func(ctx context.Context) (build.Database, error) { return h.findDatabase(ctx, in.CompileCommandsDir) }
	timeout := cmp.Or(time.Duration(in.TimeoutSeconds*float64(time.Second)), limit.TidyTimeout)
	out, err = l.run(ctx, chosen, database, timeout)
	if errors.Is(err, errNoChecks) {
		return out, fault.New(errcode.InvalidArguments, "no check is enabled for %s", chosen.sources[0].path).
			WithHint(`pass checks such as "bugprone-*"; clang_tidy__list_checks lists them`)
	}
	return out, err
}

// run analyses the chosen files, of which there is at least one. timeout is for each.
func (l *linter) run(
	ctx context.Context, chosen choice, database verify.FindDatabase, timeout time.Duration,
) (out api.ClangTidyRunOutput, err error) {
	report := l.newTidyReport(chosen)
	configs, err := l.loadConfigs(ctx, chosen.sources, report)
	if err != nil {
		return out, err
	}
	scratch, err := os.MkdirTemp("", "forgemcp-tidy-")
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(scratch)
	project, databaseDir, err := l.openDatabase(ctx, database, scratch)
	if err == nil {
		err = l.checkReadByBuild(project, chosen.sources)
	}
	if err != nil {
		return out, err
	}
	report.project = project

	var done atomic.Int64
	report.started = time.Now()
	progress.Report(ctx, "analysing", 0, len(configs))
	err = inParallel(ctx, len(configs), func(ctx context.Context, i int) error {
		defer func() { progress.Report(ctx, "analysing", int(done.Add(1)), len(configs)) }()
		s := chosen.sources[i]
		if len(configs[i].checks) == 0 {
			report.addUnchecked(s)
			return nil
		}
		file := l.opts.FS.Abs(s.path)
		units := project.Variants(file)
		if units[0].Guessed() && !s.named && roleOf(s.path) == roleFragment {
			return nil // nothing includes it, and alone it means nothing
		}
		analyses := make([]analysis, len(units))
		err := inParallel(ctx, len(units), func(ctx context.Context, u int) (err error) {
			input := &tidyInput{project: project, unit: units[u], path: s.path, file: file}
			analyses[u], err = l.analyse(ctx, input, configs[i], scratch, timeout)
			return err
		})
		if err == nil {
			report.add(s, analyses)
		}
		return err
	})
	if err != nil {
		return out, err
	}
	out = report.finish()
	out.CompileCommandsDir = databaseDir
	l.remember(&l.lastTidy, fmt.Sprintf("last tidy run %s (%d findings in %d files)", out.Status, out.Total, len(configs)))
	return out, nil
}

// An analysis is what clang-tidy made of one file under one set of flags.
type analysis struct {
	path string
	// doubt says why the command may not be the build's.
	doubt    string
	findings []tidyout.Finding
	// sawErrors is set if the compiler reported one, as opposed to a check.
	sawErrors bool
	// failure says why the findings cannot be trusted to be all.
	failure string
}

// analyse runs clang-tidy once.
func (l *linter) analyse(ctx context.Context, in *tidyInput, config *tidyConfig, scratch string, timeout time.Duration) (analysis, error) {
	select {
	case l.analysing <- struct{}{}:
		defer func() { <-l.analysing }()
	case <-ctx.Done():
		return analysis{}, ctx.Err()
	}
	if err := in.prepare(scratch); err != nil {
		return analysis{}, err
	}
	defer os.RemoveAll(in.dir)
	// Nothing is written there for a clean file.
	export := filepath.Join(in.dir, "findings.yaml")
	args := append(checksOption(config.globs), "--quiet", "--use-color=false", "-p="+in.dir, "--export-fixes="+export)
	if in.overlay != "" {
		args = append(args, "--vfsoverlay="+in.overlay)
	}
	if !config.filtersHeaders {
		args = append(args, "--header-filter=.*")
	}
	stdout, stderr, result, err := l.opts.Runner.Output(ctx, proc.Command{
		Path: l.program.Path, Args: append(args, in.file), Dir: l.opts.FS.Root(), Timeout: timeout,
	})
	if err != nil {
		return analysis{}, err
	}
	// One write, so that the files' output does not interleave.
	job.Log(ctx).Write(slices.Concat([]byte("clang-tidy "+in.path+"\n"), stdout, stderr))

	said := string(stderr)
	a := analysis{path: in.path, doubt: in.command.Doubt, sawErrors: strings.Contains(said, "Error while processing")}
	a.findings, err = readExport(export)
	explained := result.ExitCode == 1 && slices.ContainsFunc(a.findings, func(f tidyout.Finding) bool { return f.Level == "Error" })
	a.findings = in.ownFindings(a.findings)
	switch {
	case result.TimedOut:
		a.failure = fmt.Sprintf("clang-tidy ran past %v; raise timeout_seconds", timeout)
	case err != nil:
		a.failure = "clang-tidy's findings cannot be read: " + l.readable(err.Error())
	case !result.OK() && !explained:
		a.failure = fmt.Sprintf("clang-tidy ended with %s: %s", ending(result), l.readable(said))
	case strings.Contains(said, "Compile command not found"), strings.Contains(said, "Running without flags"):
		a.failure = "the compilation database has no command for it"
	default:
		a.failure = l.readable(tidyout.Unparsable(said))
	}
	return a, nil
}

func readExport(path string) ([]tidyout.Finding, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && info.Size() > limit.FileSize:
		return nil, errors.New("there are too many; narrow checks, or set HeaderFilterRegex")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return tidyout.ParseExport(data)
}
