package app

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/hook"
	"forgemcp.example/forgemcp/runtime/tool"
	"forgemcp.example/forgemcp/runtime/trust"
)

// HookSource returns where the hooks of a project come from.
func HookSource(cfg *config.Config, project trust.Store) hook.Source {
	return hook.Source{GlobalDir: filepath.Join(cfg.ConfigDir, "hooks"), Project: project}
}

// addHooks decides, once, whether this server has hooks. It runs none.
func (ws *Workspace) addHooks(cfg *config.Config) {
	if cfg.Getenv(hook.EventVariable) != "" {
		return // a hook that calls a tool would start itself without end
	}
	source := HookSource(cfg, ws.trust)
	rules := source.Rules()
	for _, r := range rules {
		if problem := HookProblem(cfg, r); problem != "" {
			ws.log.Warn(fmt.Sprintf("the %s hook %q: %s; see forgemcp hooks check", r.Scope, r.Name, problem))
		}
	}
	if !hook.On(rules) {
		return
	}
	hooks := hook.New(hook.Options{
		Source: source, FS: ws.project().Files, Folder: ws.Files, Runner: ws.Runner, Catalog: api.Catalog, Secrets: ws.Tools.Secrets, Log: ws.log,
		WorkspaceID: ws.site.ID, Worktree: ws.site.ForHooks(),
		Scrub: func(text string) string {
			return strings.ReplaceAll(ws.project().Tools.Scrub(text), cfg.ConfigDir, "<config folder>")
		},
	})
	ws.Tools.Hooks, ws.transformer = hooks, hooks
}

// HookProblem says why a rule will not run, or returns "".
func HookProblem(cfg *config.Config, r hook.Rule) string {
	prefix, _, _ := strings.Cut(r.Matcher.Tool, "__")
	known := slices.Contains(cfg.PluginAllowlist, prefix) || slices.ContainsFunc(api.Catalog, func(set tool.Toolset) bool {
		return slices.ContainsFunc(set.Specs, func(spec *tool.Spec) bool { return r.Matcher.MatchesTool(spec.Name) })
	})
	if !known {
		return cmp.Or(r.Problem, fmt.Sprintf("no tool is named %q, so it never runs", r.Matcher.Tool))
	}
	return r.Problem
}
