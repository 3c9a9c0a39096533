package record

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/bound"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// Callgrind counts the instructions of a program and of all that it starts. A program that is killed leaves no counts.
func Callgrind(ctx context.Context, runner *proc.Runner, valgrind string, c proc.Command) (*Recording, error) {
	dir, err := os.MkdirTemp("", "forgemcp-callgrind-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	pattern := strings.ReplaceAll(dir, "%", "%%")
	c = under(valgrind, []string{
		"--tool=callgrind", "--command-line-only=yes", "--quiet", "--vgdb=no", "--demangle=no", "--trace-children=yes",
		"--dump-instr=yes", "--dump-line=no", "--separate-callers=8",
		"--dump-before=fork", // A child would count again what its parent has done.
		"--callgrind-out-file=" + filepath.Join(pattern, "counts.%p"), "--log-file=" + filepath.Join(pattern, "log.%p"),
	}, c)
	c.Env = append(c.Env[:len(c.Env):len(c.Env)], "DEBUGINFOD_URLS=")
	r := &Recording{}
	if r.Ending, err = runner.Run(ctx, c); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var graph callGraph
	var log string
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); strings.HasPrefix(entry.Name(), "log.") {
			text, _ := os.ReadFile(name) // It only explains a failure.
			log = bound.Start(log+string(text), limit.ProfileOutput)
		} else if err := graph.readFile(name); err != nil {
			return nil, err
		}
	}
	graph.addStacks(r)
	unknownCode := r.Ending.Signal == "SIGILL" && strings.Contains(log, "unhandled instruction")
	if unknownCode || len(r.Stacks) == 0 && log != "" && !r.Ending.TimedOut && r.Ending.Signal != "SIGKILL" {
		return nil, fault.New(errcode.ToolFailed, "callgrind could not run the program: %s", log).
			WithHint("use perf, or a newer Valgrind; it knows no AVX-512, which -march=native may bring in")
	}
	return r, ctx.Err()
}
