package gitcmd

import (
	"context"
	"errors"
	"strings"
)

// Ignored calls emit with each untracked file and folder below the absolute path
// dir that git ignores. A path starts at dir, and a folder's ends in a slash. What
// is in an ignored folder is left out. A folder that merely holds nothing but
// ignored things is given too, and then so are they. Git does not look into other
// repositories below dir, and dir itself must not be ignored.
func (g *Git) Ignored(ctx context.Context, dir string, emit func(path string)) error {
	return g.listIn(ctx, dir, Command{
		Args: []string{"ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"},
		Stdout: Fields(func(path string) error {
			if path != "./" {
				emit(path)
			}
			return nil
		}),
	})
}

// MatchingIgnoreRules returns those of the paths that an ignore rule covers, tracked or
// not. They start at top, which is the absolute path of a working tree.
func (g *Git) MatchingIgnoreRules(ctx context.Context, top string, paths ...string) (matching []string, err error) {
	// The dot keeps a name that starts with a colon from being taken for a pathspec's magic.
	const here = "./"
	err = g.listIn(ctx, top, Command{
		Args:  []string{"check-ignore", "-z", "--stdin", "--no-index"},
		Stdin: strings.NewReader(here + strings.Join(paths, "\x00"+here) + "\x00"),
		Stdout: Fields(func(path string) error {
			matching = append(matching, strings.TrimPrefix(path, here))
			return nil
		}),
	})
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Status == 1 {
		return nil, nil
	}
	return matching, err
}

// listIn runs a command in any folder, in one process. The command must neither read
// the files' content nor write, since that repository's filters are not looked up.
func (g *Git) listIn(ctx context.Context, dir string, c Command) error {
	program, err := g.program(ctx)
	if err != nil {
		return err
	}
	return New(dir, g.runner, g.tools).run(ctx, Repository{program: program.Path}, c)
}
