package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// hostRows run real agent hosts against a scripted model; see runtime/mcptest/agenthost.
func hostRows() []matrixRow {
	return []matrixRow{
		hostRow("codex", "@openai/codex", "0.177.4", "Codex"),
		hostRow("gemini", "@google/gemini-cli", "0.72.0", "Gemini"),
		hostRow("opencode", "opencode-ai", "1.19.5", "Opencode"),
		hostRow("claude", "@anthropic-ai/claude-code", "2.1.358", "Claude"),
		packagesRow(),
	}
}

// hostRow runs the tests whose names start with TestHost, or with Test and the word that is only this host's.
func hostRow(name, npmPackage, version, word string) matrixRow {
	return matrixRow{
		name: "host-" + name + "-" + version, packages: []string{"nodejs=" + pinnedNode},
		run: func(c checkout, prefix, subtests string, report *testReport) error {
			return c.runInHost(suite{"./cmd/dev/hosts", "^Test(Host|" + word + ")"}, prefix, subtests, report)
		},
		prepare: func(c checkout, prefix string) ([]string, error) {
			if runtime.GOOS != "linux" {
				return nil, errors.New("this row needs Linux, for its namespaces")
			}
			ip := need{name: "ip", present: onPath("ip"), apt: "iproute2", dnf: "iproute", pacman: "iproute2"}
			err := c.install([]need{ip})
			folder, bin := filepath.Join(prefix, "hosts"), filepath.Join(prefix, "bin")
			if err == nil && !hostfs.Exists(filepath.Join(folder, "node_modules", ".bin", name)) {
				err = c.with("PATH="+bin+":"+os.Getenv("PATH")).run(filepath.Join(bin, "npm"),
					"install", "--prefix", folder, "--no-audit", "--no-fund", npmPackage+"@"+version)
			}
			return []string{
				"GOFLAGS=" + os.Getenv("GOFLAGS") + " -tags=hosts",
				"FORGEMCP_TEST_HOST=" + name, "FORGEMCP_TEST_HOST_PREFIX=" + prefix,
			}, err
		},
	}
}

// runInHost runs a suite, and prints the figures that its tests recorded.
func (c checkout) runInHost(s suite, prefix, subtests string, report *testReport) error {
	record := filepath.Join(prefix, "requests")
	if err := os.RemoveAll(record); err != nil {
		return err
	}
	err := c.with("FORGEMCP_TEST_HOST_RECORD="+record).runSuites([]suite{s}, subtests, report)
	figures, _ := filepath.Glob(filepath.Join(record, "*.txt"))
	for _, file := range figures {
		text, _ := os.ReadFile(file)
		fmt.Printf("%s", text)
	}
	fmt.Println("What the model received is in", record)
	return err
}
