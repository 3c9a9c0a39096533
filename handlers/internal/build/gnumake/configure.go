package gnumake

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/gnumake/record"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/buildtree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// These files are in the tree's state folder.
const (
	// optionsFile holds the arguments for configure, or without that for Make.
	optionsFile = "options.json"
	// configuredStamp shows that the server has run configure, and unfinishedStamp that its last run failed.
	configuredStamp = "configured"
	unfinishedStamp = "configuring"
)

var (
	variableName    = lazy.Regexp(`^[A-Za-z_]\w*$`)
	configureOption = lazy.Regexp(`^--\w[\w.+-]*$`)
)

// Prepare implements [build.Tree]. Once a tree is configured, Make itself keeps it so.
func (t *Tree) Prepare(ctx context.Context, need build.Need) (*build.Result, error) {
	options := map[string]string{}
	maps.Copy(options, t.variant.Options)
	maps.Copy(options, need.Options)
	if err := t.checkRequest(options, need.Targets); err != nil {
		return nil, err
	}
	if err := t.makeFolders(ctx); err != nil {
		return nil, err
	}
	kept, _ := t.system.logs.Load(t.folders.Dir)
	earlier, _ := kept.(*record.Log)
	t.log = record.Reopen(earlier, t.work, t.shims())
	t.system.logs.Store(t.folders.Dir, t.log)

	ready := t.isReady()
	if ready && len(options) == 0 && t.base == nil {
		return nil, nil
	}
	have, err := t.arguments(ctx)
	if err != nil {
		return nil, err
	}
	want := have
	if t.base != nil {
		have = t.storedArguments()
		if want, err = t.base.arguments(ctx); err != nil {
			return nil, err
		}
		for i, arg := range want {
			want[i] = t.variant.Elsewhere.Move(arg)
		}
	}
	want = withOptions(want, options)
	if !slices.Equal(have, want) {
		if err := treefile.StoreJSON(t.stateDir(), optionsFile, want); err != nil {
			return nil, err
		}
	} else if ready {
		return nil, nil
	}
	if t.rules, t.rulesAsked = nil, false; !t.configures {
		return nil, nil
	}
	return t.configure(ctx, want)
}

func (t *Tree) checkRequest(options map[string]string, targets []string) error {
	for name, value := range options {
		if strings.Contains(value, "\x00") ||
			!variableName.Get().MatchString(name) && !(t.configures && configureOption.Get().MatchString(name)) {
			return fault.New(errcode.InvalidArguments, "options: %.80q cannot be set in this project", name).
				WithHint("an option is a variable such as CFLAGS, or one of configure's such as --enable-debug")
		}
	}
	for _, name := range targets {
		// Make would take these for settings, and build its default goal.
		if name == "" || name[0] == '-' || strings.ContainsAny(name, "=\x00") {
			return t.noSuchTarget(name)
		}
	}
	return nil
}

func (t *Tree) makeFolders(ctx context.Context) error {
	other, found := buildtree.At(t.folders.Dir)
	if found && other.System != buildtree.Autotools && other.System != buildtree.Make {
		return fault.New(errcode.InvalidArguments, "%s is a build tree of %s", t.folders.RelDir, other.System).
			WithHint("pass another binary_dir")
	}
	if t.configures && t.base == nil && t.work != t.source && !isBegun(t.work) {
		if err := t.system.CheckNewFolder(t.folders); err != nil {
			return err
		}
	}
	if t.isCopy() {
		if err := t.prepareCopy(ctx); err != nil {
			return err
		}
	} else if entries, _ := os.ReadDir(t.folders.Dir); len(entries) == 0 {
		if err := build.HideFromGit(t.folders.Dir); err != nil {
			return err
		}
	}
	return build.HideFromGit(t.stateDir())
}

func (t *Tree) storedArguments() (args []string) {
	_ = treefile.ReadJSON(t.stateFile(optionsFile), &args) // A tree starts with none.
	return args
}

// arguments returns those that the tree was last set up with, by the server or by the user.
func (t *Tree) arguments(ctx context.Context) ([]string, error) {
	if !t.configures || !isConfigured(t.work) || !t.isReady() {
		return t.storedArguments(), nil
	}
	c, err := t.system.Runner.InShell(
		proc.Command{Dir: t.work, Timeout: t.system.ConfigureTimeout}, "sh", "./config.status --config")
	if err != nil {
		return nil, err
	}
	printed, _, ending, err := t.system.Runner.Output(ctx, c)
	if args, splitErr := shellquote.Split(string(printed)); ending.OK() && splitErr == nil {
		return args, err
	}
	return t.storedArguments(), err
}

// withOptions returns args with each option in the place of the argument that sets the same thing.
func withOptions(args []string, options map[string]string) []string {
	args = slices.Clone(args)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		arg := name + "=" + options[name]
		if strings.HasPrefix(name, "--") && options[name] == "" {
			arg = name
		}
		i := len(args) - 1 // The last one wins.
		for i >= 0 && subjectOf(args[i]) != subjectOf(arg) {
			i--
		}
		if i >= 0 {
			args[i] = arg
		} else {
			args = append(args, arg)
		}
	}
	return args
}

// configure runs without the shims, so that the Makefile never names them.
func (t *Tree) configure(ctx context.Context, args []string) (*build.Result, error) {
	run := func(dir string, words ...string) (*build.Result, error) {
		c, err := t.system.Runner.InShell(proc.Command{Dir: dir}, "sh", shellquote.Join(words...))
		if err != nil {
			return &build.Result{}, err
		}
		return t.execute(ctx, build.Configuring, c)
	}
	if err := treefile.Store(t.stateDir(), unfinishedStamp, nil); err != nil {
		return &build.Result{}, err
	}
	if needsAutoreconf(t.source) {
		if r, err := run(t.source, "autoreconf", "--install"); err != nil || !r.Passed {
			return r, err
		}
	}
	// A relative path keeps the sources' names short in messages.
	script := "./" + t.nameOf(filepath.Join(t.source, "configure"))
	command := []string{script}
	if info, err := os.Stat(filepath.Join(t.work, script)); err == nil && info.Mode()&0o111 == 0 {
		command = []string{"sh", script}
	}
	r, err := run(t.work, append(command, args...)...)
	if err != nil || !r.Passed {
		return r, err
	}
	if err := treefile.Store(t.stateDir(), configuredStamp, nil); err != nil {
		return r, err
	}
	return r, os.Remove(t.stateFile(unfinishedStamp))
}
