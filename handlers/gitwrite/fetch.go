package gitwrite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
)

// DescribeFetch checks a call of git__fetch, and puts it into words. They hold
// the URLs and the local refs that it can move, so an approval is void once one
// of those has changed.
func (h *Handler) DescribeFetch(ctx context.Context, in api.GitFetchInput) (string, error) {
	remotes, err := h.remotes(ctx, in.Remote)
	var words []string
	for _, remote := range remotes {
		word := fmt.Sprintf("%s (%s)", inWords([]string{remote.Name}), inWords([]string{remote.URL}))
		targets, err := h.localTargets(ctx, remote.Name)
		if err != nil {
			return "", err
		}
		if targets != "" {
			word += ", which can " + targets
		}
		words = append(words, word)
	}
	return "fetch " + strings.Join(words, ", "), err
}

// Fetch implements git__fetch. It is an error only if no remote was fetched.
func (h *Handler) Fetch(ctx context.Context, in api.GitFetchInput) (out api.GitFetchOutput, err error) {
	h.fetching.Lock()
	defer h.fetching.Unlock()
	remotes, err := h.remotes(ctx, in.Remote)
	if err != nil {
		return out, err
	}
	before := map[string]string{}
	if err := h.eachRef(ctx, func(name, hash string) { before[name] = hash }); err != nil {
		return out, err
	}
	var failure error
	for _, remote := range remotes {
		err := h.git.Run(ctx, gitcmd.Command{Connects: true, Args: []string{"fetch", "--no-prune", "--no-recurse-submodules", "--", remote.Name}})
		if err != nil {
			failure = err
			out.Failures = append(out.Failures, remote.Name+": "+fault.From(err).Message)
		} else {
			out.Remotes = append(out.Remotes, remote.Name)
		}
	}
	err = h.eachRef(ctx, func(name, hash string) {
		if before[name] != hash {
			out.Updated = append(out.Updated, api.GitFetchedRef{Name: name, Old: before[name], New: hash})
		}
	})
	if len(out.Remotes) > 0 {
		return out, err
	}
	failed := fault.New(fault.From(failure).Code, "%s", strings.Join(out.Failures, "\n"))
	if len(out.Updated) > 0 { // as when git refuses to move one tag
		return out, failed.WithHint("the fetch was partial, and moved %d of the refs; the user can run `git fetch` in a terminal for the rest", len(out.Updated))
	}
	return out, failed.WithHint("no password is ever asked for; the user can run `git fetch` in a terminal")
}

func (h *Handler) eachRef(ctx context.Context, visit func(name, hash string)) error {
	return h.git.EachRef(ctx, nil, []string{"refname", "objectname", "symref"}, func(ref []string) {
		if ref[2] == "" {
			visit(ref[0], ref[1])
		}
	})
}

// remotes returns the configured remote with the name, or all of them for "".
func (h *Handler) remotes(ctx context.Context, name string) ([]gitcmd.Remote, error) {
	remotes, err := h.git.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, remote := range remotes {
		names = append(names, remote.Name)
	}
	switch i := slices.Index(names, name); {
	case len(remotes) == 0:
		return nil, fault.New(errcode.InvalidArguments, "the repository has no remote").WithHint("the user can add one with `git remote add`")
	case name == "":
		return remotes, nil
	case i >= 0:
		return remotes[i : i+1], nil
	}
	return nil, fault.New(errcode.InvalidArguments, "no remote is named %.100q", gitcmd.PublicURL(name)).WithHint("the remotes are %s; a URL is not accepted", inWords(names))
}
