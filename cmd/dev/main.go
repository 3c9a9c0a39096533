// Command dev sets up a machine for work on ForgeMCP, and runs its checks, demo,
// benchmarks and trial. It also makes the releases.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"forgemcp.example/forgemcp/cmd/dev/trial"
	"forgemcp.example/forgemcp/runtime/proc"
)

const usage = `usage: go run ./cmd/dev COMMAND

  demo    show a build error, its fix and a test run, through the real server
  test    run every check
  bench [scale] [GROUP[/WORD]...]
          measure the server against its goals; with scale, on very large projects;
          with a word, only the rows whose names hold it
  trial [FLAGS] [NAME|FOLDER...]
          hold the server's answers on real projects to the compiler's; -h lists the flags
  matrix [ROW...] [/PATTERN]
          run the scenarios with other versions of the tools, and under Wine
  dist [native]
          make the release's archives, packages, plugins and checksums in dist/;
          with native, only for this machine's platform
  fuzz [DURATION]
          run each fuzz target in turn, for a minute or DURATION
  setup   only install what the checks need

demo and test first install what they need: with apt on Debian and Ubuntu;
elsewhere they print the line to run.
`

func main() {
	proc.Main()
	operands := os.Args[min(2, len(os.Args)):]
	commands := map[string]func(checkout) error{
		"demo": checkout.demo, "test": checkout.test, "setup": checkout.setUp,
		"dist":   func(c checkout) error { return c.dist(operands) },
		"bench":  func(c checkout) error { return c.bench(operands) },
		"matrix": func(c checkout) error { return c.matrix(operands) },
		"trial": func(c checkout) error {
			return trial.Run(c.ctx, operands, os.Stdout, func() (string, error) { return c.build("./cmd/forgemcp") })
		},
		"fuzz": func(c checkout) error { return c.fuzz(append(operands, "1m")[0]) },
	}
	mostOperands := map[string]int{
		"fuzz": 1, "dist": 1, "bench": len(operands), "trial": len(operands), "matrix": len(operands),
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil || len(operands) > mostOperands[os.Args[1]] {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	if err := inCheckout(commands[os.Args[1]]); err != nil {
		fmt.Fprintln(os.Stderr, "dev:", err)
		os.Exit(1)
	}
}

func inCheckout(command func(checkout) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c := checkout{ctx: ctx}
	module, err := c.output("go", "env", "GOMOD")
	if err != nil {
		return err
	}
	c.root = filepath.Dir(strings.TrimSpace(module))
	if _, err := os.Stat(c.path("cmd/forgemcp")); err != nil {
		return errors.New("run this inside the ForgeMCP repository")
	}
	if c.scratch, err = os.MkdirTemp("", "forgemcp-dev-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.scratch)
	return command(c)
}
