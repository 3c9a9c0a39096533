// Package trial builds real projects through the server, and holds its answers to what the compiler recorded.
// docs/trial.md has the rules.
package trial

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// checkNames are in the order of a run, but for those from the plantings on, which have copies of their own.
// References come first, so that the first question finds no index.
var checkNames = []string{
	"references", "diagnostics", "tests", "renames", "plantings", "verify", "coverage", "profile",
}

type options struct {
	out                       io.Writer
	server, cache             string
	only, variables           []string
	files, functions, renames uint
	plantings                 uint
	seed                      int
	symbols                   *regexp.Regexp
	unbuilt, warm, verbose    bool
}

// Run runs the trial that a command line asks for. buildServer is called unless that names a server.
func Run(ctx context.Context, commandLine []string, out io.Writer, buildServer func() (string, error)) error {
	o, operands, err := parseFlags(commandLine, out)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	projects, err := chooseProjects(operands)
	if err != nil {
		return err
	}
	if o.server == "" {
		if o.server, err = buildServer(); err != nil {
			return err
		}
	}
	// Paths are compared with the compiler's, which are absolute and have no links.
	if o.cache, err = filepath.Abs(o.cache); err != nil {
		return err
	}
	if err := os.MkdirAll(o.cache, 0o755); err != nil {
		return err
	}
	if o.cache, err = filepath.EvalSymlinks(o.cache); err != nil {
		return err
	}
	var scores []score
	var planted []plantScore
	var failures []error
	for _, p := range projects {
		r := run{options: o, project: p, dir: filepath.Join(o.cache, p.name)}
		rows, err := r.try(ctx)
		scores = append(scores, rows...)
		planted = append(planted, r.planted)
		if err != nil {
			r.report("STOPPED", err.Error())
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	printTable(out, scores)
	printPlantings(out, planted)
	return errors.Join(append(failures, verdict(scores), plantingsVerdict(planted))...)
}

func parseFlags(commandLine []string, out io.Writer) (o *options, operands []string, err error) {
	o = &options{out: out, only: checkNames, symbols: regexp.MustCompile("")}
	userCache, _ := os.UserCacheDir()
	flags := flag.NewFlagSet("trial [FLAGS] [NAME|FOLDER...]", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.Func("only", "run only these `checks`: "+strings.Join(checkNames, ", ")+", none", func(list string) error {
		o.only = strings.Split(list, ",")
		for _, name := range o.only {
			if name != "none" && !slices.Contains(checkNames, name) {
				return fmt.Errorf("there is no check %q", name)
			}
		}
		return nil
	})
	flags.UintVar(&o.files, "files", 0, "ask for the diagnostics of this many files of each project (default all)")
	flags.UintVar(&o.functions, "functions", 40, "ask for the references of this many functions of each project")
	flags.UintVar(&o.renames, "renames", 3, "try this many renames in each project")
	flags.UintVar(&o.plantings, "plantings", 18, "plant this many faults in each project that is quick to test")
	flags.IntVar(&o.seed, "seed", 1, "chooses the samples")
	flags.Func("symbol", "sample only functions whose qualified name matches a `regexp`", func(text string) (err error) {
		o.symbols, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&o.unbuilt, "unbuilt", false, "also ask for the references in a tree that is only configured")
	flags.BoolVar(&o.warm, "warm", false, "keep the server's index from the last run")
	flags.BoolVar(&o.verbose, "v", false, "print every missing place, and why each incomplete answer is so")
	flags.Func("D", "set a build option, as `NAME=VALUE`; may be repeated", func(variable string) error {
		o.variables = append(o.variables, variable)
		return nil
	})
	flags.StringVar(&o.server, "server", "", "try this `program`, rather than a build of the checkout")
	flags.StringVar(&o.cache, "cache", filepath.Join(userCache, "forgemcp-trial"), "the `folder` that keeps the projects")
	// Flags may follow operands too.
	for err = flags.Parse(commandLine); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		operands = append(operands, flags.Arg(0))
	}
	return o, operands, err
}
