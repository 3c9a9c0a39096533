package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/cmd/dev/trial/oracle"
	"forgemcp.example/forgemcp/runtime/filelock"
)

const (
	// treeName is the build tree in a workspace. The other names are beside the workspace.
	treeName   = "build-trial"
	backupName = "backup"
	hiddenName = "hidden-build"
	// shownLines is how many details of a finding are printed, unless all are asked for.
	shownLines = 5
)

// run is the trial of one project.
type run struct {
	*options
	project project
	// dir is the project's folder in the cache.
	dir    string
	client *client
	// relTree is the build tree, from the workspace, if the server has chosen it.
	relTree string
	// compilers are the entries for CC and CXX, or nil for GCC.
	compilers []string
	score     score
	planted   plantScore
}

func (r *run) path(name string) string { return filepath.Join(r.dir, name) }
func (r *run) workspace() string       { return r.path("source") }
func (r *run) tree() string            { return filepath.Join(r.workspace(), cmp.Or(r.relTree, treeName)) }

func (r *run) system() *buildSystem { return cmp.Or(r.project.system, systemOf(r.workspace())) }

func (r *run) printf(format string, args ...any) { fmt.Fprintf(r.out, "  "+format+"\n", args...) }

// report prints a finding with its details.
func (r *run) report(heading string, details ...string) {
	r.printf("%s", heading)
	for i, detail := range details {
		if i == shownLines && !r.verbose {
			r.printf("    and %d more", len(details)-i)
			break
		}
		r.printf("    %s", strings.ReplaceAll(detail, "\n", "\n      "))
	}
}

func (r *run) timed(step string, do func() error) error {
	began := time.Now()
	if err := do(); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	r.printf("%s: %.1f s", step, time.Since(began).Seconds())
	return nil
}

// try returns the project's score, and that of the pass without a build if there was one.
func (r *run) try(ctx context.Context) ([]score, error) {
	fmt.Fprintf(r.out, "==> %s, in %s\n", r.project.name, r.workspace())
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return nil, err
	}
	unlock, taken := filelock.Try(r.path("lock"))
	if !taken {
		return nil, errors.New("another trial is using it; wait, or choose another folder with -cache")
	}
	defer unlock()
	_, err := r.restore()
	if err := errors.Join(err, r.unhideBuild()); err != nil {
		return nil, err
	}
	if err := r.project.fetch(ctx, r.cache, r.workspace()); err != nil {
		return nil, err
	}
	if r.system() == nil {
		return nil, errors.New("it has no project of a build system that the trial knows")
	}
	if slices.Contains(r.only, "plantings") && r.project.quick && r.plantings > 0 {
		if err := r.timed("plantings", func() error { return r.checkPlantings(ctx) }); err != nil {
			return nil, err
		}
	}
	if plan, ok := verifyPlans[r.project.name]; ok && slices.Contains(r.only, "verify") {
		if err := r.timed("verify", func() error { return r.checkVerify(ctx, plan) }); err != nil {
			return nil, err
		}
	}
	if slices.Contains(r.only, "coverage") && r.project.quick {
		if err := r.timed("coverage", func() error { return r.checkCoverage(ctx) }); err != nil {
			return nil, err
		}
	}
	if _, timed := workloads[r.project.name]; slices.Contains(r.only, "profile") && (r.project.quick || timed) {
		if err := r.checkProfile(ctx); err != nil {
			return nil, err
		}
	}
	ownCopies := checkNames[slices.Index(checkNames, "plantings"):]
	if !slices.ContainsFunc(r.only, func(name string) bool { return !slices.Contains(ownCopies, name) }) {
		return nil, nil
	}
	sample, err := r.tryBuilt(ctx)
	scores := []score{r.score}
	if r.unbuilt && r.system().configure == nil {
		r.printf("not tried without a build, since only a build sets this project up")
	} else if err == nil && r.unbuilt {
		r.printf("without a build:")
		r.score = score{name: r.project.name + ", not built", sources: r.score.sources, unbuilt: true}
		err = r.timed("references without a build", func() error { return r.tryUnbuilt(ctx, sample) })
		scores = append(scores, r.score)
	}
	return scores, err
}

