// Forgemcp is an MCP server for C++ development. With no subcommand it serves
// on stdio.
package main

import (
	"os"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/cli"
	"forgemcp.example/forgemcp/runtime/proc"
)

// version is set by the linker in a release.
var version = "0.1.0"

func main() {
	proc.Main()
	os.Exit(cli.Main(version, os.Args[1:]))
}
