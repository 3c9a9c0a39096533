package toolchain

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
)

// stamp tells one state of a file from the next. It is zero for a missing file.
type stamp struct {
	size, modified int64
	mode           os.FileMode
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// probeKey is a program, and its folder and arguments joined by NUL.
type probeKey struct{ path, invocation string }

// probe is what a program printed about one state of the machine.
type probe struct {
	// turn is held while the rest is read or written. Unlike a mutex, waiting
	// for it can be cancelled.
	turn   chan struct{}
	stamps [2]stamp
	said   answer
}

type answer struct{ stdout, stderr []byte }

func (a answer) banner() string { return string(a.stdout) + "\n" + string(a.stderr) }

// banner returns what a program prints about itself for flag.
func (f *Finder) banner(ctx context.Context, path, flag string) (string, Reason) {
	if f.isIdleShim(ctx, path) {
		return "", NotFound
	}
	said, reason := f.ask(ctx, proc.Command{Path: path, Args: []string{flag}, Trusted: true}, path)
	return said.banner(), reason
}

// ask runs a command once for each state of its program and of the file that the
// answer is about, however many callers ask, unless the run fails.
func (f *Finder) ask(ctx context.Context, c proc.Command, about string) (answer, Reason) {
	switch {
	case !filepath.IsAbs(c.Path) || !isExecutable(c.Path):
		return answer{}, NotFound
	case f.inWorkspace(c.Path):
		return answer{}, InWorkspace
	}
	// Away from the workspace, whose files could steer a version manager's shim.
	c.Dir = cmp.Or(c.Dir, filepath.Dir(c.Path))
	c.Env, c.Timeout = append(slices.Clip(c.Env), "LC_ALL=C"), cmp.Or(c.Timeout, limit.ProbeTime)

	key := probeKey{c.Path, c.Dir + "\x00" + strings.Join(c.Args, "\x00")}
	f.mu.Lock()
	p := f.probes[key]
	if p == nil {
		p = &probe{turn: make(chan struct{}, 1)}
		f.probes[key] = p
	}
	f.mu.Unlock()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return answer{}, DoesNotRun
	}

	if now := [2]stamp{stampOf(c.Path), stampOf(about)}; now != p.stamps {
		stdout, stderr, result, err := f.options.Runner.Output(ctx, c)
		if err != nil || !result.OK() {
			return answer{}, DoesNotRun
		}
		p.stamps, p.said = now, answer{stdout, stderr}
	}
	return p.said, ""
}

var (
	bracketed     = lazy.Regexp(`\([^()]*\)`)
	labelled      = lazy.Regexp(`version (\d+(?:\.\d+)+)`)
	dotted        = lazy.Regexp(`\b\d+(?:\.\d+)+`)
	versionedName = lazy.Regexp(`(?:llvm|lldb-dap|lldb-vscode)[-@/]?(\d+)|[-@](\d+(?:\.\d+)*)(?:\.exe)?(?:$|[/\\]bin$)`)
)

// versionIn finds the version in a banner. Brackets hold a packager's numbers.
func versionIn(banner string) string {
	banner = bracketed.Get().ReplaceAllString(banner, "")
	first, _, _ := strings.Cut(strings.TrimSpace(banner), "\n")
	if m := labelled.Get().FindStringSubmatch(first); m != nil {
		return m[1]
	}
	if version := dotted.Get().FindString(first); version != "" {
		return version
	}
	if m := labelled.Get().FindStringSubmatch(banner); m != nil {
		return m[1]
	}
	return ""
}

// versionInPath reads a version from the first path that shows one, as in
// clangd-19 and llvm-19/bin. lldb-dap 19 has no other way to tell.
func versionInPath(paths ...string) string {
	for _, path := range paths {
		if m := versionedName.Get().FindStringSubmatch(path); m != nil {
			return cmp.Or(m[1], m[2])
		}
	}
	return ""
}

// compareVersions orders dotted numbers; "" is the oldest.
func compareVersions(a, b string) int {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(version, ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		for len(parts) > 0 && parts[len(parts)-1] == 0 {
			parts = parts[:len(parts)-1]
		}
		return parts
	}
	return slices.Compare(numbers(a), numbers(b))
}
