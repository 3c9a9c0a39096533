// Package config reads the operator's settings, once: a flag wins over its
// FORGEMCP_ variable, that over the settings file, and that over the default.
package config

import (
	"math"
	"strconv"
	"time"

	"forgemcp.example/forgemcp/gen/limit"
)

// Config is every setting. An empty string means that the operator set none.
type Config struct {
	// Env is the server's environment. Nothing else reads the process's.
	Env []string

	// File is the settings file, and Warnings name what it asks for in vain.
	File     string
	Warnings []string

	Workspace           string
	ConfigDir, StateDir string
	Toolsets            []string
	Mode                string
	Wait                time.Duration
	HostTimeout         time.Duration
	LogLevel            string
	Port                int
	AllowClientApproval bool
	Oneshot             bool
	BackgroundIdle      time.Duration

	SourceDir, BuildDir                   string
	Kit, Generator, Preset, Configuration string
	BuildCommand, TestCommand             string
	CompileCommands                       string
	CompilerLauncher                      string
	Jobs                                  int
	ConfigureTimeout                      time.Duration
	BuildTimeout, TestTimeout             time.Duration

	CMake, CTest, Clangd, ClangFormat, ClangTidy, LLDBDAP string
	Toolchain, HostArch, TargetArch, VisualStudioInstance string

	GDB                string
	AllowDebuggerCalls bool
	DebugServer        string
	Ripgrep            string
	NoRipgrep          bool

	Forge                   string
	ForgeTimeout            time.Duration
	StrictVersion, AllowFFI bool

	// The roots and denied paths are absolute. No roots means the workspace.
	ReadRoots, WriteRoots, DeniedPaths []string
	AllowSecretFiles                   bool
	MaxConcurrency, MaxFileReadBytes   int

	Network, DefaultShell                             string
	AllowShellCommands                                bool
	DefaultTimeout, ProcessTTL                        time.Duration
	MaxCaptureBytes, ProcessBufferBytes, MaxProcesses int
	// Patterns of variables' names, in which * stands for any text. Both are
	// empty unless the operator gave some.
	InheritEnvironment, DenyEnvironment []string
	ExtraEnvironment                    map[string]string

	ExternalPlugins bool
	PluginAllowlist []string

	SkillPaths, AllowedRoots []string // absolute

	// EntryFiles are where clients keep a project's servers. FindFlag looks for them.
	EntryFiles     []string
	findsWorkspace bool

	settings []*setting
}

