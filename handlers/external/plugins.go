package external

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/media"
	"forgemcp.example/forgemcp/runtime/tool"
)

// publishable is what every host takes for a tool's name.
var publishable = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

// Plugins starts the named servers, and returns their tools as <name>__<tool>.
// A server that fails is logged and left out, and holds back no other.
func (h *Handler) Plugins(names []string) []tool.Tool {
	ctx, cancel := context.WithTimeout(h.life, limit.PluginDiscovery)
	defer cancel()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	each := iter.Mapper[string, []tool.Tool]{MaxGoroutines: len(names)}
	return slices.Concat(each.Map(names, func(name *string) []tool.Tool { return h.plugin(ctx, *name) })...)
}

func (h *Handler) plugin(ctx context.Context, server string) (tools []tool.Tool) {
	listed, err := h.toolsOf(ctx, server)
	if err != nil {
		// The message may quote the server, whose words stay out of the log.
		h.opts.Log.Warn("a plugin is left out; `forgemcp mcp test` says why", "plugin", server, "code", string(fault.From(err).Code))
	}
	for _, t := range listed {
		name := server + "__" + t.Name
		if !publishable.Get().MatchString(name) {
			h.opts.Log.Warn("a plugin's tool is left out, since hosts would refuse its name", "plugin", server)
			continue
		}
		tools = append(tools, tool.Plugin(name, t.Title, t.Description, inputSchema(t), func(ctx context.Context, arguments []byte) (media.Content, error) {
			return h.forward(ctx, server, t.Name, arguments)
		}))
	}
	return tools
}
