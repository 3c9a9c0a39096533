package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// waitSeconds is long enough to index any of the projects, so that slowness is not taken for doubt.
	waitSeconds = 900
	// mostTries bounds how often a query is repeated while the server says that it is still working.
	mostTries = 4
	maxBytes  = 512 << 10
)

type arguments map[string]any

func (a arguments) String() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.Encode(map[string]any(a))
	return strings.TrimSpace(text.String())
}

// with returns a copy that also has another's members.
func (a arguments) with(more arguments) arguments {
	all := arguments{}
	for _, members := range []arguments{a, more} {
		for name, value := range members {
			all[name] = value
		}
	}
	return all
}

// A place is a location, an unverified place or a diagnostic.
type place struct {
	Path                      string
	Line                      int
	Reason, Severity, Message string
}

// An answer has the members that the trial reads of any tool's result.
type answer struct {
	// text is the whole result.
	text                               string
	Status                             string
	JobID                              string `json:"job_id"`
	Complete, Applied                  bool
	Note                               string
	Locations, Unverified, Diagnostics []place
	BinaryDir                          string `json:"binary_dir"`
	Summary                            struct{ Passed, Failed, Skipped int }
	Failures                           []struct{ Test, Message string }
	Changes                            []place
	Calls                              []struct{ Sites []place }
	Truncated                          struct {
		Omitted map[string]int
		Hint    string
	}
}

// A refusal is a tool's own error, which starts with its code. Any other error means that the server is broken.
type refusal string

func (r refusal) Error() string { return string(r) }

func refused(err error) bool {
	var r refusal
	return errors.As(err, &r)
}

// client talks to one server over MCP, as an agent's host does.
type client struct{ session *mcp.ClientSession }

// connect starts a server whose settings and stored data are in a folder of their own.
func connect(ctx context.Context, binary, workspace, state string, env ...string) (*client, error) {
	server := exec.Command(binary, "--workspace", workspace, "--log-level", "ERROR")
	server.Stderr = os.Stderr
	server.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FORGEMCP_") })
	server.Env = append(server.Env, "FORGEMCP_CONFIG_DIR="+filepath.Join(state, "config"), "FORGEMCP_STATE_DIR="+state)
	server.Env = append(server.Env, env...)
	host := mcp.NewClient(&mcp.Implementation{Name: "trial", Version: "1"}, nil)
	session, err := host.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	return &client{session}, err
}

func (c *client) close() { c.session.Close() }

func (c *client) call(ctx context.Context, tool string, args arguments) (a answer, err error) {
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return a, fmt.Errorf("%s %s: %w", tool, args, err)
	}
	var text string
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	if result.IsError {
		return a, refusal(text)
	}
	a.text = text
	return a, json.Unmarshal([]byte(text), &a)
}

// job waits for a configure, a build or a test run to end.
func (c *client) job(ctx context.Context, tool string, args arguments) (answer, error) {
	a, err := c.call(ctx, tool, args)
	for err == nil && a.Status == "running" {
		a, err = c.call(ctx, tool, arguments{"job_id": a.JobID})
	}
	return a, err
}

// query repeats a call while the server says that it is still working.
func (c *client) query(ctx context.Context, tool string, args arguments) (answer, error) {
	for try := 1; ; try++ {
		a, err := c.call(ctx, tool, args.with(arguments{"wait_seconds": waitSeconds, "max_bytes": maxBytes}))
		working := err == nil && !a.Complete && !a.Applied && strings.Contains(a.Note, "call again") ||
			refused(err) && strings.HasPrefix(err.Error(), "index_incomplete")
		if !working || try == mostTries {
			return a, err
		}
		time.Sleep(time.Second)
	}
}

// allPages joins the pages of an answer, by following its hints. It is complete if any page claims so.
func (c *client) allPages(ctx context.Context, tool string, args arguments) (answer, error) {
	all, err := c.query(ctx, tool, args)
	for offset := 0; err == nil; {
		_, advice, _ := strings.Cut(all.Truncated.Hint, "offset ")
		var next int
		if fmt.Sscanf(advice, "%d", &next); next <= offset {
			break
		}
		offset = next
		var page answer
		page, err = c.query(ctx, tool, args.with(arguments{"offset": offset}))
		all.Locations, all.Unverified = append(all.Locations, page.Locations...), append(all.Unverified, page.Unverified...)
		all.Calls, all.Truncated = append(all.Calls, page.Calls...), page.Truncated
		all.Complete = all.Complete || page.Complete
	}
	return all, err
}
