package plugin

import (
	_ "embed"

	"forgemcp.example/forgemcp/cmd/dev/pack"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/skill"
)

//go:embed opencode.mjs
var opencodePlugin []byte

// ForHosts returns the files of each host's plugin, and of the skill by itself. They suit every
// platform, since they start the forgemcp that is on PATH.
func (r Release) ForHosts() map[string][]pack.File {
	return map[string][]pack.File{
		"claude-code": r.claudeCode(),
		"gemini":      r.gemini(),
		"codex":       r.codex(),
		// This one is unpacked among the user's own files, so the notices get a folder.
		"opencode": r.withLegal(name+"/", pack.File{Name: "plugins/" + name + ".js", Data: opencodePlugin}),
		"skill":    r.withLegal(name+"/", skillIn("")),
	}
}

func skillIn(folder string) pack.File {
	return pack.File{Name: folder + skill.Name + "/SKILL.md", Data: []byte(skill.Text)}
}

// hookTimeout is when a host gives up on a hook, which by then has given up by itself.
const hookTimeout = limit.HostHookTime * 3 / 2

// hooks returns a hooks.json that runs the command for each event's matching tools. The three hosts
// share its shape. Each takes some exit codes as an order to block the tool, and a missing or older
// forgemcp would give one of those, so the command always exits with 0.
func hooks(command string, timeout int64, matchers map[string]string) pack.File {
	events := object{}
	for event, matcher := range matchers {
		run := object{"type": "command", "command": command + "; exit 0", "timeout": timeout}
		events[event] = []object{{"matcher": matcher, "hooks": []object{run}}}
	}
	return jsonFile("hooks/hooks.json", object{"hooks": events})
}

// claudeCode is also a marketplace that holds only itself, since Claude Code installs from nothing else.
func (r Release) claudeCode() []pack.File {
	const edits = "Edit|MultiEdit|Write"
	return r.withLegal("",
		jsonFile(".claude-plugin/plugin.json", r.credited(nil)),
		jsonFile(".claude-plugin/marketplace.json", object{
			"name": name, "description": skill.Summary, "owner": object{"name": authors},
			"plugins": []object{{"name": name, "description": skill.Summary, "source": "./"}},
		}),
		jsonFile(".mcp.json", object{"mcpServers": object{name: object{"command": name, "args": serverArgs}}}),
		hooks(`forgemcp host-hook claude-code --workspace "${CLAUDE_PROJECT_DIR}"`, int64(hookTimeout.Seconds()),
			map[string]string{"SessionStart": "*", "PreToolUse": edits, "PostToolUse": edits}),
		skillIn("skills/"),
	)
}

func (r Release) gemini() []pack.File {
	server := object{"command": name, "args": serverArgs, "cwd": "${workspacePath}"}
	return r.withLegal("",
		jsonFile("gemini-extension.json", r.manifest(object{"mcpServers": object{name: server}})),
		hooks("forgemcp host-hook gemini", hookTimeout.Milliseconds(), map[string]string{
			"BeforeTool": "^(replace|write_file)$", "AfterTool": "^(replace|write_file|run_shell_command)$",
		}),
		skillIn("skills/"),
	)
}

// codex has only the hooks. The server's entry there needs the settings that `forgemcp setup` writes.
func (r Release) codex() []pack.File {
	return r.withLegal("",
		jsonFile(".codex-plugin/plugin.json", r.credited(nil)),
		jsonFile(".agents/plugins/marketplace.json", object{
			"name": name, "plugins": []object{{"name": name, "source": object{"source": "local", "path": "./"}}},
		}),
		hooks("forgemcp host-hook codex", int64(hookTimeout.Seconds()),
			map[string]string{"PreToolUse": "^apply_patch$", "PostToolUse": "^(apply_patch|Bash)$"}),
	)
}
