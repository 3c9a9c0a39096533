package quality

import (
	"context"
	"errors"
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
	// defaultChecks are on where there is no file. They are clang-tidy's own default before version 22.
	defaultChecks = "clang-analyzer-*"
	noTidyConfig  = "there is no .clang-tidy, so only " + defaultChecks + " is on; pass checks for more"
)

var errNoChecks = errors.New("no check is enabled for any of the files")

// A linter runs clang-tidy for one call.
type linter struct {
	*Handler
	program toolchain.Program
	checks  string // the call's globs
}

// A tidyConfig is what applies to the files in one folder.
type tidyConfig struct {
	// globs are given to clang-tidy, and checks are what they and the files turn on.
	globs          string
	checks         []string
	filtersHeaders bool
	// faults are misspelt names, each of which silently leaves something unchecked.
	faults []wire.Diagnostic
}

func (h *Handler) newLinter(ctx context.Context, checks string) (*linter, error) {
	program, err := h.opts.Tools.Find(ctx, toolchain.ClangTidy)
	return &linter{Handler: h, program: program, checks: strings.TrimSpace(checks)}, err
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
	config.globs = l.checks
	if nearest(dir, tidyConfigName) == "" {
		config.globs = strings.TrimSuffix(defaultChecks+","+l.checks, ",")
	}
	var listed, complaints, dump string
	var unknowns []tidyout.Unknown
	questions := []func(ctx context.Context) error{
		func(ctx context.Context) (err error) {
			listed, complaints, err = l.ask(ctx, dir, "--list-checks", config.globs)
			return err
		},
		func(ctx context.Context) (err error) {
			dump, _, err = l.ask(ctx, dir, "--dump-config", config.globs)
			return err
		},
		func(ctx context.Context) (err error) {
			unknowns, err = l.unknownNames(ctx, dir)
			return err
		},
	}
	err = inParallel(ctx, len(questions), func(ctx context.Context, i int) error { return questions[i](ctx) })
	if err != nil {
		return config, err
	}
	if complaint := tidyout.Unparsable(complaints); complaint != "" {
		return config, fault.New(errcode.InvalidConfig, "%s", l.readable(complaint))
	}
	config.checks, config.filtersHeaders = tidyout.ParseChecks(listed), tidyout.FiltersHeaders(dump)
	if len(config.checks) == 0 && !strings.Contains(strings.ToLower(complaints), "no checks enabled") {
		return config, fault.New(errcode.ToolFailed, "clang-tidy listed no checks: %s", l.readable(complaints))
	}
	for _, unknown := range unknowns {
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
		Path: l.program.Path, Args: append(checksOption(checks), question, filepath.Join(dir, "any.cpp"), "--"),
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
		return nil, errNoChecks
	}
	return configs, nil
}
