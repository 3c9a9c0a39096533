package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/proc"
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

// IgnoreState returns a value that changes with the index, the settings and the ignore
// files of the workspace's repository, other than the .gitignore files in the workspace.
// As a rule it starts no process.
func (g *Git) IgnoreState(ctx context.Context) (string, error) {
	repo, err := g.Repository(ctx)
	if err != nil {
		return "", err
	}
	env := g.runner.Env()
	userDir := cmp.Or(proc.Getenv(env, "XDG_CONFIG_HOME"), filepath.Join(homeOf(env), ".config"))
	files := append(slices.Clip(repo.sources),
		cmp.Or(repo.excludes, filepath.Join(userDir, "git", "ignore")),
		filepath.Join(repo.CommonDir, "info", "exclude"))
	dir := g.dir
	for range strings.Count(repo.Prefix, "/") {
		dir = filepath.Dir(dir)
		files = append(files, filepath.Join(dir, ".gitignore"))
	}
	state := fingerprint(files)
	// The index is too large to hash. A path that comes or goes changes its size, or else its time.
	if index, err := os.Stat(filepath.Join(repo.GitDir, "index")); err == nil {
		state += fmt.Sprint(index.Size(), index.ModTime().UnixNano())
	}
	return state, nil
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
