package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	mcpjson "forgemcp.example/forgemcp/handlers/external/config"
	"forgemcp.example/forgemcp/runtime/proc"
)

// logIn is `mcp auth`, the only way to start an authorization.
func logIn(ctx context.Context, inv *invocation, ws *app.Workspace, name string) error {
	server, err := ws.Servers.Load().Find(name)
	if err != nil {
		return err
	}
	scopes, err := ws.Tokens.Login(ctx, server, func(ctx context.Context, page string) (string, error) {
		fmt.Fprintf(inv.stdout, "To authorize %s, open this page:\n\n%s\n\n", name, page)
		fmt.Fprintln(inv.stdout, "If the browser is on another machine, it ends at an address that does not load.\nPaste that address here. It is not shown.")
		if err := openBrowser(ctx, inv, ws, page); err != nil {
			fmt.Fprintln(inv.stderr, "forgemcp: BROWSER:", err)
		}
		return readPaste(ctx, inv.stdin)
	})
	if err != nil {
		return err
	}
	outcome := name + " is authorized"
	if len(scopes) > 0 {
		outcome += fmt.Sprintf(" for %q", strings.Join(scopes, " "))
	}
	_, err = fmt.Fprintln(inv.stdout, outcome+".")
	return err
}

// openBrowser runs what BROWSER names, if anything: a program, or a program and
// its arguments. The page takes the place of %s, or comes last.
func openBrowser(ctx context.Context, inv *invocation, ws *app.Workspace, page string) error {
	browser, home := inv.config.Getenv("BROWSER"), inv.config.Home()
	words := strings.Fields(browser)
	if len(words) == 0 {
		return nil
	}
	if _, whole := proc.LookPath(browser, home, ws.Env); whole {
		words = []string{browser}
	}
	program, found := proc.LookPath(words[0], home, ws.Env)
	if !found {
		return fmt.Errorf("%q was not found", words[0])
	}
	arguments := words[1:]
	if i := slices.Index(arguments, "%s"); i >= 0 {
		arguments[i] = page
	} else {
		arguments = append(arguments, page)
	}
	_, err := ws.Runner.Start(context.WithoutCancel(ctx), proc.Command{
		Path: program, Args: arguments, Dir: filepath.Dir(program), Stdin: strings.NewReader(""), Stdout: io.Discard,
	})
	return err
}

// readPaste returns the first line that is not blank, unechoed. When an input
// that is no terminal ends, it waits for ctx, as the browser may yet call back.
func readPaste(ctx context.Context, input io.Reader) (string, error) {
	file, _ := input.(*os.File)
	typed := file != nil && term.IsTerminal(int(file.Fd()))
	if typed {
		before, err := term.MakeRaw(int(file.Fd()))
		if err != nil {
			return "", err
		}
		defer term.Restore(int(file.Fd()), before)
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{input, io.Discard}, "")
	lines := make(chan string, 1)
	go func() {
		for {
			line, err := editor.ReadPassword("")
			if strings.TrimSpace(line) != "" || err != nil && typed {
				lines <- line
				return
			}
			if err != nil {
				return
			}
		}
	}()
	select {
	case line := <-lines:
		if line == "" { // Ctrl+C, which a raw terminal does not turn into a signal
			return "", errors.New("cancelled")
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// logOut is `mcp logout`. A name that is no longer usable, as when its entry is
// gone, is logged out both as the project's and as the user's.
func logOut(ctx context.Context, inv *invocation, ws *app.Workspace, name string) error {
	sources := []mcpjson.Source{mcpjson.Project, mcpjson.Global}
	if server, err := ws.Servers.Load().Find(name); err == nil {
		sources = []mcpjson.Source{server.Source}
	}
	found := false
	for _, source := range sources {
		outcome, err := ws.Tokens.Logout(ctx, mcpjson.Server{Name: name, Source: source})
		if err != nil {
			return err
		}
		if outcome != "" {
			found = true
			fmt.Fprintf(inv.stdout, "%s (%s): %s\n", name, source, outcome)
		}
	}
	if !found {
		fmt.Fprintf(inv.stdout, "No tokens are stored for %s.\n", name)
	}
	return nil
}