// declare lists the settings. A setting's variable is FORGEMCP_ and its flag in
// capitals, and its key in the file is its flag with _ for -, unless it names others.
func (c *Config) declare() []*setting {
	arch := []string{"auto", "x64", "x86", "arm64"}
	return []*setting{
		{flag: "config", value: path(&c.File), help: "a JSON settings `file`, such as localforge.json"},
		{flag: "workspace", alias: "root", key: "workspace_root", inFileFolder: true, value: path(&c.Workspace), initial: ".", help: "the project's `folder`"},
		{flag: "toolsets", value: list(&c.Toolsets), initial: "default", help: "comma-separated `toolsets`, and the groups default, all and compact"},
		{flag: "mode", value: choice(&c.Mode, "read-only", "workspace", "development", "full-access"), initial: "development", help: "the most that tools may do"},
		{flag: "wait-sec", value: seconds(&c.Wait, 0), initial: inSeconds(limit.DefaultWait), help: "how long a call waits for its job"},
		{flag: HostTimeoutFlag, value: seconds(&c.HostTimeout, 0), initial: "0",
			help: "the client's time limit of a call, within which it waits for its job; 0 goes by the client's name"},
		{flag: "log-level", value: choice(&c.LogLevel, "debug", "info", "warning", "error", "critical"), initial: "info", help: "the `level` of the JSON log on stderr"},
		{flag: "port", value: integer(&c.Port, 0, 65535), initial: "47123", help: "serve: the port; 0 takes a free one"},
		{flag: "oneshot", value: boolean(&c.Oneshot), initial: "false", help: "call: do without the background server"},
		{flag: "background-idle-sec", value: lifetime(&c.BackgroundIdle), initial: inSeconds(limit.BackgroundIdle),
			help: "call: how long the background server lasts without a call"},
		{flag: "allow-client-approval", value: boolean(&c.AllowClientApproval), initial: "false", help: "offer approval__resolve, with which the client approves its own calls"},
		{flag: "config-dir", inFileFolder: true, value: path(&c.ConfigDir), help: "the `folder` of the user's settings (default: the platform's)"},
		{flag: "state-dir", inFileFolder: true, value: path(&c.StateDir), help: "the `folder` of logs and other stored data (default: the platform's)"},

		{flag: "source-dir", value: path(&c.SourceDir), help: "the `folder` with the top build file (default: the workspace)"},
		{flag: "build-dir", value: path(&c.BuildDir), help: "the build `folder` (default: the one last used, else the project's)"},
		{flag: "build-command", value: text(&c.BuildCommand),
			help: "the shell `command` that builds the project, in place of a known build system"},
		{flag: "test-command", value: text(&c.TestCommand), help: "the shell `command` that runs the project's tests"},
		{flag: "configure-preset", value: text(&c.Preset), help: "the CMake `preset` to use when a call names none"},
		{flag: "cmake-kit", value: text(&c.Kit), help: "the `kit` to use when a call names none"},
		{flag: "cmake-generator", value: text(&c.Generator), help: "the `generator` of new build trees"},
		{flag: "configuration", variable: "DEFAULT_CONFIGURATION", value: text(&c.Configuration), help: "the build `type`, such as Debug or Release"},
		{flag: "compile-commands", value: choice(&c.CompileCommands, "auto", "required", "off"), initial: "auto", help: "whether to make compile_commands.json"},
		{flag: "compiler-launcher", value: program(&c.CompilerLauncher), help: "the `program` that runs each compilation: ccache, sccache, distcc, icecc or a path"},
		{flag: "jobs", value: integer(&c.Jobs, 0, 4096), initial: "0", help: "how many jobs a build runs at once; 0 asks distcc, or leaves it to the build tool"},
		{flag: "configure-timeout-sec", value: timeout(&c.ConfigureTimeout), initial: inSeconds(limit.ConfigureTimeout), help: "the time limit of a configure"},
		{flag: "build-timeout-sec", value: timeout(&c.BuildTimeout), initial: inSeconds(limit.BuildTimeout), help: "the time limit of a build"},
		{flag: "test-timeout-sec", value: timeout(&c.TestTimeout), initial: inSeconds(limit.TestTimeout), help: "the time limit of a test run"},

		{flag: "cmake", value: program(&c.CMake), help: "the `path` of cmake"},
		{flag: "ctest", value: program(&c.CTest), help: "the `path` of ctest"},
		{flag: "clangd", value: program(&c.Clangd), help: "the `path` of clangd"},
		{flag: "clang-format", value: program(&c.ClangFormat), help: "the `path` of clang-format"},
		{flag: "clang-tidy", value: program(&c.ClangTidy), help: "the `path` of clang-tidy"},
		{flag: "lldb-dap", value: program(&c.LLDBDAP), help: "the `path` of lldb-dap"},
		{flag: "gdb", value: program(&c.GDB), help: "the `path` of GDB, which is then preferred unless --lldb-dap is given too"},
		{flag: "allow-debugger-calls", value: boolean(&c.AllowDebuggerCalls), initial: "false", help: "let debugger expressions call functions and assign"},
		{flag: "debug-server", value: loopback(&c.DebugServer),
			help: "the loopback `address` of a gdbserver or OpenOCD, to which debugger__launch then connects"},
		{flag: "ripgrep", value: program(&c.Ripgrep), help: "the `path` of rg"},
		{flag: "no-ripgrep", value: boolean(&c.NoRipgrep), initial: "false", help: "search without ripgrep"},
		{flag: "toolchain", value: choice(&c.Toolchain, "auto", "gcc", "llvm", "msvc"), initial: "auto", help: "the family of the automatic kit"},
		{flag: "host-arch", value: choice(&c.HostArch, arch...), initial: "auto", help: "Visual Studio's host architecture"},
		{flag: "target-arch", value: choice(&c.TargetArch, arch...), initial: "auto", help: "Visual Studio's target architecture"},
		{flag: "visual-studio-instance", value: path(&c.VisualStudioInstance), help: "the Visual Studio to use: its `id` from doctor, year, version or folder"},

		{flag: "forge", value: program(&c.Forge), help: "foundry: the `path` of forge"},
		{flag: "forge-timeout-sec", value: timeout(&c.ForgeTimeout), initial: inSeconds(limit.ForgeTimeout), help: "foundry: the time limit of one run of forge"},
		{flag: "strict-version", value: boolean(&c.StrictVersion), initial: "false", help: "foundry: refuse a forge that is newer than the tested one"},
		{flag: "allow-ffi", value: boolean(&c.AllowFFI), initial: "false", help: "foundry: let tests run commands, if foundry.toml enables FFI"},

		{flag: "read-root", key: "allowed_read_roots", value: paths(&c.ReadRoots), help: "a `folder` that tools may read; repeat for more (default: the workspace)"},
		{flag: "write-root", key: "allowed_write_roots", value: paths(&c.WriteRoots), help: "a `folder` that tools may change; repeat for more (default: the workspace)"},
		{flag: "denied-path", key: "denied_paths", value: paths(&c.DeniedPaths), help: "a `path` or glob that no tool reads or changes; repeat for more"},
		{flag: "allow-secret-files", value: boolean(&c.AllowSecretFiles), initial: "false", help: "let tools read untracked .env files and private keys"},
		{flag: "max-concurrency", value: integer(&c.MaxConcurrency, 1, limit.PendingRequests), initial: strconv.Itoa(limit.ConcurrentCalls), help: "the calls that run at once"},
		{flag: "max-file-read-bytes", value: integer(&c.MaxFileReadBytes, 1, math.MaxInt32), initial: strconv.Itoa(limit.FileSize), help: "the largest file that is edited; it can only lower the default"},

		{flag: "network", value: choice(&c.Network, "unrestricted", "disabled"), initial: "unrestricted", help: "exec: disabled refuses the commands that are known to use the network"},
		{flag: "default-shell", value: choice(&c.DefaultShell, "auto", "sh", "powershell", "pwsh", "cmd"), initial: "auto", help: "exec: the `shell` that runs commands"},
		{flag: "allow-shell-commands", value: boolean(&c.AllowShellCommands), initial: "true", help: "exec: accept shell commands; =false leaves only argument lists"},
		{flag: "default-timeout-sec", key: "default_timeout_seconds", value: lifetime(&c.DefaultTimeout), initial: "600", help: "exec: the time limit of a command"},
		{flag: "max-capture-bytes", value: integer(&c.MaxCaptureBytes, 1, limit.CapturedOutput), initial: "1000000", help: "exec: what is kept of each stream of a command"},
		{flag: "process-buffer-bytes", value: integer(&c.ProcessBufferBytes, 1, limit.CapturedOutput), initial: "4000000", help: "exec: what is kept of a started process's output"},
		{flag: "process-ttl-sec", key: "process_ttl_seconds", value: lifetime(&c.ProcessTTL), initial: "3600", help: "exec: how long a process that has ended stays listed"},
		{flag: "max-processes", value: integer(&c.MaxProcesses, 1, 10000), initial: "50", help: "exec: the started processes that are kept"},
		{flag: "inherit-environment", value: list(&c.InheritEnvironment), help: "exec: the only variables that commands inherit, as comma-separated `names`"},
		{flag: "deny-environment", value: list(&c.DenyEnvironment), help: "exec: variables that commands never get, as comma-separated `patterns`"},
		{flag: "extra-environment", value: pairs(&c.ExtraEnvironment, c.Getenv),
			help: "exec: a `NAME=VALUE` for every command, or a NAME to pass on; repeat for more"},

		{flag: "skill-path", variable: "SKILL_PATHS", key: "skill_paths", value: paths(&c.SkillPaths), help: "context: a `folder` of Agent Skills; repeat for more"},

		{flag: "allowed-root", variable: "ALLOWED_ROOTS", key: "allowed_roots", value: paths(&c.AllowedRoots), help: "workspaces: a `folder` that may be opened, with all below it; repeat for more (default: only the workspace)"},

		{flag: "external-plugins-enabled", negation: "no-external-plugins", value: boolean(&c.ExternalPlugins), initial: "false", help: "publish the tools of the allowed plugins"},
		{flag: "external-plugin-allowlist", value: list(&c.PluginAllowlist), help: "comma-separated `names` of the allowed plugins"},
	}
}
