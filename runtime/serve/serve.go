// Package serve offers tools, resources and prompts over MCP. It is the only
// part of the runtime that knows the SDK.
package serve

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/runtime/discover"
	"forgemcp.example/forgemcp/runtime/eventlog"
	"forgemcp.example/forgemcp/runtime/tool"
)

// Options are what a server offers.
type Options struct {
	Version   string
	Tools     *tool.Dispatcher
	Discovery discover.Catalog
	Events    *eventlog.Log
	// HooksSchema describes the member that results gain while hooks are on.
	HooksSchema string
}

// Server is an MCP server for both protocol eras. It keeps no state of a client.
type Server struct {
	sdk         *mcp.Server
	tools       *tool.Dispatcher
	discovery   discover.Catalog
	hooksSchema string
	// life ends every call in flight, which the SDK's shutdown does not.
	life context.Context
	// register waits for the first request that needs it, to keep start-up short.
	register func()
	// added has the tools that the SDK knows of.
	added   map[string]bool
	addedMu sync.Mutex
	logs    *logSender
	asker   *asker
	// onStdio is set before the first request.
	onStdio bool
}

// New returns a server whose calls are cancelled when ctx ends.
func New(ctx context.Context, options Options) *Server {
	s := &Server{life: ctx, tools: options.Tools, hooksSchema: options.HooksSchema, added: map[string]bool{}}
	s.discovery = options.Discovery.Offered(options.Tools.Surface)
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: "ForgeMCP", Version: options.Version}, &mcp.ServerOptions{
		Instructions:      s.discovery.InstructionText(),
		CompletionHandler: s.complete,
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}, Prompts: &mcp.PromptCapabilities{},
			//lint:ignore SA1019 logging is deprecated only in the newest protocol.
			Logging:    &mcp.LoggingCapabilities{},
			Extensions: map[string]any{appsExtension: map[string]any{}},
		},
	})
	s.register = sync.OnceFunc(func() {
		s.addDiscovery()
		if s.tools.Hooks != nil {
			s.tools.Hooks.Open()
		}
	})
	s.logs, s.asker = newLogSender(ctx, s.sdk), newAsker(s.tools.Approvals)
	options.Events.Listen(s.logs.hear)
	s.sdk.AddReceivingMiddleware(s.intercept)
	return s
}

func (s *Server) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method != "initialize" && method != "server/discover" {
			s.register()
		}
		switch req := req.(type) {
		case *mcp.CallToolRequest:
			growStack(0)
			if req.Params != nil && !s.tools.Has(req.Params.Name) {
				// A coded error tells the model what to call instead.
				return s.callTool(ctx, req)
			}
			if req.Params != nil {
				s.addTool(req.Params.Name)
			}
			call := func(ctx context.Context) (mcp.Result, error) { return next(ctx, method, req) }
			return refuseIfUnasked(ctx, s.hostOf(req.ClientInfo()), call)
		case *mcp.ListToolsRequest:
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				s.publish(list, s.hostOf(req.ClientInfo()), showsApps(req.ClientCapabilities()))
			}
			return result, err
		}
		if err := s.logs.onSetLevel(req); err != nil {
			return nil, err
		}
		return next(ctx, method, req)
	}
}

// growStack gives a request's new goroutine its stack in one step, while that is
// shallow. Doubling it on the way down cost a tenth of a small call.
//
//go:noinline
func growStack(i int) byte {
	var room [12 << 10]byte
	return room[i]
}
