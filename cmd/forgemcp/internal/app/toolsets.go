package app

import (
	"context"
	"path/filepath"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/config"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/checkpoints"
	"forgemcp.example/forgemcp/handlers/clangd"
	"forgemcp.example/forgemcp/handlers/cmake"
	"forgemcp.example/forgemcp/handlers/core"
	"forgemcp.example/forgemcp/handlers/debugger"
	"forgemcp.example/forgemcp/handlers/files"
	"forgemcp.example/forgemcp/handlers/foundry"
	"forgemcp.example/forgemcp/handlers/git"
	"forgemcp.example/forgemcp/handlers/gitwrite"
	"forgemcp.example/forgemcp/handlers/profile"
	"forgemcp.example/forgemcp/handlers/project"
	"forgemcp.example/forgemcp/handlers/projectcontext"
	"forgemcp.example/forgemcp/handlers/quality"
	"forgemcp.example/forgemcp/handlers/todo"
	"forgemcp.example/forgemcp/handlers/workspace"
	"forgemcp.example/forgemcp/handlers/workspace/search"
	"forgemcp.example/forgemcp/runtime/tool"
)

// addToolsets is the composition root: the only place where toolsets meet each
// other and the configuration. Making a handler reads and starts nothing.
func (ws *Workspace) addToolsets(cfg *config.Config) {
	builds := project.NewBuilds(project.BuildOptions{
		Host: project.Host{
			FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, Git: ws.git, Jobs: cfg.Jobs,
			SourceDir: cfg.SourceDir, BuildDir: cfg.BuildDir, Configuration: cfg.Configuration,
			CompileCommands: cfg.CompileCommands, ChoiceFile: filepath.Join(ws.StateDir, "current-tree.json"),
			CopiesDir:        cfg.CopiesDir(ws.site.Root),
			ConfigureTimeout: cfg.ConfigureTimeout, BuildTimeout: cfg.BuildTimeout, TestTimeout: cfg.TestTimeout,
		},
		LockDir: filepath.Join(ws.StateDir, "trees"),
		Custom:  project.CustomOptions{BuildCommand: cfg.BuildCommand, TestCommand: cfg.TestCommand},
		CMake:   project.CMakeOptions{Preset: cfg.Preset, Kit: cfg.Kit, Generator: cfg.Generator, Toolchain: cfg.Toolchain},
	})

	if prepare := ws.Tools.Prepare; ws.background {
		ws.Tools.Prepare = func(spec *tool.Spec) {
			builds.Recall()
			prepare(spec)
		}
	}

	code := clangd.New(clangd.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, Builds: builds,
		StateDir:        filepath.Join(ws.StateDir, "clangd"),
		CompileCommands: cfg.CompileCommands, Wait: cfg.Wait,
	})
	ws.Tools.Add(api.ClangdTools(code))
	ws.release = func() {
		if ws.primary != nil { // the program's end does not wait for a query
			code.Stop(context.Background(), api.ClangdStopInput{})
		}
	}

	searcher := search.New(search.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, BuiltInOnly: cfg.NoRipgrep, RipgrepNamed: cfg.Ripgrep != "",
	})
	var checker workspace.Checker
	if ws.Tools.Surface.OffersAll("clangd__diagnostics") {
		checker = code
	}
	editor := workspace.New(ws.Files, searcher, checker)
	if ws.Tools.Surface.OffersAll("workspace__delete") {
		editor.AllowRemoval()
	}
	ws.Tools.Add(api.WorkspaceTools(editor))
	ws.Tools.Add(api.FilesTools(files.New(ws.Files, searcher, checker)))
	ws.Tools.Add(api.TodoTools(todo.New(ws.Files, filepath.Join(ws.StateDir, "todo"))))

	ws.Tools.Add(api.ContextTools(projectcontext.New(projectcontext.Options{
		FS: ws.Files, Home: cfg.Home, ConfigDir: cfg.ConfigDir, SkillDirs: cfg.SkillPaths, Denied: cfg.DeniedPaths,
	})))

	debugging := debugger.New(debugger.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, Builds: builds,
		Workspace: cfg.Workspace, NamedLLDB: cfg.LLDBDAP != "", NamedGDB: cfg.GDB != "",
		AllowCalls: cfg.AllowDebuggerCalls, Server: cfg.DebugServer, Secrets: ws.secrets, Wait: cfg.Wait,
	})
	ws.Tools.Add(api.DebuggerTools(debugging))

	checks := quality.New(quality.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs,
		Jobs: ws.jobs, Git: ws.git, Builds: builds, Debugger: debugging,
	})
	ws.Builder = project.New(builds, debugging, checks)
	ws.Tools.Add(api.ProjectTools(ws.Builder))
	ws.Tools.Add(api.ProfileTools(profile.New(builds)))
	cmakeTools := cmake.New(builds, debugging)
	ws.Tools.Add(api.CMakeTools(cmakeTools))
	ws.Tools.Add(api.QualityTools(checks))

	solidity := foundry.New(foundry.Options{
		FS: ws.Files, Runner: ws.Runner, Tools: ws.Programs, Secrets: ws.secrets,
		LockDir: filepath.Join(cfg.StateDir, "foundry"),
		Timeout: cfg.ForgeTimeout, StrictVersion: cfg.StrictVersion, AllowFFI: cfg.AllowFFI,
	})
	ws.Tools.Add(api.FoundryTools(solidity))

	history := git.New(ws.Files, ws.git)
	ws.Tools.Add(api.GitTools(history))
	ws.Tools.Add(api.GitWriteTools(gitwrite.New(ws.Files, ws.git, ws.Tools.Approvals)))
	ws.Tools.Add(api.CheckpointsTools(checkpoints.New(ws.Files, ws.git, ws.StateDir)))

	ws.commands = ws.newExec(cfg)
	ws.Tools.Add(api.ExecTools(ws.commands))
	ws.addExternal(cfg)
	ws.addActivity()
	ws.addSubagents(cfg)

	ws.Tools.Add(api.CoreTools(core.New(core.Options{
		Version: ws.version, Tools: ws.Tools,
		Reporters: map[string]core.Reporter{
			"project":  ws.Builder,
			"cmake":    cmakeTools,
			"git":      history,
			"clangd":   code,
			"quality":  checks,
			"debugger": debugging,
			"external": ws.External,
			"foundry":  solidity,
			"exec":     ws.commands,
		},
	})))
}
