package foundry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/foundry/forgeout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// project is the Foundry project during one call.
type project struct {
	*Handler
	root     string
	forge    toolchain.Program
	settings settings
	places   *place.Locator
	// private is the folder of the configuration that has FFI off, once there is one.
	private    string
	generation uint64
}

// open finds the project and forge, and learns the secrets before forge can print one.
func (h *Handler) open(ctx context.Context) (*project, error) {
	p := &project{Handler: h, root: ProjectRoot(h.FS.Root()), places: place.NewLocator(h.FS), generation: h.FS.Generation()}
	if p.root == "" {
		return nil, fault.New(errcode.NotAFoundryProject, "there is no foundry.toml in the workspace, or above it in the repository")
	}
	found := h.Tools.Examine(ctx, toolchain.Forge)
	p.forge = found.Program
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case found.Reason == toolchain.TooOld:
		return nil, fault.New(errcode.UnsupportedForgeVersion, "%s", found.Problem)
	case found.Reason != "":
		return nil, fault.New(errcode.ForgeNotFound, "%s", found.Problem).WithHint("%s", found.Hint)
	case h.StrictVersion && p.version().ForgeUntested:
		return nil, fault.New(errcode.UnsupportedForgeVersion, "forge is version %s, and only %s is tested", cmp.Or(found.Version, "unknown"), toolchain.OldestForge).
			WithHint("install the tested version, or have the operator drop --strict-version")
	}
	dotEnv, err := p.read(".env")
	if err != nil {
		return nil, err
	}
	env := h.Runner.Env()
	h.Secrets.AddEnv(secretfile.DotEnv(string(dotEnv), func(name string) string { return proc.Getenv(env, name) }))
	p.settings, err = p.readSettings(ctx)
	return p, err
}

// inTurn runs work on the project once no other job is using it.
func (h *Handler) inTurn(ctx context.Context, work func(*project) error) error {
	release, err := h.turns.Take(ctx, ProjectRoot(h.FS.Root()))
	if err != nil {
		return err
	}
	defer release()
	p, err := h.open(ctx)
	if err != nil {
		return err
	}
	defer func() { os.RemoveAll(p.private) }()
	err = work(p)
	// A wrong filter says nothing about the project.
	if err != nil && ctx.Err() == nil && !fault.Is(err, errcode.InvalidArguments) && !fault.Is(err, errcode.NoTestsRan) {
		p.remember(wire.StatusFailed, string(fault.From(err).Code))
	}
	return err
}

func (p *project) remember(status wire.Status, summary string) {
	state := "failed"
	if status == wire.StatusPassed {
		state = "ready"
	}
	p.last.Store(&outcome{state, summary, time.Now(), p.generation})
}

// version flags every forge but the oldest that will do, which is the tested one.
func (p *project) version() api.ForgeVersion {
	return api.ForgeVersion{Forge: p.forge.Version, ForgeUntested: p.forge.Version != toolchain.OldestForge}
}

// read returns a file of the project's root, which may be above the workspace.
func (p *project) read(name string) ([]byte, error) {
	path := filepath.Join(p.root, name)
	info, err := os.Stat(path)
	switch {
	case err != nil || info.IsDir():
		return nil, nil // nor can forge read it
	case !info.Mode().IsRegular() || info.Size() > limit.FoundryFile:
		return nil, fault.New(errcode.ConfigError, "%s is not a regular file of at most %d KiB", name, limit.FoundryFile>>10)
	}
	return os.ReadFile(path)
}

// abs resolves a path that forge printed.
func (p *project) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.root, path)
}

// clean takes secrets and host paths out of forge's text. It comes before any cut.
func (p *project) clean(text string) string {
	text = p.FS.Scrub(forgeout.Redact(text, p.Secrets.Text))
	for _, folder := range []string{p.root, p.private} {
		if folder != "" {
			text = strings.ReplaceAll(text, folder+string(filepath.Separator), "")
		}
	}
	if filepath.IsAbs(p.settings.Solc) {
		text = strings.ReplaceAll(text, p.settings.Solc, filepath.Base(p.settings.Solc))
	}
	return text
}

