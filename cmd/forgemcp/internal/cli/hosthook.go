package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/condense"
	"forgemcp.example/forgemcp/handlers/hosthook"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs"
)

var hostHookCommand = &command{
	use: "host-hook HOST", short: "Answer an agent host's hook; the plugins run this",
	long: "The event is read from stdin. A failure is only logged, with --log-level DEBUG, and the exit status is 0.",
	// More operands are taken, since a usage error exits with 2, at which a host blocks its tool.
	least: 1, most: anyNumber, shows: "workspace", choices: hosthook.Hosts, run: answerHost,
	badSettings: func(error) error { return nil },
}

// hostLogCommand serves the shell functions that the hook gives Claude Code. Unlike the hook it
// fails aloud, since they then show the output themselves.
var hostLogCommand = &command{
	use: "host-log (new -- COMMAND... | show -- LOG COMMAND...)", short: "Hold and show the output of a host's build",
	least: 2, most: anyNumber, hidden: true, run: holdHostLog,
}

func answerHost(ctx context.Context, inv *invocation) error {
	hook, err := inv.hostHook()
	if err == nil {
		err = hook.Answer(ctx, inv.operands[0], inv.stdin, inv.stdout)
	}
	if err != nil {
		inv.log.Debug("the host's hook failed", "error", err)
	}
	return nil
}

func holdHostLog(ctx context.Context, inv *invocation) error {
	hook, err := inv.hostHook()
	if err != nil {
		return err
	}
	switch inv.operands[0] {
	case "new":
		path, err := hook.NewLog(inv.operands[1:])
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(inv.stdout, path)
		return err
	case "show":
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		b := hosthook.Build{Log: inv.operands[1], Command: inv.operands[2:], Dir: dir}
		return hook.ShowLog(ctx, b, inv.stdin, inv.stdout)
	}
	return errors.New("host-log takes new or show")
}

func (inv *invocation) hostHook() (hosthook.Hook, error) {
	root, rootErr := filepath.EvalSymlinks(inv.config.Workspace)
	self, selfErr := os.Executable()
	return hosthook.Hook{
		Dir:        filepath.Join(inv.config.WorkspaceStateDir(root), "host-hooks"),
		LogCommand: []string{self, "host-log", "--workspace", root},
		ShellFile:  inv.config.Getenv("CLAUDE_ENV_FILE"),
		Diagnose:   inv.diagnoseForHost,
		Condense:   inv.condenseForHost,
	}, errors.Join(rootErr, selfErr)
}

func (inv *invocation) diagnoseForHost(ctx context.Context, path string) (out api.ClangdDiagnosticsOutput, err error) {
	arguments, err := json.Marshal(map[string]string{"path": path})
	if err != nil {
		return out, err
	}
	answer, err := inv.callKept(ctx, "hook", "clangd__diagnostics", arguments)
	if err != nil {
		return out, err
	}
	err = json.Unmarshal(answer.JSON, &out)
	return out, err
}

// condenseForHost returns what the condense command would have printed for a build.
func (inv *invocation) condenseForHost(
	ctx context.Context, b hosthook.Build, output io.Reader, kept io.Writer,
) (string, bool, error) {
	dir, err := filepath.EvalSymlinks(b.Dir)
	if err != nil {
		return "", false, err
	}
	ws, err := app.Open(inv.program(), slog.New(slog.DiscardHandler))
	if err != nil {
		return "", false, err
	}
	defer ws.Close()
	folders := condense.FoldersOf(b.Command, dir, inv.config.BuildDir)
	// Another project's files would count as a library's, whose errors are folded into one.
	if !workfs.Holds(workfs.Target(inv.config.Workspace), workfs.Target(folders.Source)) {
		return "", false, nil
	}
	log := condense.New(ctx, ws.Files, folders)
	clean := ws.Redacting(io.MultiWriter(log, kept))
	_, err = io.Copy(clean, output)
	if err := errors.Join(err, clean.Flush()); err != nil {
		return "", false, err
	}
	causes := log.Finish(&proc.Result{ExitCode: b.ExitCode}, limit.CondensedCauses)
	if causes.Truncated != nil {
		causes.Truncated.Hint = inWholeOutput // A host's command has no --all.
	}
	var text strings.Builder
	toText := *inv
	toText.stdout, toText.operands = &text, []string{"the command"}
	toText.printCondensed(condensed{Report: causes, ExitCode: &b.ExitCode, Log: b.Log})
	return text.String(), causes.ErrorCount+len(causes.Failures)+len(causes.Findings) > 0, nil
}
