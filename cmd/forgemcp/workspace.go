package main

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
	"forgemcp.example/forgemcp/handlers/workspaces"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/job"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/redact"
	"forgemcp.example/forgemcp/runtime/secretfile"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/toolchain"
	"forgemcp.example/forgemcp/runtime/trust"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// openedWorkspace is all the state of one project.
type openedWorkspace struct {
	site workspaces.Site
	// primary is the workspace that the server was started in, and nil in that one.
	primary *openedWorkspace
	// others is set in the primary workspace, while the workspaces toolset is on.
	others *workspaces.Handler

	stateDir string
	trust    trust.Store
	log      *slog.Logger
	secrets  *redact.Redactor
	files    *workfs.FS
	env      []string // of the programs that the runner starts
	runner   *proc.Runner
	programs *toolchain.Finder
	git      *gitcmd.Git
	jobs     *job.Table
	commands *exec.Handler
	builder  *project.Handler
	tools    *tool.Dispatcher
	servers  *mcpjson.Files
	tokens   *oauth.Store
	external *external.Handler
	// activity is nil unless its toolset is on.
	activity *activity.Log
	// transformer is nil without hooks.
	transformer external.Transformer

	// release gives back the watches and locks.
	release func()
}

func selectSurface(cfg *config.Config) (tool.Surface, error) {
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

// openForCalls is openWorkspace for a command that will call tools.
func openForCalls(inv *invocation, log *slog.Logger) (*openedWorkspace, error) {
	if err := checkElevation(inv); err != nil {
		return nil, err
	}
	ws, err := openWorkspace(inv, log)
	if err != nil {
		return nil, err
	}
	return ws, ws.closeIfHooksAreElevated(inv)
}

func (ws *openedWorkspace) closeIfHooksAreElevated(inv *invocation) (err error) {
	if ws.tools.Hooks != nil {
		if err = checkElevationFor(inv, "a hook"); err != nil {
			ws.close()
		}
	}
	return err
}

// openWorkspace starts no program, and of the project's files reads only its hooks.
func openWorkspace(inv *invocation, log *slog.Logger) (*openedWorkspace, error) {
	cfg := inv.config
	surface, err := selectSurface(cfg)
	if err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(cfg.Workspace)
	if err != nil {
		return nil, err
	}
	ws := &openedWorkspace{site: workspaces.Site{ID: tool.DefaultWorkspace, Root: root}, trust: trustStore(cfg, root), log: log, secrets: inv.secrets}
	if err := ws.assemble(cfg, surface, pathPolicy(cfg, surface)); err != nil {
		return nil, err
	}
	if surface.Addressing != nil {
		ws.addWorkspaces(inv)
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
func (ws *openedWorkspace) assemble(cfg *config.Config, surface tool.Surface, policy workfs.Policy) (err error) {
	root, log := ws.site.Root, ws.log
	secrets := ws.secrets.Concealing(func(name string) bool { return ws.files.Conceals(name) })
	tracker := sync.OnceValue(func() *gitcmd.Tracker { return gitcmd.NewTracker(ws.runner, ws.programs, secretfile.IsCode) })
	ws.stateDir = cfg.WorkspaceStateDir(root)
	ws.jobs = job.NewTable(filepath.Join(ws.stateDir, "jobs"), secrets)
	ws.env = toolchain.ChildEnv(cfg.Env, root)
	ws.runner = proc.NewRunner(ws.env)
	ws.programs = toolchain.New(toolchain.Options{
		Workspace:    root,
		Env:          cfg.Env,
		Runner:       ws.runner,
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
	ws.git = gitcmd.New(root, ws.runner, ws.programs)
	ws.files, err = workfs.Open(cfg.Workspace, workfs.Options{
		Policy:       policy,
		MaxEditBytes: cfg.MaxFileReadBytes,
		StateDir:     ws.stateDir,
		LockDir:      filepath.Join(cfg.StateDir, "locks"),
		Protected:    []string{cfg.ConfigDir, cfg.StateDir, cfg.File},
		ReadOnly:     surface.Mode == tool.ReadOnly,
		Git:          ws.git,
		Tracks:       func(abs string) bool { return tracker().Tracks(abs) },
		Log:          log,
	})
	if err != nil {
		return err
	}
	ws.tools = tool.NewDispatcher(tool.Options{
		Surface: surface, Jobs: ws.jobs, Approvals: approvalStore(cfg, root), Wait: cfg.Wait, Concurrency: cfg.MaxConcurrency,
		Secrets: secrets, Log: log, StateDir: cfg.StateDir,
		Scrub: func(text string) string {
			return strings.ReplaceAll(ws.files.Scrub(text), ws.stateDir, "<state folder>")
		},
	})
	ws.addSecretFiles()
	ws.addHooks(cfg)
	ws.addToolsets(cfg)
	return nil
}

// addSecretFiles has the values in the workspace's secret and denied files redacted.
// They are looked for before each call that may pass on what a program prints.
func (ws *openedWorkspace) addSecretFiles() {
	scanner := ws.files.SecretScanner()
	ws.tools.FindSecrets = func(spec *tool.Spec) {
		if spec.Effect != tool.Read || spec.Job || ws.tools.Hooks != nil {
			scanner.Scan(func(rel string, content []byte) { ws.secrets.AddFile(ws.files.Abs(rel), content) })
		}
	}
}

// close ends every job and every process.
func (ws *openedWorkspace) close() {
	ws.jobs.Close()
	if ws.others != nil {
		ws.others.Shutdown()
	}
	ws.commands.Close()
	ws.external.Close()
	ws.runner.Close()
	ws.release()
}
