package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/background"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/runtime/hook"
	"forgemcp.example/forgemcp/runtime/privilege"
	"forgemcp.example/forgemcp/runtime/tool"
)

var stopCommand = &command{
	use: "stop", short: "End the workspace's background server, with its clangd and debug session",
	shows: "workspace state-dir", run: stopBackground,
}

var backgroundCommand = &command{use: "background-server NAME", least: 1, most: 1, hidden: true, run: serveBackground}

// A need is what a call wants of the background server.
type need int

const (
	noServer      need = iota
	runningServer      // It reads or uses what the server keeps, if there is one.
	newServer          // It leaves something that a later call can use.
)

func needOf(surface tool.Surface, name string, arguments []byte) need {
	spec := api.Catalog.Spec(name)
	if spec == nil || !surface.Offers(spec) {
		return noServer
	}
	var given struct {
		Check any
		Calls []struct {
			Tool, Name      string
			Arguments, Args json.RawMessage
		}
	}
	json.Unmarshal(arguments, &given) // The tool says what is wrong with them.
	switch {
	case name == "batch__run":
		most := noServer
		for _, call := range given.Calls {
			most = max(most, needOf(surface, call.Tool+call.Name, append(call.Arguments, call.Args...)))
		}
		return most
	case name == "clangd__status", name == "clangd__stop":
		return runningServer
	case spec.Toolset == "clangd", name == "debugger__launch", name == "clang_tidy__run":
		return newServer
	case spec.Toolset == "debugger", name == "clang_tidy__apply_fixes", name == "quality__status",
		name == "project__status", given.Check != nil && given.Check != false:
		return runningServer
	}
	return noServer
}

// callKept is callHere, except that a call which needs clangd, a debug session or fix ids goes to the workspace's
// background server of that name. Callers whose environments differ need different names.
func (inv *invocation) callKept(ctx context.Context, server, name string, arguments []byte) (app.Answer, error) {
	surface, err := app.SelectSurface(inv.config)
	if err != nil {
		return app.Answer{}, err
	}
	need := needOf(surface, name, arguments)
	// A hook of ours has other variables, so it would replace the server that is waiting for it.
	if need == noServer || inv.config.Oneshot || inv.config.Getenv(hook.EventVariable) != "" {
		return inv.callHere(ctx, name, arguments)
	}
	client, err := inv.backgroundClient(server, surface)
	if err != nil {
		return app.Answer{}, err
	}
	watched, stopProgress := inv.showProgress(ctx)
	answer, err := client.Call(watched, name, arguments, need == newServer)
	stopProgress()
	unavailable, ok := errors.AsType[background.Unavailable](err)
	if !ok {
		return answer, err
	}
	if answer, err = inv.callHere(ctx, name, arguments); err == nil && unavailable.Cause != nil {
		client.Note(unavailable.Error() + "; nothing is kept for the next call")
	}
	return answer, err
}

// backgroundDir returns the workspace with its links resolved, and the folder of its background servers.
func (inv *invocation) backgroundDir() (root, dir string, err error) {
	root, err = filepath.EvalSymlinks(inv.config.Workspace)
	return root, filepath.Join(inv.config.WorkspaceStateDir(root), "background"), err
}

func (inv *invocation) backgroundClient(name string, surface tool.Surface) (*background.Client, error) {
	root, dir, err := inv.backgroundDir()
	if err != nil {
		return nil, err
	}
	identity, err := inv.identity(root, surface)
	if err != nil {
		return nil, err
	}
	arguments := slices.Concat([]string{"background-server", name}, inv.config.Flags(), inv.config.FolderFlags())
	if inv.has("allow-elevated") {
		arguments = append(arguments, "--allow-elevated")
	}
	return &background.Client{
		Dir: dir, Name: name, Identity: identity, Arguments: arguments, Env: inv.config.Env,
		Note: func(text string) { fmt.Fprintln(inv.stderr, "forgemcp:", report.Harmless(text)) },
	}, nil
}

// shellVariables change from one command of a shell to the next, and change no answer.
var shellVariables = []string{"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "ATUIN_HISTORY_ID"}

// identity returns all that a server reads only when it starts.
func (inv *invocation) identity(root string, surface tool.Surface) (background.Identity, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program, err := os.Stat(self)
	if err != nil {
		return nil, err
	}
	id := background.Identity{}
	id.Add("the program", fmt.Sprint(inv.version, self, program.Size(), program.ModTime().UnixNano()))
	id.Add("--allow-elevated", fmt.Sprint(inv.has("allow-elevated")))
	id.Add("the user's rights", fmt.Sprint(privilege.Elevated(), os.Getegid()))
	id.Add("the toolsets", fmt.Sprint(surface.Toolsets()))
	id.Add("the hooks", fmt.Sprint(hook.On(app.HookSource(inv.config, app.TrustStore(inv.config, root)).Rules())))
	for flag, value := range inv.config.Values() {
		id.Add("--"+flag, value)
	}
	for _, entry := range inv.config.Env {
		// Windows keeps each drive's working folder in a variable whose name starts with =.
		if name, value, _ := strings.Cut(entry, "="); name != "" && !slices.Contains(shellVariables, name) {
			id.Add("$"+name, value)
		}
	}
	return id, nil
}

func serveBackground(ctx context.Context, inv *invocation) error {
	root, dir, err := inv.backgroundDir()
	if err != nil {
		return err
	}
	// The folder that the first call ran in may be deleted, or unmounted.
	if err := os.Chdir(filepath.VolumeName(dir) + string(filepath.Separator)); err != nil {
		return err
	}
	program := inv.program()
	program.Background = true
	ws, err := app.OpenForCalls(program, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	server := &background.Server{
		Dir: dir, Name: inv.operands[0], Workspace: root, Idle: inv.config.BackgroundIdle, Call: ws.CallToEnd,
	}
	defer runtime.KeepAlive(server) // It holds the connections of those who wait for the end.
	defer ws.Close()
	return server.Serve(ctx, inv.stdin, os.Stdout)
}

func stopBackground(ctx context.Context, inv *invocation) error {
	_, dir, err := inv.backgroundDir()
	if err != nil {
		return err
	}
	stopped, err := background.Stop(ctx, dir)
	if err != nil {
		return err
	}
	if stopped == 0 {
		fmt.Fprintln(inv.stdout, "No background server is running in this workspace.")
	} else {
		fmt.Fprintf(inv.stdout, "Stopped %s.\n", report.Count(stopped, "background server"))
	}
	return nil
}
