package revision

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

const submoduleMode = "160000"

// listCommit adds a commit's files, with those of its submodules. repository is "" or a submodule's folder with a slash.
func (c *Checkout) listCommit(ctx context.Context, repository, commit string, want map[string]wanted) error {
	submodules := map[string]string{}
	git := c.user.Git
	if repository != "" {
		git = c.gitAt(repository)
	}
	err := git.Run(ctx, gitcmd.Command{
		Args: []string{"ls-tree", "-r", "-z", "--full-tree", commit},
		Stdout: gitcmd.Fields(func(entry string) error {
			head, name, _ := strings.Cut(entry, "\t")
			fields := strings.Fields(head) // The mode, the type and the hash.
			if fields[0] == submoduleMode {
				submodules[repository+name] = fields[2]
			} else if filepath.IsLocal(name) {
				want[repository+name] = wanted{origin: fields[0] + " " + fields[2], repository: repository, commit: commit}
			}
			return nil
		}),
	})
	if err != nil {
		return err
	}
	for folder, commit := range submodules {
		if !hostfs.HasEntry(filepath.Join(c.top, folder, ".git")) {
			// The user's own build does without one that is not initialised.
			if entries, err := os.ReadDir(filepath.Join(c.top, folder)); err != nil || len(entries) > 0 {
				c.lack("the submodule " + folder)
			}
			continue
		}
		if err := c.listCommit(ctx, folder+"/", commit, want); errors.As(err, new(*gitcmd.ExitError)) {
			c.lack("commit " + commit[:12] + " of the submodule " + folder)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// writeBlobs has git write those of the files that are blobs, with the line endings of a checkout.
// It returns those whose content only a filter could have given.
func (c *Checkout) writeBlobs(
	ctx context.Context, root *os.Root, names []string, want map[string]wanted,
) (incomplete []string, err error) {
	byRepository := map[string][]string{}
	for _, name := range names {
		if file := want[name]; file.kind == blob {
			byRepository[file.repository] = append(byRepository[file.repository], name[len(file.repository):])
		}
	}
	for repository, names := range byRepository {
		var entries strings.Builder
		for _, name := range names {
			entries.WriteString(want[repository+name].origin + "\t" + name + "\x00")
		}
		git := c.gitAt(repository)
		if err := c.checkOut(ctx, git, entries.String(), filepath.Join(c.files, repository)); err != nil {
			return nil, err
		}
		unfiltered, err := c.replaceFiltered(ctx, git, root, want[repository+names[0]], names)
		if err != nil {
			return nil, err
		}
		incomplete = append(incomplete, unfiltered...)
	}
	return incomplete, nil
}

// checkOut writes entries, as update-index reads them, below a folder. It goes through an index of the checkout's own.
func (c *Checkout) checkOut(ctx context.Context, git *gitcmd.Git, entries, folder string) error {
	index := filepath.Join(c.dir, "index")
	// A server that was killed leaves these behind.
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return err
	}
	// With either setting on, git would write to the repository.
	env := []string{"GIT_INDEX_FILE=" + index, "GIT_CONFIG_PARAMETERS='core.splitIndex=false' 'core.sparseCheckout=false'"}
	err := git.Run(ctx, gitcmd.Command{
		Args: []string{"update-index", "-z", "--index-info"}, Env: env, Stdin: strings.NewReader(entries),
	})
	if err != nil {
		return err
	}
	return git.Run(ctx, gitcmd.Command{
		Args: []string{"checkout-index", "--all", "--force", "--prefix=" + filepath.ToSlash(folder) + "/"}, Env: env,
	})
}

// replaceFiltered makes up for the filters that were not run, such as Git LFS's: a file that the user has
// as it is in the commit is copied. It returns the others. names are those of one repository, of which file is one.
func (c *Checkout) replaceFiltered(
	ctx context.Context, git *gitcmd.Git, root *os.Root, file wanted, names []string,
) (unfiltered []string, err error) {
	filtered, err := git.Filtered(ctx, names)
	if err != nil || len(filtered) == 0 {
		return nil, err
	}
	differing, err := git.Output(ctx, "diff-index", "-z", "--name-only", "--no-renames", file.commit)
	if err != nil {
		return nil, err
	}
	differs := strings.Split(differing, "\x00")
	for _, name := range filtered {
		if slices.Contains(differs, name) {
			unfiltered = append(unfiltered, file.repository+name)
			c.lack("the filtered content of " + file.repository + name)
		} else if err := c.copyFile(root, file.repository+name, time.Time{}); err != nil {
			return nil, err
		}
	}
	return unfiltered, nil
}
