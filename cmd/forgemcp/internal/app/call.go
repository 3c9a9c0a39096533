package app

import (
	"context"
	"encoding/json"
	"fmt"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/runtime/bound"
)

// An Answer is the result of a call that has ended.
type Answer struct {
	// JSON is the result, or content as MCP has it, with images in base64.
	JSON   []byte
	Failed bool
}

// CallToEnd runs a call for the command line, which waits for a job however long it takes.
func (ws *Workspace) CallToEnd(ctx context.Context, name string, arguments []byte) (Answer, error) {
	for {
		whole, failure := ws.Tools.Run(ctx, name, arguments)
		if failure != nil {
			return Answer{}, failure
		}
		if content, ok := whole.Content(); ok {
			data, err := bound.Marshal(content)
			return Answer{data, content.IsError}, err
		}
		result := whole.Fit(limit.MaxBudget)
		var outcome struct {
			Status wire.Status `json:"status"`
			JobID  string      `json:"job_id"`
		}
		json.Unmarshal(result, &outcome) // a tool that is no job may use these names otherwise
		if outcome.Status != wire.StatusRunning || outcome.JobID == "" {
			return Answer{result, outcome.Status == wire.StatusFailed}, nil
		}
		arguments = fmt.Appendf(nil, `{"job_id":%q,"wait_seconds":%v}`, outcome.JobID, limit.MaxWait.Seconds())
	}
}
