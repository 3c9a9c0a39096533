package workflow

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/testrun"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// checkingFlags go with every sanitizer, and override the project's own. An optimiser removes
// faults, such as a double free, before they can be seen. A fortified function hides its
// arguments from ASan. Warnings are the ordinary tree's matter: with -Werror, one that only
// these flags bring out would stop the build.
var checkingFlags = []string{"-fno-omit-frame-pointer", "-g", "-O0", "-UNDEBUG", "-U_FORTIFY_SOURCE", "-w"}

// takeSanitized locks and prepares a tree that is set up like the call's, with the
// sanitizers added. Where they would not see the code, it returns an error.
func takeSanitized(ctx context.Context, builds *build.Workspace, s setUp) (*build.Lease, []string, error) {
	sanitizers, err := combine(s.sanitizers)
	if err != nil {
		return nil, nil, err
	}
	s.selection.Variant = nil
	base, err := builds.Open(ctx, s.selection)
	if err != nil {
		return nil, nil, err
	}
	if _, ok := base.(build.Varier); !ok {
		return nil, nil, build.Unsupported(base, "add the sanitizers' flags").
			WithHint("build with %s yourself; the tests' findings are reported all the same", sanitizeFlag(sanitizers))
	}
	variant := Sanitized(sanitizers)
	variant.Options, s.selection.Variant = s.options, &variant
	lease, err := builds.Take(ctx, s.selection)
	if err != nil {
		return nil, nil, err
	}
	if err := prepareSanitized(ctx, lease, sanitizers); err != nil {
		lease.Release()
		return nil, nil, err
	}
	env, err := withoutLeakCheck(ctx, lease, sanitizers, slices.Concat(s.env, sanitizerOptions(ctx, lease, s.env)))
	if err != nil {
		lease.Release()
		return nil, nil, err
	}
	return lease, env, nil
}

// Sanitized returns the variant for some sanitizers, which are sorted.
func Sanitized(sanitizers []string) build.Variant {
	variant := build.Variant{
		Purpose: "sanitizers", Name: strings.Join(sanitizers, "-"),
		CompileFlags: append([]string{sanitizeFlag(sanitizers)}, checkingFlags...),
		LinkFlags:    []string{sanitizeFlag(sanitizers)},
	}
	if slices.Contains(sanitizers, "memory") {
		variant.CompileFlags = append(variant.CompileFlags, "-fsanitize-memory-track-origins")
	}
	return variant
}

// combine returns the sanitizers once each and in order, if one program can have them all.
func combine(sanitizers []string) ([]string, error) {
	sanitizers = slices.Compact(slices.Sorted(slices.Values(sanitizers)))
	exclusive := slices.DeleteFunc(slices.Clone(sanitizers), func(name string) bool { return name == "undefined" })
	if len(exclusive) > 1 {
		return nil, fault.New(errcode.InvalidArguments, "%s cannot be combined in one build",
			strings.Join(exclusive, " and ")).
			WithHint("make a call for each; undefined goes with any of them")
	}
	return sanitizers, nil
}

func prepareSanitized(ctx context.Context, lease *build.Lease, sanitizers []string) error {
	if err := lease.EnsureDescribed(ctx); err != nil {
		return err
	}
	if err := checkCompiler(lease, sanitizers); err != nil {
		return err
	}
	// Where a build describes the tree, the tests or the target may yet make the first program.
	if targets, _ := lease.Tree.Targets(); len(targets) == 0 && lease.Tree.Info().DescribedByBuild {
		return nil
	}
	return checkInstrumented(lease, sanitizers)
}

// checkLateBuilds covers the programs that were unknown until the call's own tests or target were built.
func checkLateBuilds(lease *build.Lease, sanitizers []string) error {
	if len(sanitizers) == 0 || !lease.Tree.Info().DescribedByBuild {
		return nil
	}
	sanitizers, _ = combine(sanitizers) // The tree was taken with them.
	return checkInstrumented(lease, sanitizers)
}

// sanitizerFailed is the error for a run in which a sanitizer gave up. subject is such as "the tests were".
func sanitizerFailed(ctx context.Context, subject, why string) error {
	if strings.HasSuffix(why, testrun.NotInstrumented) {
		return fault.New(errcode.Unsupported, "%s, so a pass would mean nothing", why).WithHint(nestedHint)
	}
	return fault.New(errcode.ToolFailed, "a sanitizer could not do its work, so %s not checked: %s", subject, why).
		WithHint("job__read_log with job_id %s has the output; look at the *SAN_OPTIONS variables "+
			"and at limits on memory or ptrace, or try another kit", job.ID(ctx))
}

const nestedHint = "for a project that builds others, start the server with --source-dir at one of those"

