package app

import (
	"cmp"
	"slices"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/external"
	mcpjson "forgemcp.example/forgemcp/handlers/external/config"
	"forgemcp.example/forgemcp/handlers/external/oauth"
	"forgemcp.example/forgemcp/runtime/tool"
)

// addExternal connects the other MCP servers, as a toolset and as plugins.
func (ws *Workspace) addExternal(cfg *config.Config) {
	root := ws.project().Files.Root()
	ws.Servers = &mcpjson.Files{
		ConfigDir: cfg.ConfigDir,
		Project:   ws.trust,
		Secrets:   ws.Tools.Secrets,
		Variable: func(name string) string {
			switch name {
			case "workspaceFolder":
				return root
			case "userHome":
				return cmp.Or(cfg.Getenv("HOME"), cfg.Getenv("USERPROFILE"))
			}
			return cfg.Getenv(name)
		},
	}
	ws.Tokens = &oauth.Store{Dir: cfg.OAuthDir(), Project: root, Secrets: ws.Servers.Secrets}
	ws.External = external.New(external.Options{
		Servers: ws.Servers, Runner: ws.Runner, Workspace: root, Version: ws.version, Log: ws.log, Transformer: ws.transformer, OAuth: ws.Tokens.Handler,
	})
	ws.Tools.Add(api.ExternalTools(ws.External))
	if hasPlugins(cfg) {
		ws.Tools.AddPlugins(func() []tool.Tool { return ws.External.Plugins(cfg.PluginAllowlist) })
	}
}

func hasPlugins(cfg *config.Config) bool { return cfg.ExternalPlugins && len(cfg.PluginAllowlist) > 0 }

// otherServers names what lets this server start others, or returns "".
func otherServers(cfg *config.Config, surface tool.Surface) string {
	switch {
	case surface.Mode.Strongest() < tool.Execute:
	case slices.Contains(surface.Toolsets(), "external"):
		return "the external toolset"
	case hasPlugins(cfg):
		return "a plugin"
	}
	return ""
}