// printed is a run of forge that ended by itself. Only stderr is clean.
type printed struct {
	stdout []byte
	stderr string
	exit   int
}

// run runs a subcommand. An exit code other than 0 is for the caller to judge.
func (p *project) run(ctx context.Context, args ...string) (printed, error) {
	var stdout, stderr capped
	command := proc.Command{
		Path: p.forge.Path, Args: append(args, "--offline"), Dir: p.root,
		// These win over .env. A gas report would take the place of the test report.
		Env:    []string{"NO_COLOR=1", "CLICOLOR_FORCE=0", "FORGE_GAS_REPORT=false"},
		Stdout: &stdout, Stderr: &stderr, Timeout: p.Timeout,
	}
	if p.private != "" {
		command.Env = append(command.Env, "FOUNDRY_CONFIG="+filepath.Join(p.private, configName))
	}
	fmt.Fprintln(job.Log(ctx), "$ forge", strings.Join(command.Args, " "))
	result, err := p.Runner.Run(ctx, command)
	if err != nil {
		return printed{}, err
	}
	out := printed{stdout.data.Bytes(), p.clean(stderr.data.String()), result.ExitCode}
	io.WriteString(job.Log(ctx), out.stderr)
	switch {
	case result.TimedOut:
		return out, fault.New(errcode.Timeout, "forge %s was ended after %s, and reports nothing until it finishes", args[0], p.Timeout).
			WithHint("run fewer tests or fewer fuzz_runs, or have the operator raise --forge-timeout-sec")
	case result.Signal != "" || out.exit == rustPanic:
		return out, fault.New(errcode.ForgeCrashed, "forge %s crashed (%s)\n%s", args[0], cmp.Or(result.Signal, "panic"), out.stderr)
	}
	return out, nil
}

// The exit codes of a wrong command line and of a panic.
const usageError, rustPanic = 2, 101

var (
	noCompiler  = lazy.Regexp("can't install missing solc|no compiler versions are available|`solc` .* does not exist|No solc version (installed|exists)")
	notCompiled = lazy.Regexp(`Compiler run failed|Compilation failed`)
)

// failure says why a run gave no report. unreadable is the parser's complaint.
func (p *project) failure(ctx context.Context, out printed, unreadable error) error {
	said := strings.TrimSpace(out.stderr)
	switch {
	case out.exit == 0 || said == "" && len(out.stdout) > 0:
		return fault.New(errcode.UnparseableOutput, "the output of forge %s cannot be understood: %s", p.forge.Version, p.clean(fmt.Sprint(unreadable)))
	case out.exit == usageError && strings.Contains(said, "invalid value"):
		said, _, _ = strings.Cut(said, "\n\nFor more information")
		return fault.New(errcode.InvalidArguments, "%s", said).WithHint("match_test and match_contract are regular expressions, and match_path is a glob")
	case notCompiled.Get().MatchString(said):
		stdout := p.clean(string(out.stdout))
		io.WriteString(job.Log(ctx), stdout)
		said = stdout + said
		if lines := forgeout.CompileErrors(said); len(lines) > 0 {
			said = strings.Join(lines, "\n")
		}
		return fault.New(errcode.CompileFailed, "%s", said).WithHint("fix the errors and call again; foundry__build lists them all")
	case noCompiler.Get().MatchString(said):
		return fault.New(errcode.SolcMissing, "%s", withoutSolcFolder(said))
	case strings.Contains(said, "foundry config"):
		return fault.New(errcode.ConfigError, "%s", said)
	}
	return fault.New(errcode.ForgeFailed, "forge exited with %d\n%s", out.exit, said)
}

var solcFolder = lazy.Regexp("(`solc` ).*[/\\\\]")

func withoutSolcFolder(text string) string { return solcFolder.Get().ReplaceAllString(text, "$1") }

// capped collects a stream, and ends the run that prints too much.
type capped struct{ data bytes.Buffer }

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > limit.CapturedOutput {
		return 0, fault.New(errcode.OutputTooLarge, "forge printed more than %d MiB", limit.CapturedOutput>>20)
	}
	return c.data.Write(p)
}
