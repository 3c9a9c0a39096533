package app

import (
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/workspaces"
	"forgemcp.example/forgemcp/handlers/workspaces/worktree"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/gitcmd"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// addWorkspaces lets the primary workspace open others, and route calls to them.
func (ws *Workspace) addWorkspaces(p *Program) {
	cfg := p.Config
	ws.others = workspaces.New(workspaces.Options{
		Default: ws.local(cfg), StateDir: ws.StateDir, Relays: Relays(p),
		AllowedRoots: cfg.AllowedRoots, Private: []string{cfg.ConfigDir, cfg.StateDir},
		DropCaches: func(root string) {
			for _, cache := range []string{"clangd", "jobs", "trees"} {
				os.RemoveAll(filepath.Join(cfg.WorkspaceStateDir(root), cache))
			}
		},
		Start: func(site workspaces.Site) (*workspaces.Local, error) {
			other, err := ws.openOther(p, site)
			if err != nil {
				return nil, fault.New(errcode.PathDenied, "%s cannot be opened: %v", site.ID, err).WithHint("tell the user")
			}
			return other.local(cfg), nil
		},
	})
	ws.Tools.Add(api.WorkspacesTools(ws.others))
	ws.Tools.Router = ws.others
}

func (ws *Workspace) local(cfg *config.Config) *workspaces.Local {
	return &workspaces.Local{
		Files: ws.Files, Tools: ws.Tools, Close: ws.Close,
		Worktrees: worktree.New(worktree.Options{
			FS: ws.Files, Git: ws.git, Env: cfg.Env,
			GitAt:   func(dir string) *gitcmd.Git { return gitcmd.New(dir, ws.Runner, ws.Programs) },
			Folders: filepath.Join(cfg.StateDir, "worktrees"), Records: filepath.Join(ws.StateDir, "worktrees"),
		}),
		HasProcesses: func() bool { return ws.commands.Component().State == "running" },
	}
}

// openOther gives another folder the primary workspace's tools and settings.
func (ws *Workspace) openOther(p *Program, site workspaces.Site) (*Workspace, error) {
	cfg := *p.Config
	cfg.Workspace = site.Root
	if site.Origin() == ws.site.Root {
		cfg.SourceDir, cfg.BuildDir = ws.portable(cfg.SourceDir), ws.portable(cfg.BuildDir)
	} else {
		cfg.SourceDir, cfg.BuildDir, cfg.Preset = "", "", "" // they describe another project
	}
	policy := pathPolicy(&cfg, ws.Tools.Surface)
	policy.Home = p.Config.Workspace
	if site.Worktree != nil {
		policy.CopyOf = site.Origin()
	}
	other := &Workspace{
		site: site, primary: ws, version: p.Version, trust: ws.trust, log: ws.log, secrets: ws.secrets,
		background: p.Background,
	}
	// Opening a folder of the project is no way around the project's hooks.
	if own := TrustStore(&cfg, site.Origin()); own.Granted() || !workfs.Holds(ws.site.Root, site.Origin()) {
		other.trust = own
	}
	if err := other.assemble(&cfg, ws.Tools.Surface, policy); err != nil {
		return nil, err
	}
	other.Tools.Join(ws.Tools)
	return other, other.closeIfHooksAreElevated(p)
}

// project returns the workspace whose hooks and MCP servers these are. In a folder
// that borrows them, their commands and paths still mean what they do at the top.
func (ws *Workspace) project() *Workspace {
	if ws.primary != nil && ws.site.Worktree == nil && ws.trust.Workspace == ws.primary.site.Root {
		return ws.primary
	}
	return ws
}

// portable returns the rel of a folder in the workspace, and "" for one outside,
// which two worktrees would share.
func (ws *Workspace) portable(folder string) string {
	if folder == "" || filepath.IsLocal(folder) {
		return folder
	}
	rel, _ := ws.Files.Rel(folder)
	return rel
}
