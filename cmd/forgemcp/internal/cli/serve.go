package cli

import (
	"context"
	"fmt"
	"net"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/token"
	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/handlers/discovery"
	"forgemcp.example/forgemcp/runtime/serve"
)

var serveCommand = &command{
	use: "serve", short: "Serve MCP on HTTP, on 127.0.0.1 only",
	long:  "Clients need the token that `forgemcp token` prints. `forgemcp --help` lists the server's other settings.",
	shows: "port workspace toolsets mode", run: serveHTTP,
}

var tokenCommand = &command{
	use: "token [rotate]", short: "Show, or replace, the bearer token of serve",
	most: 1, shows: "config-dir", choices: oneOf("rotate"), run: showToken,
}

// withServer runs a transport, and then ends every call, job and process.
func withServer(ctx context.Context, inv *invocation, transport func(*serve.Server) error) error {
	ws, err := app.OpenForCalls(inv.program(), inv.log)
	if err != nil {
		return err
	}
	defer ws.Close()
	ctx, endCalls := context.WithCancel(ctx)
	defer endCalls()
	facts := discovery.New(discovery.Options{Version: inv.version, Tools: ws.Tools, Events: inv.events, Generation: ws.Files.Generation})
	return transport(serve.New(ctx, serve.Options{
		Version: inv.version, Tools: ws.Tools, Discovery: api.Discovery(facts, facts), Events: inv.events, HooksSchema: api.HooksSchema,
	}))
}

func serveStdio(ctx context.Context, inv *invocation) error {
	return withServer(ctx, inv, func(server *serve.Server) error {
		inv.log.Info("serving on stdio", "version", inv.version, "mode", inv.config.Mode)
		return server.Stdio(inv.stdin, inv.stdout)
	})
}

func serveHTTP(ctx context.Context, inv *invocation) error {
	return withServer(ctx, inv, func(server *serve.Server) error {
		tokens := tokenStore(inv)
		if err := tokens.Ensure(); err != nil {
			return err
		}
		// There is deliberately no setting for the address.
		listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", inv.config.Port))
		if err != nil {
			return fmt.Errorf("%w; choose another port with --port", err)
		}
		inv.log.Info("serving on HTTP", "version", inv.version, "mode", inv.config.Mode)
		fmt.Fprintf(inv.stdout, "http://%s/mcp\n", listener.Addr())
		return server.HTTP(listener, tokens.Accepts)
	})
}

func tokenStore(inv *invocation) token.Store {
	return token.Store{Dir: inv.config.ConfigDir, Keychain: token.SystemKeychain(inv.config.Getenv)}
}

func showToken(_ context.Context, inv *invocation) error {
	get := tokenStore(inv).Get
	if len(inv.operands) > 0 {
		if inv.operands[0] != "rotate" {
			return fmt.Errorf("usage: forgemcp token [rotate]")
		}
		get = tokenStore(inv).Rotate
	}
	secret, err := get()
	if err == nil {
		fmt.Fprintln(inv.stdout, secret)
	}
	return err
}
