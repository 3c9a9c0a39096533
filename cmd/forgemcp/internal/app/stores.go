package app

import (
	"path/filepath"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/handlers/workspaces/relay"
	"forgemcp.example/forgemcp/runtime/approval"
	"forgemcp.example/forgemcp/runtime/trust"
)

// ApprovalStore returns the requests of the workspace at root, or with "" those
// of every workspace, since a person approves from any folder.
func ApprovalStore(cfg *config.Config, root string) *approval.Store {
	return &approval.Store{Dir: filepath.Join(cfg.StateDir, "approvals"), Workspace: root}
}

// Relays returns the other ForgeMCP servers that the user has registered.
func Relays(p *Program) relay.Registry {
	return relay.Registry{Dir: p.Config.RelaysDir(), Secrets: p.Secrets, Version: p.Version}
}

// TrustStore returns the trust of the workspace at root, which has its links resolved.
func TrustStore(cfg *config.Config, root string) trust.Store {
	return trust.Store{Workspace: root, Dir: cfg.WorkspaceStateDir(root)}
}

// JobLogs returns the folder with the jobs' logs of the workspace at root, which has its links resolved.
func JobLogs(cfg *config.Config, root string) string {
	return filepath.Join(cfg.WorkspaceStateDir(root), "jobs")
}
