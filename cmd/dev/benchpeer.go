package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	peerName   = "the peer"
	peerScript = nodeFolder + "/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
)

// installPeer returns how to start the filesystem server on a folder.
func (c checkout) installPeer() (func(folder string) *exec.Cmd, error) {
	return func(folder string) *exec.Cmd {
		peer := c.command("node", c.path(peerScript), folder)
		peer.Stderr = nil // it greets
		return peer
	}, c.installNodePackages(nodeFolder)
}

// startBenchmarks take each sample of a new server.
func (c checkout) startBenchmarks(server string) ([]benchmark, error) {
	empty, err1 := c.buildInstalled("./cmd/dev/emptyserver")
	project, err2 := c.example()
	peer, err3 := c.installPeer()
	type measure = func(*connection) (float64, error)
	of := func(binary string, m measure) sampler {
		return func() (float64, error) { return measured(c.server(binary, project), m) }
	}
	ofPeer := func(m measure) sampler {
		return func() (float64, error) { return measured(peer(project), m) }
	}
	const start, idle, emptyName = "Start to the `initialize` reply", "Idle memory after `tools/list`", "an empty go-sdk server"
	return []benchmark{
		{name: start, unit: "ms", rounds: 21, maxRatio: 0.05, ours: of(server, startUpTime), baseline: ofPeer(startUpTime), baselineName: peerName},
		{name: start, unit: "ms", rounds: 51, maxRatio: 2, ours: of(server, startUpTime), baseline: of(empty, startUpTime), baselineName: emptyName},
		{name: idle, unit: "MiB", rounds: 3, maxRatio: 0.3, ours: of(server, c.idleMemory), baseline: ofPeer(c.idleMemory), baselineName: peerName},
		{name: idle, unit: "MiB", rounds: 3, maxValue: 20, ours: of(server, c.idleMemory), baseline: of(empty, c.idleMemory), baselineName: emptyName},
	}, errors.Join(err1, err2, err3)
}

func startUpTime(c *connection) (float64, error) {
	err := c.initialize()
	return milliseconds(c.answered.Sub(c.began)), err
}

// idleMemory is the resident size once a host has connected and listed the tools.
func (c checkout) idleMemory(server *connection) (float64, error) {
	if err := server.open(); err != nil {
		return 0, err
	}
	if err := server.request("tools/list", "{}"); err != nil {
		return 0, err
	}
	time.Sleep(300 * time.Millisecond)
	return c.residentMemory(server)
}

func (c checkout) readBenchmarks(server string) ([]benchmark, error) {
	const line = "template <class T> T twice(const T& x) { return x + x; } // ok\n"
	project := filepath.Join(c.scratch, "read")
	peer, err := c.installPeer()
	if err := errors.Join(err, writeTree(project, map[string][]byte{"src/small.h": []byte(strings.Repeat(line, 1024/len(line)))})); err != nil {
		return nil, err
	}
	ours, err1 := c.session(c.server(server, project))
	theirs, err2 := c.session(peer(project))
	return []benchmark{{
		name: "Read a 1 KB file", unit: "ms", rounds: 1001, maxRatio: 0.7, baselineName: peerName,
		ours:     ours.timedCall("workspace__read_text", `{"path":"src/small.h"}`, "twice"),
		baseline: theirs.timedCall("read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(project, "src", "small.h")), "twice"),
	}}, errors.Join(err1, err2)
}
