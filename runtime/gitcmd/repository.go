package gitcmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// A Repository is where the workspace lies in git's eyes.
type Repository struct {
	// Prefix leads from the top of the working tree to the workspace: "" or such as "libs/a/".
	Prefix string
	// GitDir and CommonDir are absolute. They differ in a linked worktree.
	GitDir, CommonDir string

	program string
	filters []string // the names of the configured filter drivers
	hooks   []string // the names of the configured hooks
	// excludes is the file that core.excludesFile names, if any.
	excludes string
	// sources are the files, present or not, that all of this was learnt from.
	sources []string
	// state is their fingerprint from before it was learnt, or "" if there is none to trust.
	state string
}

// Rel turns a path from the top of the working tree, as -z prints them, into
// one from the workspace.
func (r Repository) Rel(path string) (rel string, inside bool) {
	return strings.CutPrefix(path, r.Prefix)
}

// Repository finds the workspace's repository. It asks git again only when the
// content of a file that could change the answer has changed.
func (g *Git) Repository(ctx context.Context) (Repository, error) {
	program, err := g.program(ctx)
	if err != nil {
		return Repository{}, err
	}
	g.mu.Lock()
	known := g.known
	g.mu.Unlock()
	state := fingerprint(known.sources)
	if known.state == state && known.program == program.Path {
		return known, nil
	}
	repo, complete, err := g.discover(ctx, program.Path)
	if err != nil {
		return Repository{}, err
	}
	// A fingerprint that is taken after git has read a file could hide a change in between.
	if complete && slices.Equal(repo.sources, known.sources) {
		repo.state = state
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.known = repo
	return repo, nil
}

// program finds a git that is new enough.
func (g *Git) program(ctx context.Context) (toolchain.Program, error) {
	program, err := g.tools.Find(ctx, toolchain.Git)
	if err == nil && !program.AtLeast(minimumVersion) {
		err = fault.New(errcode.ToolUnavailable, "git %s is too old", program.Version).
			WithHint("install git %s or later", minimumVersion)
	}
	return program, err
}

// discover also reports whether the sources are all known.
func (g *Git) discover(ctx context.Context, program string) (repo Repository, complete bool, err error) {
	repo.program = program
	var places strings.Builder
	// The prefix comes last, since a folder's name may hold a newline.
	err = g.run(ctx, repo, Command{Stdout: &places, Args: []string{
		"rev-parse", "--is-inside-work-tree", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel", "--show-prefix"}})
	if err != nil {
		return repo, false, err
	}
	lines := strings.SplitN(strings.TrimSuffix(places.String(), "\n"), "\n", 5)
	if len(lines) < 5 || lines[0] != "true" {
		return repo, false, notARepository()
	}
	repo.GitDir, repo.CommonDir, repo.Prefix = lines[1], lines[2], lines[4]

	var fields []string
	err = g.run(ctx, repo, Command{Args: []string{"config", "--list", "-z", "--show-origin", "--includes"}, Stdout: Fields(func(field string) error {
		fields = append(fields, field)
		return nil
	})})
	if err != nil {
		return repo, false, err
	}
	env := g.runner.Env()
	repo.sources = usualSources(g.dir, repo, env)
	complete = repo.readConfig(fields, lines[3], homeOf(env))
	slices.Sort(repo.sources)
	slices.Sort(repo.filters)
	slices.Sort(repo.hooks)
	repo.hooks = slices.Compact(repo.hooks)
	repo.sources, repo.filters = slices.Compact(repo.sources), slices.Compact(repo.filters)
	return repo, complete, nil
}

// readConfig takes the filters, the hooks and the sources from pairs of an origin
// and a setting. It reports whether it could place every included file.
func (r *Repository) readConfig(fields []string, top, home string) (complete bool) {
	complete = true
	for i := 0; i+1 < len(fields); i += 2 {
		file, fromFile := strings.CutPrefix(fields[i], "file:")
		if !fromFile {
			continue
		}
		file = joinUncleaned(top, file)
		r.sources = append(r.sources, file)
		key, value, _ := strings.Cut(fields[i+1], "\n")
		section, rest, _ := strings.Cut(key, ".")
		switch dot := strings.LastIndexByte(rest, '.'); {
		case section == "filter" && dot >= 0:
			r.filters = append(r.filters, rest[:dot])
		case section == "hook" && dot >= 0:
			r.hooks = append(r.hooks, rest[:dot])
		case key == "core.excludesfile":
			if r.excludes = joinUncleaned(top, value); strings.HasPrefix(value, "~/") {
				r.excludes = home + value[1:]
			}
		case section != "include" && section != "includeif":
		case strings.HasPrefix(value, "~/"):
			r.sources = append(r.sources, home+value[1:])
		case strings.HasPrefix(value, "~"), strings.HasPrefix(value, "%("):
			complete = false
		default:
			// An included file that is empty or missing is no setting's origin.
			folder, _ := filepath.Split(file)
			r.sources = append(r.sources, joinUncleaned(folder, value))
		}
	}
	return complete
}

// usualSources lists what decides which repository git finds, and the files
// that it would read settings from if they had any.
func usualSources(dir string, repo Repository, env []string) []string {
	home := homeOf(env)
	sources := []string{
		filepath.Join(repo.CommonDir, "config"),
		filepath.Join(repo.GitDir, "config.worktree"),
		filepath.Join(repo.GitDir, "commondir"),
		filepath.Join(repo.GitDir, "HEAD"), // an include can depend on the branch
		filepath.Join(home, ".gitconfig"),
		filepath.Join(cmp.Or(proc.Getenv(env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
		proc.Getenv(env, "GIT_CONFIG_GLOBAL"),
		cmp.Or(proc.Getenv(env, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		filepath.Join(repo.program, "..", "..", "etc", "gitconfig"),
	}
	for range strings.Count(repo.Prefix, "/") + 1 {
		// Any of these can make a folder on the way up a repository.
		sources = append(sources, filepath.Join(dir, ".git"), filepath.Join(dir, ".git", "HEAD"), filepath.Join(dir, ".git", "config"), filepath.Join(dir, "HEAD"))
		dir = filepath.Dir(dir)
	}
	return sources
}

func homeOf(env []string) string {
	return cmp.Or(proc.Getenv(env, "HOME"), proc.Getenv(env, "USERPROFILE"))
}

// joinUncleaned does not clean the path, since ".." after a link is not the folder before it.
func joinUncleaned(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// fingerprint hashes content, since times miss two writes in one tick.
func fingerprint(files []string) string {
	sum := sha256.New()
	for _, name := range files {
		info, err := os.Stat(name)
		if err != nil {
			fmt.Fprint(sum, "\x00absent")
			continue
		}
		fmt.Fprint(sum, "\x00", info.Mode())
		if !info.Mode().IsRegular() {
			continue
		}
		if file, err := os.Open(name); err == nil {
			content, _ := io.ReadAll(io.LimitReader(file, 1<<20))
			file.Close()
			fmt.Fprint(sum, info.Size(), "\x00")
			sum.Write(content)
			if int64(len(content)) < info.Size() {
				fmt.Fprint(sum, info.ModTime().UnixNano())
			}
		}
	}
	return string(sum.Sum(nil))
}
