package quality

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/quality/tidyout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

const (
	tidyConfigName = ".clang-tidy"
	noTidyConfig   = "there is no .clang-tidy, so only clang-analyzer-* is on; pass checks for more"
)

// A linter runs clang-tidy for one call.
type linter struct {
	*Handler
	program string
	checks  string // the call's globs
}

// A tidyConfig is what applies to the files in one folder.
type tidyConfig struct {
	checks         []string
	filtersHeaders bool
	// faults are misspelt names, each of which silently leaves something unchecked.
	faults []wire.Diagnostic
}

func (h *Handler) newLinter(ctx context.Context, checks string) (*linter, error) {
	program, err := h.opts.Tools.Find(ctx, toolchain.ClangTidy)
	return &linter{Handler: h, program: program.Path, checks: strings.TrimSpace(checks)}, err
}

// TidyListChecks serves clang_tidy__list_checks.
func (h *Handler) TidyListChecks(ctx context.Context, in api.ClangTidyListChecksInput) (out api.ClangTidyListChecksOutput, err error) {
	rel, err := h.opts.FS.Resolve(in.Path)
	if err != nil {
		return out, err
	}
	dir := h.opts.FS.Abs(rel)
	if info, err := os.Stat(dir); err != nil {
		return out, fault.New(errcode.FileNotFound, "there is no %s", rel)
	} else if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	l, err := h.newLinter(ctx, in.Checks)
	if err != nil {
		return out, err
	}
	config, err := l.loadConfig(ctx, dir)
	if err != nil {
		return out, err
	}
	out.Total, out.Checks = len(config.checks), config.checks[min(in.Offset, len(config.checks)):]
	for _, d := range config.faults {
		out.Warnings = append(out.Warnings, d.Path+": "+d.Message)
	}
	if l.checks == "" && nearest(dir, tidyConfigName) == "" {
		out.Warnings = append(out.Warnings, noTidyConfig)
	}
	return out, nil
}

// loadConfig asks about a folder. clang-tidy itself passes over a broken file
// and a misspelt check, and reports the code as clean.
func (l *linter) loadConfig(ctx context.Context, dir string) (config tidyConfig, err error) {
	questions := []string{"--verify-config", "--list-checks", "--dump-config"}
	var stdout, stderr [3]string
	err = inParallel(ctx, len(questions), func(ctx context.Context, i int) (err error) {
		stdout[i], stderr[i], err = l.ask(ctx, dir, questions[i], l.checks)
		return err
	})
	if err != nil {
		return config, err
	}
	if complaint := tidyout.Unparsable(stderr[1]); complaint != "" {
		return config, fault.New(errcode.InvalidConfig, "%s", l.readable(complaint))
	}
	config.checks, config.filtersHeaders = tidyout.ParseChecks(stdout[1]), tidyout.FiltersHeaders(stdout[2])
	if len(config.checks) == 0 && !strings.Contains(strings.ToLower(stderr[1]), "no checks enabled") {
		return config, fault.New(errcode.ToolFailed, "clang-tidy listed no checks: %s", l.readable(stderr[1]))
	}
	for _, unknown := range tidyout.ParseUnknown(stderr[0]) {
		if unknown.Origin != "" {
			if d, matters := l.configFault(unknown); matters {
				config.faults = append(config.faults, d)
			}
		} else if tidyout.Enables(l.checks, unknown.Name) >= 0 {
			return config, l.unknownCheck(ctx, dir, unknown)
		}
	}
	return config, nil
}

// ask runs clang-tidy on no code. The file only says where to look for a config.
func (l *linter) ask(ctx context.Context, dir, question, checks string) (stdout, stderr string, err error) {
	out, errOut, result, err := l.opts.Runner.Output(ctx, proc.Command{
		Path: l.program, Args: append(checksOption(checks), question, filepath.Join(dir, "any.cpp"), "--"),
		Dir: dir, Timeout: limit.TidyTimeout, Trusted: true,
	})
	if err == nil && !result.OK() && result.ExitCode != 1 {
		err = fault.New(errcode.ToolFailed, "clang-tidy %s ended with %s: %s", question, ending(result), l.readable(string(errOut)))
	}
	return string(out), string(errOut), err
}

func checksOption(checks string) []string {
	if checks == "" {
		return nil
	}
	return []string{"--checks=" + checks}
}

// configFault places an unknown name in its file.
func (l *linter) configFault(unknown tidyout.Unknown) (d wire.Diagnostic, matters bool) {
	locator := place.NewLocator(l.opts.FS)
	d = wire.Diagnostic{Severity: wire.SeverityError, Kind: "lint", Code: "verify-config", Message: l.readable(unknown.Message), Location: locator.At(unknown.Origin, 0, 0)}
	raw, err := os.ReadFile(unknown.Origin) // it may lie above the workspace
	if err != nil {
		return d, true
	}
	text := string(raw)
	if offset := tidyout.Enables(text, unknown.Name); offset >= 0 {
		d.Location = locator.At(unknown.Origin, 1+strings.Count(text[:offset], "\n"), offset-strings.LastIndexByte(text[:offset], '\n'))
		return d, true
	}
	return d, unknown.Option || !strings.Contains(text, "-"+unknown.Name)
}

func (l *linter) unknownCheck(ctx context.Context, dir string, unknown tidyout.Unknown) error {
	hint := `clang_tidy__list_checks with checks "*" lists them all`
	all, _, _ := l.ask(ctx, dir, "--list-checks", "*")
	if near := fault.Nearest(strings.Trim(unknown.Name, "*"), tidyout.ParseChecks(all), 3); len(near) > 0 {
		hint = fmt.Sprintf("did you mean %s? %s", strings.Join(near, ", "), hint)
	}
	return fault.New(errcode.InvalidArguments, "checks: %s", l.readable(unknown.Message)).WithHint("%s", hint)
}

// loadConfigs returns each source's config, asking once for each .clang-tidy.
func (l *linter) loadConfigs(ctx context.Context, sources []source, r *tidyReport) ([]*tidyConfig, error) {
	configs := make([]*tidyConfig, len(sources))
	byFile := map[string]*tidyConfig{}
	for i, s := range sources {
		dir := filepath.Dir(l.opts.FS.Abs(s.path))
		file := nearest(dir, tidyConfigName)
		if byFile[file] == nil {
			config, err := l.loadConfig(ctx, dir)
			if err != nil {
				return nil, err
			}
			byFile[file] = &config
			r.addConfigFaults(config.faults)
			if file == "" && l.checks == "" {
				r.warn(noTidyConfig)
			}
		}
		configs[i] = byFile[file]
	}
	if !slices.ContainsFunc(configs, func(c *tidyConfig) bool { return len(c.checks) > 0 }) && len(r.findings) == 0 {
		return nil, fault.New(errcode.InvalidArguments, "no check is enabled for %s", sources[0].path).
			WithHint(`pass checks such as "bugprone-*"; clang_tidy__list_checks lists them`)
	}
	return configs, nil
}
