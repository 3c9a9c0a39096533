package app

import (
	"maps"
	"slices"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/handlers/exec"
)

// newExec gives the exec toolset its settings.
func (ws *Workspace) newExec(cfg *config.Config) *exec.Handler {
	environment := exec.Environment{Inherit: cfg.InheritEnvironment, Deny: cfg.DenyEnvironment, Extra: cfg.ExtraEnvironment}
	for _, name := range slices.Sorted(maps.Keys(environment.Extra)) {
		ws.secrets.AddEnv([]string{name + "=" + environment.Extra[name]})
		if environment.Denies(name) {
			ws.log.Warn("a secret-like or denied variable in extra_environment is not passed to commands", "name", name)
		}
	}
	return exec.New(exec.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, Secrets: ws.Tools.Secrets, Environment: environment,
		Shell: cfg.DefaultShell, NoShell: !cfg.AllowShellCommands, NoNetwork: cfg.Network == "disabled",
		Timeout: cfg.DefaultTimeout, Wait: cfg.Wait, CaptureBytes: cfg.MaxCaptureBytes,
		BufferBytes: cfg.ProcessBufferBytes, MaxProcesses: cfg.MaxProcesses, ProcessTTL: cfg.ProcessTTL,
	})
}
