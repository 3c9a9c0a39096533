package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// callBenchmarks compare a run of `forgemcp call` that finds the background server with one that has to start it.
// Each time is that of the whole process.
func (c checkout) callBenchmarks(server string) ([]benchmark, error) {
	p := &indexProject{c, server, filepath.Join(c.scratch, "called"), commonHeader}
	// The servers outlast the context, so they are stopped without it.
	lasting := c
	lasting.ctx = context.WithoutCancel(c.ctx)
	stop := func(state string) error { return lasting.server(server, p.folder, "--state-dir", state, "stop").Run() }
	call := func(state string) (float64, error) {
		began := time.Now()
		query := []string{"--state-dir", state, "call", "clangd__references", `{"symbol":"rare"}`}
		out, err := c.server(server, p.folder, query...).Output()
		took := milliseconds(time.Since(began))
		whole := bytes.Contains(out, []byte(`"complete":true`)) && bytes.Contains(out, []byte("part60.cpp"))
		if err == nil && !whole {
			err = fmt.Errorf("the answer is %.500s", out)
		}
		return took, err
	}
	warmState, coldState := filepath.Join(c.scratch, "warm"), filepath.Join(c.scratch, "cold")
	context.AfterFunc(c.ctx, func() { stop(warmState) })
	row := func(baselineName string, keepIndex bool, goal float64) benchmark {
		return benchmark{
			name: "Warm `forgemcp call clangd__references`", unit: "ms", rounds: 5, maxRatio: goal,
			ours: func() (float64, error) { return call(warmState) },
			baseline: func() (float64, error) {
				if !keepIndex {
					os.RemoveAll(coldState)
				}
				defer stop(coldState)
				return call(coldState)
			},
			baselineName: baselineName,
		}
	}
	rows := []benchmark{row("a cold call", false, 0.05), row("a new server, with the index on disk", true, 0)}
	return rows, writeTree(p.folder, p.files())
}
