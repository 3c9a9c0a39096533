package agenthost

import (
	"encoding/json"
	"fmt"
)

// A kind is what differs between hosts.
type kind struct {
	// An unattended run has the arguments command, flags and prompt.
	command, flags, prompt []string
	// namespace and prefix are how the model names the tools of the server "forgemcp".
	namespace, prefix string
	// configure returns the files in the home folder and the variables that make the host use the model at url.
	configure func(url string, trusted []string) (files map[string]string, env []string)
}

var kinds = map[string]kind{
	"claude": {prompt: []string{"-p", "hello"}, prefix: "mcp__forgemcp__", configure: configureClaude},
	"codex": {
		command: []string{"exec"}, flags: []string{"-m", "gpt-5"}, prompt: []string{"hello"},
		namespace: "mcp__forgemcp", configure: configureCodex,
	},
	"gemini": {
		flags: []string{"-m", "gemini-2.5-pro"}, prompt: []string{"-p", "hello"},
		prefix: "mcp_forgemcp_", configure: configureGemini,
	},
	"opencode": {
		command: []string{"run"}, prompt: []string{"hello"},
		prefix: "forgemcp_", configure: configureOpencode,
	},
}

func configureClaude(url string, trusted []string) (map[string]string, []string) {
	projects := map[string]any{}
	for _, dir := range trusted {
		projects[dir] = map[string]bool{"hasTrustDialogAccepted": true}
	}
	state, _ := json.Marshal(map[string]any{"projects": projects})
	return map[string]string{".claude.json": string(state)}, []string{
		"ANTHROPIC_API_KEY=none", "ANTHROPIC_BASE_URL=" + url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

func configureCodex(url string, trusted []string) (map[string]string, []string) {
	settings := fmt.Sprintf(`model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
`, url)
	for _, dir := range trusted {
		settings += fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	}
	return map[string]string{".codex/config.toml": settings}, nil
}

func configureGemini(url string, trusted []string) (map[string]string, []string) {
	folders := map[string]string{}
	for _, dir := range trusted {
		folders[dir] = "TRUST_FOLDER"
	}
	list, _ := json.Marshal(folders)
	return map[string]string{
		".gemini/trustedFolders.json": string(list),
		".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`,
	}, []string{"GEMINI_API_KEY=none", "GOOGLE_GEMINI_BASE_URL=" + url}
}

func configureOpencode(url string, _ []string) (map[string]string, []string) {
	settings := fmt.Sprintf(`{"model": "scripted/m", "autoupdate": false, "share": "disabled",
		"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {"tool_call": true}},
			"options": {"baseURL": "%s/v1", "apiKey": "none"}}}}`, url)
	return map[string]string{".config/opencode/opencode.json": settings}, []string{"OPENCODE_DISABLE_MODELS_FETCH=1"}
}
