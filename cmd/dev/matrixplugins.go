package main

import (
	"os"
	"path/filepath"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// packagesRow makes this platform's release, and holds its packages to their makers' tools.
func packagesRow() matrixRow {
	const mcpb = "2.1.2"
	return matrixRow{
		name: "packages-mcpb-" + mcpb, packages: []string{"nodejs=" + pinnedNode},
		suites: []suite{{"./cmd/dev", "^TestPackagesInstall"}},
		prepare: func(c checkout, prefix string) (env []string, err error) {
			tools := filepath.Join(prefix, "tools")
			installed := filepath.Join(tools, "node_modules", ".bin")
			path := "PATH=" + filepath.Join(prefix, "bin") + ":" + installed + ":" + os.Getenv("PATH")
			if !hostfs.Exists(filepath.Join(installed, "mcpb")) {
				err = c.with(path).run(filepath.Join(prefix, "bin", "npm"),
					"install", "--prefix", tools, "--no-audit", "--no-fund", "@anthropic-ai/mcpb@"+mcpb)
			}
			return []string{path, "GOFLAGS=" + os.Getenv("GOFLAGS") + " -tags=hosts"}, err
		},
	}
}
