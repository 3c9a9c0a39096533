package serve

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"forgemcp.example/forgemcp/runtime/approval"
	"forgemcp.example/forgemcp/runtime/args"
	"forgemcp.example/forgemcp/runtime/fault"
)

const questionName = "approval"

// asker puts a request for approval to a person, through the client. It uses
// input requests, which the SDK carries in both protocol eras.
type asker struct {
	// approvals are those of every workspace, and home is the default one's root.
	approvals *approval.Store
	home      string
	// key signs the request's state. The id alone would not do: the model sees it.
	key func() string
}

func newAsker(approvals *approval.Store) *asker {
	return &asker{approvals: &approval.Store{Dir: approvals.Dir}, home: approvals.Workspace, key: sync.OnceValue(rand.Text)}
}

func (a *asker) sign(id string) string {
	mac := hmac.New(sha256.New, []byte(a.key()))
	mac.Write([]byte(id))
	return id + "." + hex.EncodeToString(mac.Sum(nil))
}

// ask returns nil if the client cannot ask, or has been asked already.
func (a *asker) ask(ctx context.Context, req *mcp.CallToolRequest, refusal *fault.Error) *mcp.CallToolResult {
	client := req.ClientCapabilities()
	if client == nil || client.Elicitation == nil || client.Elicitation.Form == nil && client.Elicitation.URL != nil || req.Params.RequestState != "" {
		return nil
	}
	request, err := a.approvals.Find(refusal.ApprovalID)
	if err != nil {
		return nil
	}
	if kept, ok := ctx.Value(refusalKey{}).(**fault.Error); ok {
		*kept = refusal
	}
	if request.Workspace != a.home {
		request.Summary += ", in " + filepath.Base(request.Workspace)
	}
	return &mcp.CallToolResult{
		RequestState: a.sign(request.ID),
		InputRequests: mcp.InputRequestMap{questionName: &mcp.ElicitParams{
			Mode:            "form",
			Message:         "Allow ForgeMCP to " + request.Summary + "?",
			RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		}},
	}
}

type refusalKey struct{}

// refuseIfUnasked makes a call. Before 2026-07-28 the SDK asks the question
// within it, and a client's failure to show that becomes a protocol error. The
// caller gets approval_required instead, which the command line can answer.
func refuseIfUnasked(
	ctx context.Context, client host, call func(context.Context) (mcp.Result, error),
) (mcp.Result, error) {
	var refusal *fault.Error
	result, err := call(context.WithValue(ctx, refusalKey{}, &refusal))
	if err != nil && refusal != nil {
		return errorResult(refusal, client), nil
	}
	return result, err
}

// withAnswer returns the call's arguments. If the call brings a person's answer,
// that is recorded, and they gain the approval's id.
func (a *asker) withAnswer(req *mcp.CallToolRequest) []byte {
	answer, _ := req.Params.InputResponses[questionName].(*mcp.ElicitResult)
	id, _, _ := strings.Cut(req.Params.RequestState, ".")
	if answer == nil || !hmac.Equal([]byte(req.Params.RequestState), []byte(a.sign(id))) {
		return req.Params.Arguments
	}
	given, err := args.Parse(req.Params.Arguments)
	if err != nil {
		return req.Params.Arguments
	}
	// If this fails, as when the person took too long, the call says why.
	a.approvals.Resolve(id, answer.Action == "accept")
	given["approval_id"] = id
	arguments, _ := json.Marshal(given)
	return arguments
}
