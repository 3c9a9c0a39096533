package coverage

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

var (
	// compilerWord matches the part of a compiler's name for which a tool's name has another word.
	compilerWord = lazy.Regexp(`(^|-)(?:clang\+\+|clang|gcc|g\+\+|cc|c\+\+)(-[\d.]+)?(?:-posix|-win32)?(\.exe)?$`)
	// versionLine matches "gcc (Debian 12.2.0-14) 12.2.0" and "Debian LLVM version 19.1.7".
	versionLine = lazy.Regexp(`(?:version|\)) (\d+)\.\d+`)

	// majors holds the major version of each program, by its path and time.
	majors sync.Map
)

// majorVersion returns "" for a program that does not run, or does not say.
func majorVersion(ctx context.Context, lease *build.Lease, program string) string {
	key := program + treefile.RealPath(program) + treefile.ModTime(program).String()
	if major, known := majors.Load(key); known {
		return major.(string)
	}
	var out bytes.Buffer
	if run(ctx, lease, &out, program, "--version") != nil {
		return ""
	}
	m := versionLine.Get().FindStringSubmatch(out.String())
	if m == nil {
		return ""
	}
	majors.Store(key, m[1])
	return m[1]
}

// toolName returns the name of the tool that was installed with a compiler, such as gcov-12 for g++-12.
func toolName(compiler, tool string) string {
	if !compilerWord.Get().MatchString(compiler) {
		return tool
	}
	return compilerWord.Get().ReplaceAllString(compiler, "${1}"+tool+"$2$3")
}

// findTool returns the program, such as gcov, that has the compiler's major version. Any other misreads the data.
func findTool(ctx context.Context, lease *build.Lease, compiler build.Compiler, name, debian string) (string, error) {
	major, _, _ := strings.Cut(compiler.Version, ".")
	if major == "" {
		major = majorVersion(ctx, lease, compiler.Path)
	}
	var candidates []string
	for _, path := range []string{compiler.Path, treefile.RealPath(compiler.Path)} {
		dir, base := filepath.Split(path)
		candidates = append(candidates, dir+toolName(base, name), dir+name)
	}
	candidates = append(candidates, name+"-"+major, name, "/Library/Developer/CommandLineTools/usr/bin/"+name)
	env := slices.Concat(lease.Runner.Env(), lease.Tree.Info().Env)
	for _, candidate := range candidates {
		path, found := proc.LookPath(candidate, lease.FS.Root(), env)
		if found && major != "" && majorVersion(ctx, lease, path) == major {
			return path, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", fault.New(errcode.ToolUnavailable, "no %s of version %s was found, which %s needs",
		name, major, filepath.Base(compiler.Path)).
		WithHint("install it beside the compiler or on PATH; on Debian, the package is %s-%s", debian, major)
}

// run runs a tool in the tree. Any failure is an error.
func run(ctx context.Context, lease *build.Lease, stdout io.Writer, program string, args ...string) error {
	var stderr bytes.Buffer
	tree := lease.Tree.Info()
	result, err := lease.Runner.Run(ctx, proc.Command{
		Path: program, Args: args, Dir: tree.Dir, Env: slices.Concat(tree.Env, []string{"LC_ALL=C"}),
		Stdout: stdout, Stderr: &stderr, Timeout: limit.CoverageTime, Trusted: true,
	})
	if err != nil || result.OK() {
		return err
	}
	_, reason := build.ByExitCode(nil, result)
	return fault.New(errcode.ToolFailed, "%s %s: %s", filepath.Base(program), reason,
		bound.Start(stderr.String(), limit.ErrorText/2)).WithHint("delete %s, and call again", tree.RelDir)
}
