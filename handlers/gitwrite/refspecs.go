package gitwrite

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// branchesNamed is how many branches an approval spells out for one pattern.
const branchesNamed = 10

// localTargets puts into words what a remote's refspecs write, other than
// remote-tracking branches and new tags. It returns "" if that is nothing.
func (h *Handler) localTargets(ctx context.Context, remote string) (string, error) {
	settings, err := h.git.Output(ctx, "config", "--list", "-z")
	if err != nil {
		return "", err
	}
	var words []string
	for setting := range strings.SplitSeq(settings, "\x00") {
		refspec, isRefspec := strings.CutPrefix(setting, "remote."+remote+".fetch\n")
		target, forced := destination(refspec), strings.HasPrefix(refspec, "+")
		if !isRefspec || target == "" || strings.HasPrefix(target, "refs/remotes/") ||
			strings.HasPrefix(target, "refs/tags/") && !forced {
			continue
		}
		what, err := h.describeTarget(ctx, target)
		if err != nil {
			return "", err
		}
		if forced {
			words = append(words, "overwrite "+what)
		} else {
			words = append(words, "move "+what)
		}
	}
	return strings.Join(words, " and "), nil
}

// destination returns the full name or pattern of the refs that a refspec writes, or "".
func destination(refspec string) string {
	_, target, _ := strings.Cut(refspec, ":")
	switch first, _, isNested := strings.Cut(target, "/"); {
	case target == "" || isNested && first == "refs":
		return target
	case isNested && slices.Contains([]string{"heads", "tags", "remotes"}, first):
		return "refs/" + target
	}
	return "refs/heads/" + target
}

// describeTarget names a ref, or a pattern and the local branches that it matches now.
func (h *Handler) describeTarget(ctx context.Context, target string) (string, error) {
	prefix, suffix, isPattern := strings.Cut(target, "*")
	if branch, isBranch := strings.CutPrefix(target, "refs/heads/"); isBranch && !isPattern {
		return "the local branch " + inWords([]string{branch}), nil
	}
	var branches []string
	err := h.eachRef(ctx, func(name, _ string) {
		branch, isBranch := strings.CutPrefix(name, "refs/heads/")
		if rest, ok := strings.CutPrefix(name, prefix); ok && isBranch && isPattern && strings.HasSuffix(rest, suffix) {
			branches = append(branches, branch)
		}
	})
	what := inWords([]string{target})
	if len(branches) == 0 {
		return what, err
	}
	named := inWords(branches[:min(len(branches), branchesNamed)])
	if more := len(branches) - branchesNamed; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s (the local branches %s)", what, named), err
}
