package gitcmd

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// inherited is all that git gets of the server's environment: enough to run,
// and to find the user's own configuration.
var inherited = []string{
	"PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "TZ", "SUDO_UID", "LD_LIBRARY_PATH", "DEVELOPER_DIR",
	"USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SYSTEMROOT", "PROGRAMDATA", "TMP", "TEMP",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES",
}

// noProtocols is an empty list. Unlike protocol.allow, it outranks a protocol's own setting.
const noProtocols = "GIT_ALLOW_PROTOCOL="

var variables = []string{
	"LC_ALL=C",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_NO_LAZY_FETCH=1",
	noProtocols,
}

// settings outrank every configuration file.
var settings = [][2]string{
	// These name programs, or lead to them.
	{"core.fsmonitor", ""}, // before git 2.36, "false" is a program's name
	{"core.hooksPath", os.DevNull},
	{"log.showSignature", "false"},
	{"format.pretty", "medium"}, // %G? checks signatures
	{"gpg.program", os.DevNull},
	{"gpg.ssh.program", os.DevNull},
	{"gpg.x509.program", os.DevNull},
	{"log.diffMerges", "separate"}, // remerge runs merge drivers
	// These start git in a submodule, under its own configuration.
	{"diff.submodule", "short"},
	{"status.submoduleSummary", "false"},
	{"submodule.recurse", "false"},
	// These write.
	{"diff.autoRefreshIndex", "false"}, // so --name-only lists files that were only touched; --numstat does not
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	// These change the output.
	{"color.ui", "false"},
	{"color.status", "false"},
	{"core.quotePath", "false"},
	{"diff.orderFile", "/dev/null"}, // git's own name for none, on Windows too
	{"diff.relative", "false"},
	{"diff.suppressBlankEmpty", "false"},
	{"i18n.logOutputEncoding", "UTF-8"},
	{"status.showUntrackedFiles", "normal"},
}

// switchesOf returns what must follow a subcommand, where no setting will do.
func switchesOf(subcommand string) []string {
	diff := []string{"--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--src-prefix=a/", "--dst-prefix=b/"}
	switch subcommand {
	case "diff", "diff-files", "diff-index", "diff-tree":
		return diff
	case "log", "show", "stash list", "stash show":
		return append(diff, "--no-show-signature")
	case "status":
		return []string{"--ignore-submodules=dirty"}
	case "blame":
		return []string{"--no-textconv", "--no-ignore-revs-file"}
	case "branch", "tag":
		return []string{"--no-color", "--no-column"}
	}
	return nil
}

func arguments(c Command) []string {
	words := 1
	if c.Args[0] == "stash" && len(c.Args) > 1 {
		words = 2
	}
	literal, paths := "--literal-pathspecs", c.Paths
	if len(c.Except) > 0 || c.Args[0] == "check-ignore" { // check-ignore refuses literal paths
		literal, paths = "--no-literal-pathspecs", nil
		for _, path := range c.Paths {
			paths = append(paths, ":(literal)"+path)
		}
		for _, path := range c.Except {
			paths = append(paths, ":(literal,exclude)"+path)
		}
	}
	args := slices.Concat([]string{"--no-pager", "--no-optional-locks", literal},
		c.Args[:words], switchesOf(strings.Join(c.Args[:words], " ")), c.Args[words:])
	if len(paths) > 0 {
		args = append(append(args, "--"), paths...)
	}
	return args
}

// environment returns all of git's environment, with the repository's filters and hooks turned off.
func environment(server []string, repo Repository) []string {
	env := slices.DeleteFunc(server, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(inherited, strings.ToUpper(name))
	})
	all := slices.Clone(settings)
	for _, name := range repo.filters {
		key := "filter." + name
		all = append(all, [][2]string{{key + ".clean", ""}, {key + ".smudge", ""}, {key + ".process", ""}, {key + ".required", "false"}}...)
	}
	// Since git 2.54 the configuration can name hooks, which core.hooksPath does not reach.
	for _, name := range repo.hooks {
		all = append(all, [2]string{"hook." + name + ".enabled", "false"})
	}
	for i, setting := range all {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return append(append(env, variables...), fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(all)))
}
