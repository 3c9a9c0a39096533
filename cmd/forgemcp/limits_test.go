package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/mcptest"
	"forgemcp.example/forgemcp/runtime/privilege"
	"forgemcp.example/forgemcp/runtime/tool"
)

// Every call has an unknown argument, so a tool that is reached says so and does nothing.
func TestBatchPassesNoLimit(t *testing.T) {
	var specs []*tool.Spec
	for _, set := range api.Catalog {
		specs = append(specs, set.Specs...)
	}
	for mode, strongest := range map[string]tool.Effect{"read-only": tool.Read, "workspace": tool.Write, "development": tool.Execute, "full-access": tool.Execute} {
		for _, toolsets := range []string{"core", "compact", "default", "exec", "all"} {
			t.Run(mode+" "+toolsets, func(t *testing.T) {
				s := mcptest.Start(t, t.TempDir(), "--mode", mode, "--toolsets", toolsets, "--allow-elevated")
				for batch := range slices.Chunk(specs, limit.BatchCalls) {
					var calls []any
					for _, spec := range batch {
						calls = append(calls, map[string]any{"tool": spec.Name, "arguments": map[string]any{"unknown": 1}})
					}
					var out api.BatchRunOutput
					s.Call("batch__run", map[string]any{"calls": calls}).Decode(&out)
					for i, spec := range batch {
						want := errcode.ToolDisabled
						if isChosen(spec, toolsets) && spec.Effect <= strongest && spec.Flag == "" {
							want = errcode.InvalidArguments
						}
						assert.Equal(t, out.Results[i].Error.Code, string(want), spec.Name)
					}
				}
				s.Call("batch__run", `{"calls":[{"tool":"batch__run","arguments":{"calls":[{"tool":"server_status"}]}}]}`).
					Want(`{"results":[{"error":{"code":"invalid_arguments"}}]}`)
			})
		}
	}
}

// isChosen is the rule of --toolsets, written apart from the server's.
func isChosen(spec *tool.Spec, toolsets string) bool {
	// compact lists fewer tools than default, and takes calls of the same ones.
	if toolsets == "default" || toolsets == "compact" {
		sets := []string{"core", "workspace", "project", "cmake", "clangd", "debugger", "quality", "git", "profile"}
		return slices.Contains(sets, spec.Toolset)
	}
	return toolsets == "all" || spec.Toolset == toolsets || spec.Toolset == "core"
}

func TestExecRefusesToRunElevated(t *testing.T) {
	elevated := privilege.Elevated() != ""
	assert.Assert(t, elevated || os.Geteuid() != 0)
	for line, says := range map[string]string{
		"--toolsets=exec":                    "refusing",
		"--toolsets=all call server_status":  "refusing",
		"--toolsets=exec --allow-elevated":   "because of --allow-elevated",
		"--toolsets=exec tools":              "",
		"--toolsets=exec print-config":       "",
		"--toolsets=core call server_status": "",
	} {
		var stderr strings.Builder
		cmd := exec.Command(mcptest.Binary(t), strings.Fields("--log-level=warning "+line)...)
		cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
		cmd.Env = append(mcptest.Isolation(t.TempDir()), "FORGEMCP_ALLOW_ELEVATED=true")
		err := cmd.Run()
		assert.Equal(t, err != nil, elevated && says == "refusing", "%s: %s", line, &stderr)
		assert.Assert(t, !elevated || strings.Contains(stderr.String(), says), "%s: %s", line, &stderr)
	}
}
