package bisect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// A commit is one of the history.
type commit struct {
	hash, subject string
	parents       []string
}

func short(hash string) string { return hash[:12] }

// readLine returns commits that lead from an ancestor to a descendant, both included, each the
// parent of the next. At a merge it takes the first parent that descends from the ancestor.
func readLine(ctx context.Context, git *gitcmd.Git, ancestor, descendant string) ([]commit, error) {
	known := map[string]commit{}
	for _, selection := range [][]string{{"--ancestry-path", ancestor + ".." + descendant}, {"-1", ancestor}} {
		err := git.Run(ctx, gitcmd.Command{
			Args: slices.Concat([]string{"log", "-z", "--no-follow", "--format=%H%x00%P%x00%s"}, selection, []string{"--"}),
			Stdout: gitcmd.Records(3, func(r []string) error {
				known[r[0]] = commit{r[0], bound.Start(r[2], limit.LocationText), strings.Fields(r[1])}
				return nil
			}),
		})
		if err != nil {
			return nil, err
		}
	}
	line := []commit{known[descendant]}
	for c := line[0]; c.hash != ancestor; line = append(line, c) {
		i := slices.IndexFunc(c.parents, func(parent string) bool { return known[parent].hash != "" })
		if i < 0 {
			return nil, errors.New("git gave a history with a gap")
		}
		c = known[c.parents[i]]
	}
	slices.Reverse(line)
	return line, nil
}

// mergeBase returns the newest ancestor that two commits share, or "".
func mergeBase(ctx context.Context, git *gitcmd.Git, a, b string) (string, error) {
	hash, err := git.Output(ctx, "merge-base", a, b)
	if exit, ok := errors.AsType[*gitcmd.ExitError](err); ok && exit.Status == 1 {
		return "", nil
	}
	return strings.TrimSpace(hash), err
}
