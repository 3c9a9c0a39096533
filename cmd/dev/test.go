package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// test runs every check, even after one fails, so that one run shows all.
func (c checkout) test() error {
	if err := c.setUp(); err != nil {
		return err
	}
	// The install test builds a release, so with its settings these compile nothing twice.
	static := c.with(platform{runtime.GOOS, runtime.GOARCH}.releaseEnv()...)
	var failures []error
	for _, check := range []struct {
		name string
		run  func() error
	}{
		{"gofmt", c.checkFormat},
		{"go vet", func() error { return static.run("go", "vet", "./...") }},
		{"types on macOS and Windows", static.checkOtherSystems},
		{"staticcheck", func() error { return static.run("go", "tool", "staticcheck", "./...") }},
		{"tsc", func() error {
			return c.in(c.path(nodeFolder)).run("node", "node_modules/typescript/bin/tsc", "--checkJs")
		}},
		{"generated files", static.checkGenerated},
		{"tests", c.goTest},
	} {
		fmt.Println("==>", check.name)
		began := time.Now()
		outcome := "ok"
		if err := check.run(); c.ctx.Err() != nil {
			return c.ctx.Err()
		} else if err != nil {
			outcome = "FAILED"
			failures = append(failures, fmt.Errorf("%s failed: %w", check.name, err))
		}
		fmt.Printf("    %s, %s\n", outcome, time.Since(began).Round(time.Second))
	}
	if failures == nil {
		fmt.Println("All checks passed.")
	}
	return errors.Join(failures...)
}

func (c checkout) checkFormat() error {
	// The go command may have fetched a newer toolchain than the one on PATH.
	goroot, err := c.output("go", "env", "GOROOT")
	if err != nil {
		return err
	}
	gofmt := []string{filepath.Join(strings.TrimSpace(goroot), "bin", "gofmt"), "-l", "."}
	if _, err := os.Stat(gofmt[0]); err != nil {
		gofmt = []string{"go", "run", "cmd/gofmt", "-l", "."}
	}
	unformatted, err := c.output(gofmt[0], gofmt[1:]...)
	if err == nil && unformatted != "" {
		return fmt.Errorf("run gofmt -w on:\n%s", unformatted)
	}
	return err
}

// checkGenerated deletes gen/ in a copy of the working tree, regenerates it, and
// compares. Uncommitted work is checked as it stands, and is not touched.
func (c checkout) checkGenerated() error {
	before, err := readTree(c.root, ".git", ".cache", "node_modules", "dist")
	if err != nil {
		return err
	}
	dir := filepath.Join(c.scratch, "regenerated")
	if err := errors.Join(writeTree(dir, before), os.RemoveAll(filepath.Join(dir, "gen"))); err != nil {
		return err
	}
	if err := c.in(dir).run("go", "generate", "."); err != nil {
		return err
	}
	after, err := readTree(dir)
	if err != nil {
		return err
	}
	if lines := differences(before, after); len(lines) > 0 {
		return fmt.Errorf("run `go generate .`:\n  %s", strings.Join(lines, "\n  "))
	}
	return nil
}

// goTest runs the suite on one build of the server. The tests note each call
// that succeeds in a ledger, which must end up with every tool in it.
func (c checkout) goTest() error {
	binary, err := c.build("./cmd/forgemcp", "-race")
	if err != nil {
		return err
	}
	keeper, err := c.buildKeeper()
	if err != nil {
		return err
	}
	ledger, err := os.MkdirTemp(c.scratch, "ledger-")
	if err != nil {
		return err
	}
	c = c.with("FORGEMCP_TEST_BINARY="+binary, "FORGEMCP_TEST_PLAIN_BINARY="+keeper, "FORGEMCP_TEST_LEDGER="+ledger)
	// Property tests draw the same cases on every run, unless a seed is given.
	c = c.with("RAPID_SEED=" + cmp.Or(os.Getenv("RAPID_SEED"), "1"))
	suite := c.command("go", "test", "-json", "-race", "-vet=off", "-count=1", "-timeout=60m",
		"-skip", namePattern(slowTests()), "./...")
	report := newTestReport(os.Stdout)
	suite.Stdout = report
	err = named(suite, suite.Run())
	report.printSlowest(15)
	if err != nil {
		return err
	}
	return c.with("FORGEMCP_TEST_LEDGER_COMPLETE=1").run("go", "test", "-race", "-vet=off", "-count=1", "./gen/conformance", "-run", "TestLedger")
}

// buildKeeper builds the server without the race detector, to look after the programs that the tested one starts.
// The suite starts thousands, and with the detector each keeper takes four times as long to start.
func (c checkout) buildKeeper() (string, error) {
	keeper := filepath.Join(c.scratch, "keeper")
	static := c.with(platform{runtime.GOOS, runtime.GOARCH}.releaseEnv()...)
	return keeper, static.run("go", "build", "-o", keeper, "./cmd/forgemcp")
}