func checkCompiler(lease *build.Lease, sanitizers []string) error {
	compiler := lease.Tree.(build.Varier).Compiler()
	if compiler.Family == "" {
		return fault.New(errcode.Unsupported,
			"the project compiles no C or C++ itself, and the sanitizers' flags do not reach projects that it builds").
			WithHint(nestedHint)
	}
	if !slices.Contains([]string{"GNU", "Clang", "AppleClang", "IntelLLVM"}, compiler.Family) {
		return fault.New(errcode.Unsupported,
			"sanitizers need GCC or Clang, and the project's compiler is %s", compiler).
			WithHint("pass a kit; cmake__list_kits lists them")
	}
	if !slices.Contains(sanitizers, "memory") {
		return nil
	}
	if compiler.Family == "GNU" || compiler.Family == "AppleClang" {
		return fault.New(errcode.Unsupported, "%s has no memory sanitizer", compiler).
			WithHint(`only LLVM's Clang has it: pass kit "clang", or a preset that uses Clang`)
	}
	if compiler.CXX {
		lease.Warn("the memory sanitizer takes what uninstrumented libraries write, the C++ library too, for uninitialized")
	}
	return nil
}

// checkInstrumented refuses a tree whose compile commands lack the sanitizers,
// or that would write over the products of another tree. A target may opt out
// with -fno-sanitize, unless all do.
func checkInstrumented(lease *build.Lease, sanitizers []string) error {
	tree := lease.Tree.Info()
	targets, err := lease.Tree.Targets()
	if err != nil {
		return err
	}
	var lacking, optedOut []string
	instrumented := false
	for _, target := range targets {
		name := target.Name
		groups, err := lease.Tree.(build.Varier).CompileFlags(name)
		if err != nil {
			return err
		}
		for _, flags := range groups {
			switch given, revoked := sanitizersIn(flags, sanitizers); {
			case !given:
				lacking = append(lacking, name)
			case revoked:
				optedOut = append(optedOut, name)
			default:
				instrumented = true
			}
		}
		i := slices.IndexFunc(target.Artifacts, func(file string) bool { return !lease.Owns(file) })
		if i >= 0 && len(groups) > 0 {
			return fault.New(errcode.Unsupported,
				"the target %s is written outside its build tree, so a sanitized %s would replace the ordinary one",
				name, filepath.Base(target.Artifacts[i])).
				WithHint("%s", cmp.Or(tree.System.OutputsOutside, "have the project write its outputs in the build folder"))
		}
	}
	if !instrumented {
		lacking = append(lacking, optedOut...)
	}
	switch {
	case len(lacking) > 0:
		return fault.New(errcode.Unsupported,
			"the project keeps %s from the compile commands of %s, so a pass would mean nothing",
			sanitizeFlag(sanitizers), bound.Few(slices.Compact(lacking))).
			WithHint("%s", cmp.Or(tree.System.FlagsLost, "it may replace the flags that it is given"))
	case !instrumented:
		return fault.New(errcode.Unsupported, "the project has no target with C or C++ sources to sanitize").
			WithHint(nestedHint)
	case len(optedOut) > 0:
		lease.Warn("not checked, because of -fno-sanitize: " + bound.Few(slices.Compact(optedOut)))
	}
	return nil
}

func sanitizeFlag(sanitizers []string) string { return "-fsanitize=" + strings.Join(sanitizers, ",") }

// sanitizersIn reports whether flags turn the sanitizers on, and later turn one off.
func sanitizersIn(flags, sanitizers []string) (given, revoked bool) {
	i := slices.Index(flags, sanitizeFlag(sanitizers))
	for _, flag := range flags[i+1:] {
		if names, ok := strings.CutPrefix(flag, "-fno-sanitize="); ok {
			for name := range strings.SplitSeq(names, ",") {
				revoked = revoked || name == "all" || slices.Contains(sanitizers, name)
			}
		}
	}
	return i >= 0, revoked
}

// sanitizerOptions returns the variables that make reports readable. The user's
// own options, such as suppressions, override the defaults but cannot hide a report.
func sanitizerOptions(ctx context.Context, lease *build.Lease, ofCall []string) (env []string) {
	const needed = "log_path=stderr:symbolize=1:print_summary=1:color=never"
	var symbolizer string
	if lease.Tree.(build.Varier).Compiler().Family != "GNU" {
		if program, err := lease.Tools.Find(ctx, toolchain.LLVMSymbolizer); err == nil {
			symbolizer = fmt.Sprintf(`external_symbolizer_path="%s"`, program.Path)
		}
	}
	inherited := slices.Concat(lease.Runner.Env(), lease.Tree.Info().Env, ofCall)
	for _, v := range [...]struct{ name, defaults string }{
		{"ASAN_OPTIONS", "detect_stack_use_after_return=1:check_initialization_order=1"},
		{"LSAN_OPTIONS", ""},
		{"MSAN_OPTIONS", ""},
		{"TSAN_OPTIONS", "second_deadlock_stack=1"},
		{"UBSAN_OPTIONS", "print_stacktrace=1"},
	} {
		options := []string{symbolizer, v.defaults, proc.Getenv(inherited, v.name), needed}
		env = append(env, v.name+"="+strings.Join(slices.DeleteFunc(options, func(o string) bool { return o == "" }), ":"))
	}
	return env
}
