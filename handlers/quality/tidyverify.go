package quality

import (
	"context"
	"path/filepath"
	"slices"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/quality/tidyout"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// unknownNames returns the names that mean nothing to clang-tidy, in the call's globs and in a folder's configuration.
func (l *linter) unknownNames(ctx context.Context, dir string) ([]tidyout.Unknown, error) {
	verifies, question, globs := l.program.AtLeast("15"), "--verify-config", l.checks
	if !verifies {
		question, globs = "--dump-config", "*"
	}
	dump, stderr, err := l.ask(ctx, dir, question, globs)
	if err != nil || l.program.AtLeast("19") {
		return tidyout.ParseUnknown(stderr), err
	}
	listed, _, err := l.ask(ctx, dir, "--list-checks", "*")
	if err != nil {
		return nil, err
	}
	checks := tidyout.ParseChecks(listed)
	unknown := tidyout.UnknownChecks("", l.checks, checks, verifies)
	dumped, dumpErr := tidyout.ParseSettings(dump)
	for file := nearest(dir, tidyConfigName); file != ""; {
		// clang-tidy itself complains of a file that it cannot read.
		text, _ := hostfs.Read(file, limit.FileSize)
		settings, _ := tidyout.ParseSettings(string(text))
		unknown = append(unknown, tidyout.UnknownChecks(file, settings.Globs(), checks, verifies)...)
		if !verifies && dumpErr == nil {
			unknown = append(unknown, settings.UnknownOptions(file, dumped)...)
		}
		folder := filepath.Dir(file)
		if !settings.InheritParentConfig || folder == filepath.Dir(folder) {
			break
		}
		file = nearest(filepath.Dir(folder), tidyConfigName)
	}
	options := slices.DeleteFunc(tidyout.ParseUnknown(stderr), func(u tidyout.Unknown) bool { return !u.Option })
	return append(unknown, options...), nil
}
