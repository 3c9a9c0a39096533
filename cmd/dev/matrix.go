package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// versionsDoc has the table of what the matrix runs, and names each test that a row skips.
const versionsDoc = "docs/versions.md"

// A matrixRow runs some of the tests with other tools than the machine's own.
type matrixRow struct {
	// name is a tool and its version, such as "gdb-14.2".
	name string
	// packages are installed from conda-forge, into a prefix of the row's own.
	packages []string
	// programs are linked from the prefix into a folder that is first on PATH. Each has the
	// start of the version that doctor must then report, or "" if that is not checked.
	programs map[string]string
	// prepare, if there is one, does any further set-up and returns more variables for the tests.
	prepare func(c checkout, prefix string) (env []string, err error)
	suites  []suite
	// run, if there is one, takes the place of the suites.
	run func(c checkout, prefix, subtests string, report *testReport) error
}

// A suite is packages, with spaces between them, and the -run pattern of their tests.
// An empty pattern is all of them.
type suite struct{ pkg, pattern string }

// run returns the value of -run. subtests, if given, replaces what follows a slash in the suite's pattern.
func (s suite) run(subtests string) string {
	tests, _, _ := strings.Cut(s.pattern, "/")
	return "(" + cmp.Or(tests, ".") + ")" + cmp.Or(subtests, s.pattern[len(tests):])
}

func matrixRows() []matrixRow {
	return append(slices.Concat(buildRows(), clangRows(), debuggerRows(), crossRows(), hostRows()),
		containerRow(), wineRow(), slowRow())
}

// matrix runs the rows whose names start with one of the words, or else all. It goes on after a failure.
// A word that starts with "/" narrows every suite to the subtests that match the rest.
func (c checkout) matrix(words []string) error {
	var subtests string
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "/") }); i >= 0 {
		subtests = words[i]
		words = slices.Delete(words, i, i+1)
	}
	rows, err := chooseRows(matrixRows(), words)
	if err != nil {
		return err
	}
	if err := c.installPrograms(); err != nil {
		return err
	}
	binary, err := c.build("./cmd/forgemcp")
	if err != nil {
		return err
	}
	c = c.with("FORGEMCP_TEST_BINARY="+binary, "RAPID_SEED=1")
	table := "\n| Row | Tests passed | Skipped | Result | Time |\n|---|--:|--:|---|--:|\n"
	var failures []error
	for _, row := range rows {
		fmt.Println("==>", row.name)
		began, report, outcome := time.Now(), newTestReport(os.Stdout), "ok"
		err := cmp.Or(c.runRow(row, binary, subtests, report), c.checkSkips(report))
		if err == nil && report.passed == 0 {
			err = errors.New("no test ran")
		}
		if c.ctx.Err() != nil {
			return c.ctx.Err()
		} else if err != nil {
			outcome, failures = "FAILED", append(failures, fmt.Errorf("%s: %w", row.name, err))
		}
		table += fmt.Sprintf("| %s | %d | %d | %s | %s |\n",
			row.name, report.passed, len(report.skipped), outcome, time.Since(began).Round(time.Second))
	}
	fmt.Print(table)
	return errors.Join(failures...)
}

func chooseRows(all []matrixRow, words []string) (rows []matrixRow, err error) {
	if len(words) == 0 {
		return all, nil
	}
	for _, word := range words {
		var names []string
		before := len(rows)
		for _, row := range all {
			if names = append(names, row.name); strings.HasPrefix(row.name, word) {
				rows = append(rows, row)
			}
		}
		if len(rows) == before {
			return nil, fmt.Errorf("no row's name starts with %q; the rows are %s", word, strings.Join(names, ", "))
		}
	}
	return rows, nil
}

func (c checkout) runRow(row matrixRow, binary, subtests string, report *testReport) error {
	prefix, err := c.installRow(row)
	if err != nil {
		return err
	}
	c = c.with("PATH=" + filepath.Join(prefix, "on-path") + string(os.PathListSeparator) + os.Getenv("PATH"))
	if row.prepare != nil {
		env, err := row.prepare(c, prefix)
		if err != nil {
			return err
		}
		c = c.with(env...)
	}
	if row.run != nil {
		return row.run(c, prefix, subtests, report)
	}
	if err := c.checkVersions(binary, row.programs); err != nil {
		return err
	}
	return c.runSuites(row.suites, subtests, report)
}

func (c checkout) runSuites(suites []suite, subtests string, report *testReport, flags ...string) error {
	var failures []error
	for _, s := range suites {
		args := []string{"test", "-json", "-vet=off", "-count=1", "-timeout=30m", "-run", s.run(subtests)}
		tests := c.command("go", slices.Concat(args, flags, strings.Fields(s.pkg))...)
		tests.Stdout = report
		failures = append(failures, named(tests, tests.Run()))
	}
	return errors.Join(failures...)
}

// installRow returns the row's prefix, which is kept for later runs.
func (c checkout) installRow(row matrixRow) (prefix string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix = filepath.Join(cache, "forgemcp-matrix", row.name)
	links := filepath.Join(prefix, "on-path")
	if len(row.packages) > 0 && !hostfs.Exists(links) {
		if !onPath("micromamba")() {
			return "", errors.New("the matrix needs micromamba on PATH, to install from conda-forge")
		}
		create := []string{"create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge"}
		if err := c.run("micromamba", append(create, row.packages...)...); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(links, 0o755); err != nil {
		return "", err
	}
	for program := range row.programs {
		err := os.Symlink(filepath.Join(prefix, "bin", program), filepath.Join(links, program))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return "", err
		}
	}
	return prefix, nil
}

// checkVersions makes sure that the server takes the row's programs, and that doctor calls them usable.
func (c checkout) checkVersions(binary string, programs map[string]string) error {
	text, err := c.output(binary, "doctor", "--json", "--workspace", c.path("examples/cpp-acceptance-project"))
	if err != nil {
		return err
	}
	var doctor struct {
		Discovery struct {
			Tools []struct {
				ID, Version string
				Available   bool
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &doctor); err != nil {
		return err
	}
	found := map[string]string{}
	for _, p := range doctor.Discovery.Tools {
		if p.Available {
			found[p.ID] = p.Version
		}
	}
	for program, version := range programs {
		if !strings.HasPrefix(found[program], version) {
			return fmt.Errorf("doctor has %s %q where %s was put on PATH", program, found[program], version)
		}
	}
	return nil
}

func (c checkout) checkSkips(report *testReport) error {
	doc, err := os.ReadFile(c.path(versionsDoc))
	for _, test := range report.skipped {
		if name := "`" + filepath.Base(test) + "`"; !strings.Contains(string(doc), name) {
			err = errors.Join(err, fmt.Errorf("%s was skipped, and %s does not name %s", test, versionsDoc, name))
		}
	}
	return err
}

// major returns "14" for "14.0.6".
func major(version string) string {
	first, _, _ := strings.Cut(version, ".")
	return first
}
