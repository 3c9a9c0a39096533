package inspect

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

var (
	// bookkeeping matches the options that only say what the build writes, and where.
	bookkeeping = lazy.Regexp(`^(-[cSE]$|-o|-M|-Wp,-M|[-/]F[od]|/c$|[-/]showIncludes$)`)
	// unwanted matches those that would write into the build tree, or change the form of the output and not the code.
	unwanted = lazy.Regexp(`^(-[PC]$|-CC$|-d[MDNIU]$|--?save-temps|-Wa,-a|-gsplit-dwarf|-gz|-gcodeview|` +
		`-aux-info|-dump|--?serialize-diagnostics|-f(debug-prefix-map|debug-compilation-dir|file-compilation-dir|` +
		`debug-types-section|lto|fat-lto|whole-program-vtables|virtual-function-elimination|time-trace|` +
		`module-output|deps-|dump-|opt-info|` +
		`verbose-asm|directives-only|test-coverage|save-optimization-record|optimization-record|emit-struct-debug))`)
)

// compile runs the compiler with more options, and returns what that wrote. A
// probe, unless it is empty, is code that is compiled as if it ended the source.
func (c *inspection) compile(ctx context.Context, probe string, options ...string) ([]byte, error) {
	if err := c.checkCompilable(); err != nil {
		return nil, err
	}
	if c.project.ReadsBuildProducts(c.unit) {
		if err := c.build(ctx); err != nil {
			return nil, err
		}
	}
	tree, output := c.lease.Tree.Info(), filepath.Join(c.scratch, "output")
	command := proc.Command{Dir: c.unit.Directory, Env: tree.Env}
	var found bool
	command.Path, found = proc.LookPath(c.Compiler, command.Dir, slices.Concat(c.lease.Runner.Env(), tree.Env))
	if !found {
		return nil, fault.New(errcode.ToolUnavailable, "the build's compiler %s is not there",
			filepath.Base(c.Compiler)).
			WithHint("install it, or build with another")
	}
	input := []string{"-x", c.Language, c.unit.File}
	if probe != "" {
		input = []string{"-include", c.unit.File, "-x", c.Language, filepath.Join(c.scratch, "probe")}
		if err := os.WriteFile(input[len(input)-1], []byte(probe+"\n"), 0o600); err != nil {
			return nil, err
		}
		if !c.unit.IsC() {
			input = append(input, "-fno-access-control")
		}
	}
	command.Args = slices.Concat(c.arguments(), options, []string{"-w", "-o", output}, input)
	tree.Dir = command.Dir
	r, err := c.lease.Execute(ctx, tree, build.Building, command)
	if err != nil {
		return nil, err
	}
	lacksHeader := slices.ContainsFunc(r.Missing, func(m buildout.Missing) bool {
		return m.Kind == buildout.MissingHeader
	})
	if lacksHeader && !c.built {
		if err := c.build(ctx); err != nil {
			return nil, err
		}
		return c.compile(ctx, probe, options...)
	}
	if !r.Passed {
		return nil, fault.New(errcode.CompileFailed, "%s", buildout.Summary(r.Diagnostics, limit.ErrorText/2))
	}
	if info, err := os.Stat(output); err == nil && info.Size() > limit.InspectedOutput {
		return nil, fault.New(errcode.InputTooLarge, "the compiler wrote more than %d MiB", limit.InspectedOutput>>20).
			WithHint("name a smaller source")
	}
	return hostfs.Read(output, limit.InspectedOutput)
}

func (c *inspection) checkCompilable() error {
	if c.MSVC {
		return fault.New(errcode.Unsupported, "only GCC's and Clang's %s can be read, and the compiler is %s",
			c.Show, filepath.Base(c.Compiler)).WithHint("show flags works; for the rest, use a tree of GCC or Clang")
	}
	// Its macros and constants would show in the output.
	for _, input := range c.project.Inputs(c.unit) {
		if !input.Library && c.lease.FS.Conceals(input.Path) {
			return fault.New(errcode.PathDenied, "%s includes a file that may not be read",
				c.lease.Display(c.unit.File)).
				WithHint("show flags works; only the operator can allow the file")
		}
	}
	return nil
}

// arguments returns the unit's own options, as far as they bear on the code.
func (c *inspection) arguments() (words []string) {
	for _, flag := range c.Flags {
		if mapping, ok := strings.CutPrefix(flag[0], "-ffile-prefix-map="); ok {
			words = append(words, "-fmacro-prefix-map="+mapping) // The debug information has to name the real files.
		} else if !bookkeeping.Get().MatchString(flag[0]) && !unwanted.Get().MatchString(flag[0]) {
			words = append(words, flag...)
		}
	}
	return words
}

// build makes what the source needs of the build, once. Errors in the code are left for the compiler to give again.
func (c *inspection) build(ctx context.Context) error {
	if c.built {
		return nil
	}
	c.built = true
	var request build.Request
	targets, _ := c.lease.Tree.Targets() // Without them, everything is built.
	for _, target := range targets {
		if slices.Contains(unitsOf(target, c.project.Own(c.unit.File)), c.unit) {
			request.Targets = append(request.Targets, target.Name)
		}
	}
	r, err := c.lease.Build(ctx, request, nil)
	if err == nil && !r.Passed {
		c.lease.Warn("the build fails, so generated or precompiled headers may be out of date; " +
			"project__build has the errors")
	}
	return err
}

var probeName = lazy.Regexp(`^[\pL_][\pL\pN_:<>,*& -]*$`)

// compileProbe compiles code in which each "@" is a name. It returns nil if that is no name, or the code is wrong.
func (c *inspection) compileProbe(ctx context.Context, code, name string, options ...string) ([]byte, error) {
	if !probeName.Get().MatchString(name) {
		return nil, nil
	}
	output, err := c.compile(ctx, strings.ReplaceAll(code, "@", name), options...)
	if fault.Is(err, errcode.CompileFailed) {
		return nil, nil
	}
	return output, err
}
