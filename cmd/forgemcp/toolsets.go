package main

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
	"forgemcp.example/forgemcp/handlers/project"
	"forgemcp.example/forgemcp/handlers/projectcontext"
	"forgemcp.example/forgemcp/handlers/quality"
	"forgemcp.example/forgemcp/handlers/todo"
	"forgemcp.example/forgemcp/handlers/workspace"
	"forgemcp.example/forgemcp/handlers/workspace/search"
)

// addToolsets is the composition root: the only place where toolsets meet each
// other and the configuration. Making a handler reads and starts nothing.
func (ws *openedWorkspace) addToolsets(cfg *config.Config) {
	builds := project.NewBuilds(project.BuildOptions{
		Host: project.Host{
			FS: ws.files, Runner: ws.runner, Tools: ws.programs, Git: ws.git, Jobs: cfg.Jobs,
			SourceDir: cfg.SourceDir, BuildDir: cfg.BuildDir, Configuration: cfg.Configuration,
			CompileCommands: cfg.CompileCommands, ChoiceFile: filepath.Join(ws.stateDir, "current-tree.json"),
			ConfigureTimeout: cfg.ConfigureTimeout, BuildTimeout: cfg.BuildTimeout, TestTimeout: cfg.TestTimeout,
		},
		LockDir: filepath.Join(ws.stateDir, "trees"),
		Custom:  project.CustomOptions{BuildCommand: cfg.BuildCommand, TestCommand: cfg.TestCommand},
		CMake:   project.CMakeOptions{Preset: cfg.Preset, Kit: cfg.Kit, Generator: cfg.Generator, Toolchain: cfg.Toolchain},
	})

	code := clangd.New(clangd.Options{
		FS: ws.files, Runner: ws.runner, Tools: ws.programs, Builds: builds,
		StateDir:        filepath.Join(ws.stateDir, "clangd"),
		CompileCommands: cfg.CompileCommands, Wait: cfg.Wait,
	})
	ws.tools.Add(api.ClangdTools(code))
	ws.release = func() {
		builds.Close()
		if ws.primary != nil { // the program's end does not wait for a query
			code.Stop(context.Background(), api.ClangdStopInput{})
		}
	}

	searcher := search.New(search.Options{
		FS: ws.files, Runner: ws.runner, Tools: ws.programs, BuiltInOnly: cfg.NoRipgrep, RipgrepNamed: cfg.Ripgrep != "",
	})
	var checker workspace.Checker
	if ws.tools.Surface.OffersAll("clangd__diagnostics") {
		checker = code
	}
	editor := workspace.New(ws.files, searcher, checker)
	if ws.tools.Surface.OffersAll("workspace__delete") {
		editor.AllowRemoval()
	}
	ws.tools.Add(api.WorkspaceTools(editor))
	ws.tools.Add(api.FilesTools(files.New(ws.files, searcher, checker)))
	ws.tools.Add(api.TodoTools(todo.New(ws.files, filepath.Join(ws.stateDir, "todo"))))

	ws.tools.Add(api.ContextTools(projectcontext.New(projectcontext.Options{
		FS: ws.files, Home: cfg.Home, ConfigDir: cfg.ConfigDir, SkillDirs: cfg.SkillPaths, Denied: cfg.DeniedPaths,
	})))

	debugging := debugger.New(debugger.Options{
		FS: ws.files, Runner: ws.runner, Tools: ws.programs, Builds: builds,
		Workspace: cfg.Workspace, NamedLLDB: cfg.LLDBDAP != "", NamedGDB: cfg.GDB != "",
		AllowCalls: cfg.AllowDebuggerCalls, Wait: cfg.Wait,
	})
	ws.tools.Add(api.DebuggerTools(debugging))

	ws.builder = project.New(builds, debugging)
	ws.tools.Add(api.ProjectTools(ws.builder))
	cmakeTools := cmake.New(builds, debugging)
	ws.tools.Add(api.CMakeTools(cmakeTools))

	checks := quality.New(quality.Options{
		FS: ws.files, Runner: ws.runner, Tools: ws.programs,
		Jobs: ws.jobs, Git: ws.git, Builds: builds,
	})
	ws.tools.Add(api.QualityTools(checks))

	solidity := foundry.New(foundry.Options{
		FS: ws.files, Runner: ws.runner, Tools: ws.programs, Secrets: ws.secrets,
		LockDir: filepath.Join(cfg.StateDir, "foundry"),
		Timeout: cfg.ForgeTimeout, StrictVersion: cfg.StrictVersion, AllowFFI: cfg.AllowFFI,
	})
	ws.tools.Add(api.FoundryTools(solidity))

	history := git.New(ws.files, ws.git)
	ws.tools.Add(api.GitTools(history))
	ws.tools.Add(api.GitWriteTools(gitwrite.New(ws.files, ws.git, ws.tools.Approvals)))
	ws.tools.Add(api.CheckpointsTools(checkpoints.New(ws.files, ws.git, ws.stateDir)))

	ws.commands = ws.newExec(cfg)
	ws.tools.Add(api.ExecTools(ws.commands))
	ws.addExternal(cfg)
	ws.addActivity()

	ws.tools.Add(api.CoreTools(core.New(core.Options{
		Version: version, Tools: ws.tools,
		Reporters: map[string]core.Reporter{
			"project":  ws.builder,
			"cmake":    cmakeTools,
			"git":      history,
			"clangd":   code,
			"quality":  checks,
			"debugger": debugging,
			"external": ws.external,
			"foundry":  solidity,
			"exec":     ws.commands,
		},
	})))
}
