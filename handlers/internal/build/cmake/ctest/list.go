package ctest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
)

// List returns every test, and marks those that CTest's own options, such as -L,
// do not select. It may run the project's code, since some projects ask their
// executables for the tests whenever CTest starts; Peek does not.
func (t Tree) List(ctx context.Context, options []string) ([]*build.Test, error) {
	all, err := t.list(ctx)
	if err != nil || len(options) == 0 {
		return all, err
	}
	selected, err := t.list(ctx, options...)
	if err != nil {
		return nil, err
	}
	type identity struct{ name, dir string }
	listed := map[identity]bool{}
	for _, test := range selected {
		listed[identity{test.Name, test.Dir}] = true
	}
	for _, test := range all {
		// An unbuilt target's tests may turn out to match.
		test.Excluded = !listed[identity{test.Name, test.Dir}] && test.Unbuilt == ""
	}
	return all, nil
}

func (t Tree) list(ctx context.Context, options ...string) ([]*build.Test, error) {
	// The listing of a large project is tens of megabytes, so it waits on disk.
	file, err := os.CreateTemp("", "forgemcp-tests-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := t.show(ctx, file, append([]string{"--show-only=json-v1"}, options...)...); err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	tests, err := parseListing(file, slices.Concat(t.Runner.Env(), t.Env))
	if err != nil {
		return nil, fault.New(errcode.ToolFailed, "ctest's list of tests cannot be read: %v", err)
	}
	return tests, nil
}

// MissingPrograms returns the executables, as the project names them, that
// CTest cannot find for these tests. The listing leaves them out.
func (t Tree) MissingPrograms(ctx context.Context, tests []*build.Test) ([]string, error) {
	var missing []*build.Test
	for _, test := range tests {
		if len(test.Command) == 0 && test.Unbuilt == "" {
			missing = append(missing, test)
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	numbers, err := writeNumbers(missing)
	if err != nil {
		return nil, err
	}
	defer os.Remove(numbers)
	var programs []string
	lines := proc.NewLineWriter(limit.LogLine, func(line []byte) {
		if program, ok := strings.CutPrefix(string(line), "Could not find executable "); ok {
			programs = append(programs, strings.TrimSpace(program))
		}
	})
	err = t.show(ctx, lines, "-N", "-I", numbers)
	lines.Close()
	return programs, err
}

// noTimeout stands for a TIMEOUT of 0, which turns off CTest's default limit too.
const noTimeout = 365 * 24 * time.Hour

type listedTest struct {
	Name       string
	Command    []string
	Properties []struct {
		Name  string
		Value json.RawMessage
	}
}

// parseListing reads the json-v1 format, one test at a time. env is CTest's environment.
func parseListing(r io.Reader, env []string) ([]*build.Test, error) {
	decoder := json.NewDecoder(skipChatter(r))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if key != "tests" {
			if err := decoder.Decode(new(json.RawMessage)); err != nil {
				return nil, err
			}
			continue
		}
		if _, err := decoder.Token(); err != nil {
			return nil, err
		}
		var tests []*build.Test
		for decoder.More() {
			var listed listedTest
			if err := decoder.Decode(&listed); err != nil {
				return nil, err
			}
			tests = append(tests, listed.test(len(tests)+1, env))
		}
		_, err = decoder.Token()
		return tests, err
	}
	return nil, errors.New("it has no tests key")
}

// skipChatter drops what the project's scripts printed before the listing,
// which starts with a brace on a line of its own.
func skipChatter(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	for {
		line, err := buffered.ReadString('\n')
		if err != nil || strings.TrimRight(line, "\r\n") == "{" {
			return io.MultiReader(strings.NewReader(line), buffered)
		}
	}
}

func (l listedTest) test(number int, env []string) *build.Test {
	t := &build.Test{
		Number: number, Name: l.Name, Command: launchedCommand(l.Command), Unbuilt: unbuiltTarget(l.Name, l.Command),
	}
	var modifications []string
	for _, p := range l.Properties {
		// A value of an unexpected type is as good as none.
		list := func() (values []string) {
			_ = json.Unmarshal(p.Value, &values)
			return values
		}
		switch p.Name {
		case "WORKING_DIRECTORY":
			_ = json.Unmarshal(p.Value, &t.Dir)
		case "DISABLED":
			t.Disabled = string(p.Value) == "true"
		case "WILL_FAIL":
			t.OwnVerdict = true
		case "PASS_REGULAR_EXPRESSION":
			t.OwnVerdict, t.PassPatterns = true, list()
		case "TIMEOUT":
			var seconds float64
			_ = json.Unmarshal(p.Value, &seconds)
			t.Timeout = noTimeout
			if 0 < seconds && seconds < noTimeout.Seconds() {
				t.Timeout = time.Duration(seconds * float64(time.Second))
			}
		case "LABELS":
			t.Labels = list()
		case "ENVIRONMENT":
			setEnvironment(t, list())
		case "ENVIRONMENT_MODIFICATION":
			modifications = list()
		case "DEPENDS":
			t.After = list()
		case "FIXTURES_REQUIRED":
			t.Requires = list()
		case "FIXTURES_SETUP":
			t.SetsUp = list()
		case "FIXTURES_CLEANUP":
			t.CleansUp = list()
		}
	}
	if len(modifications) > 0 {
		modifyEnvironment(t, env, modifications)
	}
	return t
}
