package app

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/subagents"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hook"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// addSubagents connects the subagents toolset to the server's workspaces. A worktree shares its source's subagents.
func (ws *Workspace) addSubagents(cfg *config.Config) {
	if !ws.Tools.Surface.OffersAll("subagent__list") {
		return
	}
	primary := cmp.Or(ws.primary, ws)
	ws.Tools.Add(api.SubagentsTools(subagents.New(subagents.Options{
		Workspaces: subagentWorkspaces{primary, ws}, WorkspaceID: ws.site.ID, InWorktree: ws.site.Worktree != nil,
		Runs: &primary.subagents, Runner: ws.Runner, Secrets: ws.Tools.Secrets, Env: cfg.Env, Home: cfg.Home,
		GlobalDir: filepath.Join(cfg.ConfigDir, "agents"), Project: ws.trust,
		StateDir: filepath.Join(cfg.WorkspaceStateDir(ws.site.Origin()), "subagents"),
	})))
}

// subagentWorkspaces implements subagents.Workspaces for the calls of one workspace.
type subagentWorkspaces struct{ primary, own *Workspace }

func (w subagentWorkspaces) Enter(id string) (subagents.Workspace, func(), error) {
	describe := func(files *workfs.FS, tools *tool.Dispatcher) subagents.Workspace {
		hooks, _ := tools.Hooks.(*hook.Hooks)
		return subagents.Workspace{Files: files, Hooks: hooks}
	}
	if w.primary.others == nil && id == w.own.site.ID {
		return describe(w.own.Files, w.own.Tools), func() {}, nil
	} else if w.primary.others == nil {
		return subagents.Workspace{}, nil, fault.New(errcode.ToolDisabled, "working in %s needs the toolset workspaces", id)
	}
	other, leave, err := w.primary.others.Enter(id)
	if err != nil {
		return subagents.Workspace{}, nil, err
	}
	return describe(other.Files, other.Tools), leave, nil
}

// CreateWorktree makes a whole call, so that the hooks and the record of worktree__create apply.
func (w subagentWorkspaces) CreateWorktree(ctx context.Context) (out api.WorktreeCreateOutput, err error) {
	arguments, _ := json.Marshal(map[string]string{"workspace": w.own.site.ID})
	result, failure := w.primary.Tools.Call(ctx, "worktree__create", arguments)
	if failure != nil {
		return out, failure
	}
	return out, json.Unmarshal(result, &out)
}
