package app

import (
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/token"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/activity"
	"forgemcp.example/forgemcp/handlers/exec"
	"forgemcp.example/forgemcp/handlers/external"
	mcpjson "forgemcp.example/forgemcp/handlers/external/config"
	"forgemcp.example/forgemcp/handlers/external/oauth"
	"forgemcp.example/forgemcp/handlers/foundry"
	"forgemcp.example/forgemcp/handlers/project"
	"forgemcp.example/forgemcp/handlers/subagents"
	"forgemcp.example/forgemcp/handlers/workspaces"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/trust"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// A Workspace is all the state of one project.
type Workspace struct {
	site workspaces.Site
	// primary is the workspace that the server was started in, and nil in that one.
	primary *Workspace
	// others is set in the primary workspace, while the workspaces toolset is on.
	others *workspaces.Handler

	version  string
	StateDir string
	trust    trust.Store
	log      *slog.Logger
	secrets  *redact.Redactor
	Files    *workfs.FS
	Env      []string // of the programs that the runner starts
	Runner   *proc.Runner
	Programs *toolchain.Finder
	git      *gitcmd.Git
	jobs     *job.Table
	commands *exec.Handler
	Builder  *project.Handler
	Tools    *tool.Dispatcher
	Servers  *mcpjson.Files
	Tokens   *oauth.Store
	External *external.Handler
	// activity is nil unless its toolset is on.
	activity *activity.Log
	// subagents are the runs of all the server's workspaces. Only the primary one's is used.
	subagents subagents.Runs
	// transformer is nil without hooks.
	transformer external.Transformer

	// background is the Program's.
	background bool
	// release gives back the watches and locks.
	release func()
}

// SelectSurface returns the tools that the settings offer.
func SelectSurface(cfg *config.Config) (tool.Surface, error) {
	detected := func(toolset string) bool { return toolset == "foundry" && foundry.ProjectRoot(cfg.Workspace) != "" }
	surface, err := api.Catalog.Select(cfg.Toolsets, tool.Mode(cfg.Mode), detected)
	if cfg.AllowClientApproval {
		surface.Flags = append(surface.Flags, "allow-client-approval")
	}
	if slices.Contains(surface.Toolsets(), "workspaces") {
		surface.Addressing = &api.Addressing
	}
	return surface, err
}

// OpenForCalls is Open for a command that will call tools.
func OpenForCalls(p *Program, log *slog.Logger) (*Workspace, error) {
	if err := checkElevation(p); err != nil {
		return nil, err
	}
	ws, err := Open(p, log)
	if err != nil {
		return nil, err
	}
	return ws, ws.closeIfHooksAreElevated(p)
}

func (ws *Workspace) closeIfHooksAreElevated(p *Program) (err error) {
	if ws.Tools.Hooks != nil {
		if err = CheckElevationFor(p, "a hook"); err != nil {
			ws.Close()
		}
	}
	return err
}

// Open starts no program, and of the project's files reads only its hooks.
func Open(p *Program, log *slog.Logger) (*Workspace, error) {
	cfg := p.Config
	surface, err := SelectSurface(cfg)
	if err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(cfg.Workspace)
	if err != nil {
		return nil, err
	}
	ws := &Workspace{
		site: workspaces.Site{ID: tool.DefaultWorkspace, Root: root}, version: p.Version,
		trust: TrustStore(cfg, root), log: log, secrets: p.Secrets, background: p.Background,
	}
	if err := ws.assemble(cfg, surface, pathPolicy(cfg, surface)); err != nil {
		return nil, err
	}
	if surface.Addressing != nil {
		ws.addWorkspaces(p)
	}
	return ws, nil
}

func pathPolicy(cfg *config.Config, surface tool.Surface) workfs.Policy {
	policy := workfs.Policy{ReadRoots: cfg.ReadRoots, WriteRoots: cfg.WriteRoots, Denied: slices.Clip(cfg.DeniedPaths), FullAccess: surface.Mode == tool.FullAccess}
	policy.AllowSecrets, policy.BuildDir = cfg.AllowSecretFiles, cfg.BuildDir
	// Tokens are denied only where a tool could reach them, since any denied path slows listings.
	roots := slices.Concat([]string{cfg.Workspace}, cfg.ReadRoots)
	for _, tokens := range []string{token.Store{Dir: cfg.ConfigDir}.Path(), cfg.RelaysDir(), cfg.OAuthDir()} {
		if policy.FullAccess || slices.ContainsFunc(roots, func(root string) bool { return workfs.Holds(workfs.Target(root), workfs.Target(tokens)) }) {
			policy.Denied = append(policy.Denied, tokens)
		}
	}
	return policy
}

// assemble makes the parts of a workspace that has its site and its trust.
func (ws *Workspace) assemble(cfg *config.Config, surface tool.Surface, policy workfs.Policy) (err error) {
	root, log := ws.site.Root, ws.log
	secrets := ws.secrets.Concealing(func(name string) bool { return ws.Files.Conceals(name) })
	tracker := sync.OnceValue(func() *gitcmd.Tracker { return gitcmd.NewTracker(ws.Runner, ws.Programs) })
	ws.StateDir = cfg.WorkspaceStateDir(root)
	ws.jobs = job.NewTable(JobLogs(cfg, root), secrets)
	ws.Env = gitcmd.WithoutRepository(toolchain.ChildEnv(cfg.Env, root))
	ws.Runner = proc.NewRunner(ws.Env)
	ws.Programs = toolchain.New(toolchain.Options{
		Workspace:    root,
		Env:          cfg.Env,
		Runner:       ws.Runner,
		Toolchain:    cfg.Toolchain,
		VisualStudio: cfg.VisualStudioInstance,
		HostArch:     cfg.HostArch,
		TargetArch:   cfg.TargetArch,
		Paths: map[toolchain.ID]string{
			toolchain.CMake: cfg.CMake, toolchain.CTest: cfg.CTest, toolchain.Clangd: cfg.Clangd,
			toolchain.ClangFormat: cfg.ClangFormat, toolchain.ClangTidy: cfg.ClangTidy, toolchain.LLDBDAP: cfg.LLDBDAP,
			toolchain.CompilerLauncher: cfg.CompilerLauncher,
			toolchain.GDB:              cfg.GDB,
			toolchain.Ripgrep:          cfg.Ripgrep,
			toolchain.Forge:            cfg.Forge,
		},
	})
	ws.git = gitcmd.New(root, ws.Runner, ws.Programs)
	ws.Files, err = workfs.Open(cfg.Workspace, workfs.Options{
		Policy:       policy,
		MaxEditBytes: cfg.MaxFileReadBytes,
		StateDir:     ws.StateDir,
		LockDir:      filepath.Join(cfg.StateDir, "locks"),
		Protected:    []string{cfg.ConfigDir, cfg.StateDir, cfg.CopiesDir(root), cfg.File},
		ReadOnly:     surface.Mode == tool.ReadOnly,
		Git:          ws.git,
		Tracks:       func(abs string) bool { return tracker().Tracks(abs) },
		Log:          log,
	})
	if err != nil {
		return err
	}
	edit.New(ws.Files).Repair()
	ws.Tools = tool.NewDispatcher(tool.Options{
		Surface: surface, Jobs: ws.jobs, Approvals: ApprovalStore(cfg, root), Wait: cfg.Wait, Concurrency: cfg.MaxConcurrency,
		WaitIsFixed: cfg.WaitIsFixed(), HostTimeLimit: cfg.HostTimeout,
		Secrets: secrets, Log: log, StateDir: cfg.StateDir,
		Scrub: func(text string) string {
			return strings.ReplaceAll(ws.Files.Scrub(text), ws.StateDir, "<state folder>")
		},
	})
	ws.addSecretFiles()
	ws.addHooks(cfg)
	ws.addToolsets(cfg)
	return nil
}

// addSecretFiles has the values in the workspace's secret and denied files redacted.
// They are looked for before each call that may pass on what a program prints.
func (ws *Workspace) addSecretFiles() {
	scanner := ws.Files.SecretScanner()
	ws.Tools.Prepare = func(spec *tool.Spec) {
		if spec.Effect != tool.Read || spec.Job || ws.Tools.Hooks != nil {
			scanner.Scan(func(rel string, content []byte) { ws.secrets.AddFile(ws.Files.Abs(rel), content) })
		}
	}
}

// Close ends every job and every process.
func (ws *Workspace) Close() {
	ws.jobs.Close()
	if ws.others != nil {
		ws.others.Shutdown()
	}
	ws.commands.Close()
	ws.External.Close()
	ws.Runner.Close()
	ws.release()
}