// tryBuilt builds the project and runs the chosen checks. It returns the sample of functions.
func (r *run) tryBuilt(ctx context.Context) (sample []*oracle.Function, err error) {
	r.score = score{name: r.project.name}
	if err := r.start(ctx, "state"); err != nil {
		return nil, err
	}
	defer r.client.close()
	var build *oracle.Build
	err = r.timed("build", func() error {
		if err := r.mustBuild(ctx); err != nil {
			return err
		}
		build, err = oracle.Read(ctx, r.workspace(), r.tree())
		return err
	})
	if err != nil {
		return nil, err
	}
	functions := inSampleOrder(build.Functions, r.seed)
	r.printf("%d objects read %d files, and use %d functions", build.Objects, len(build.Readers), len(functions))
	if len(functions) == 0 {
		return nil, errors.New("the objects record no call; are they compiled with -O0 -g?")
	}
	r.score.sources = build.Objects
	functions = slices.DeleteFunc(functions, func(f *oracle.Function) bool { return !r.symbols.MatchString(f.Qualified) })
	sample = functions[:min(int(r.functions), len(functions))]
	checks := map[string]func() error{
		"references":  func() error { return r.checkReferences(ctx, sample, true) },
		"diagnostics": func() error { return r.checkDiagnostics(ctx, build) },
		"tests":       func() error { return r.checkTests(ctx) },
		"renames": func() error {
			candidates := renameCandidates(build, functions)
			for _, f := range candidates[:min(int(r.renames), len(candidates))] {
				if err := r.checkRename(ctx, f); err != nil {
					return err
				}
			}
			return nil
		},
	}
	for _, name := range checkNames {
		if checks[name] != nil && slices.Contains(r.only, name) {
			if err := r.timed(name, checks[name]); err != nil {
				return nil, err
			}
		}
	}
	return sample, nil
}

// tryUnbuilt asks the same questions of a new server, with the build moved away and a tree that is only configured.
func (r *run) tryUnbuilt(ctx context.Context, sample []*oracle.Function) (err error) {
	if err := os.Rename(r.tree(), r.path(hiddenName)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.unhideBuild()) }()
	if err := r.start(ctx, "state-unbuilt"); err != nil {
		return err
	}
	defer r.client.close()
	return r.checkReferences(ctx, sample, false)
}

func (r *run) unhideBuild() error {
	if !exists(r.path(hiddenName)) {
		return nil
	}
	if err := os.RemoveAll(r.tree()); err != nil {
		return err
	}
	return os.Rename(r.path(hiddenName), r.tree())
}

// start starts a server, and has it configure the project if that is a step of its own.
func (r *run) start(ctx context.Context, state string) (err error) {
	if !r.warm {
		if err := os.RemoveAll(r.path(state)); err != nil {
			return err
		}
	}
	if r.client, err = connect(ctx, r.server, r.workspace(), r.path(state), r.compilers...); err != nil {
		return err
	}
	if configure := r.system().configure; configure != nil {
		if err = configure(r, ctx); err != nil {
			r.client.close()
		}
	}
	return err
}

// buildOptions returns the system's options, overridden by the project's and then the command line's.
func (r *run) buildOptions() map[string]string {
	options := map[string]string{}
	for _, variable := range slices.Concat(r.system().options, r.project.variables, r.variables) {
		name, value, _ := strings.Cut(variable, "=")
		options[name] = value
	}
	return options
}

// treeArguments name the build tree in a call.
func (r *run) treeArguments() arguments {
	if r.system().inPlace {
		return arguments{}
	}
	return arguments{"binary_dir": treeName}
}

// build returns the errors of a build that failed.
func (r *run) build(ctx context.Context) (faults []string, err error) {
	args := r.treeArguments()
	if r.system().configure == nil {
		args["options"] = r.buildOptions()
	}
	builds := []arguments{args}
	if len(r.project.targets) > 0 {
		builds = append(builds, args.with(arguments{"targets": r.project.targets}))
	}
	for _, args := range builds {
		a, err := r.client.job(ctx, "project__build", args)
		if err != nil {
			return nil, err
		}
		r.relTree = a.BinaryDir
		if a.Status != "passed" {
			return append([]string{"the build fails"}, errorsIn(a.Diagnostics)...), nil
		}
	}
	return nil, nil
}

func (r *run) mustBuild(ctx context.Context) error {
	faults, err := r.build(ctx)
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "\n"))
	}
	return err
}
