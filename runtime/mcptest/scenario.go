package mcptest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// RunScenarios runs the files in testdata/scenarios/<folder>, in parallel. The
// package comment has their commands. env is added to each one's environment.
func RunScenarios(t *testing.T, folder string, env ...string) {
	server := Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(ModuleRoot(), "testdata", "scenarios", folder),
		Setup: func(e *testscript.Env) error {
			private, err := os.MkdirTemp("", "scenario")
			if err != nil {
				return err
			}
			// testscript's own temporary folder is inside the workspace.
			os.Remove(filepath.Join(e.WorkDir, ".tmp"))
			e.Vars = append(e.Vars, "HOME="+private, "TMPDIR="+private, "FORGEMCP="+server, "PRIVATE="+private)
			if runtime.GOOS == "windows" {
				// Answers have forward slashes, and so must a $WORK that is compared with them.
				e.Vars = append(e.Vars, "WORK="+filepath.ToSlash(e.WorkDir), "USERPROFILE="+private, "TMP="+private)
			}
			e.Vars = append(append(e.Vars, Isolation(private)...), env...)
			s := &scenario{private: private}
			e.Values[scenarioKey{}] = s
			e.Defer(func() {
				defer os.RemoveAll(private)
				if err := s.stop(); err != nil {
					t.Error(err)
				}
			})
			return nil
		},
		// [with:NAME=value] holds if env has that entry, and [before:clangd:16] if that program is older.
		// [wine] holds in that row of the matrix. Wine makes no links, and has no CMake, LLVM or sh.
		Condition: func(condition string) (bool, error) {
			if condition == "wine" {
				return os.Getenv("FORGEMCP_TEST_WINE") != "", nil
			}
			if parts := strings.Split(condition, ":"); len(parts) == 3 && parts[0] == "before" {
				return IsOlder(server, parts[1], parts[2])
			}
			entry, ok := strings.CutPrefix(condition, "with:")
			if !ok {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return slices.Contains(env, entry), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve":   command(0, (*scenario).serve),
			"call":    command(1, func(s *scenario, ts *testscript.TestScript, args []string) { s.call(ts, "", args) }),
			"fail":    command(2, func(s *scenario, ts *testscript.TestScript, args []string) { s.call(ts, args[0], args[1:]) }),
			"within":  command(1, (*scenario).within),
			"keep":    command(2, (*scenario).keep),
			"example": command(1, (*scenario).example),
			"want":    want,

			"write":    fileCommand(2, write),
			"seq":      fileCommand(2, seq),
			"backdate": fileCommand(1, backdate),
		},
	})
}

type scenarioKey struct{}

// scenario is one script's state.
type scenario struct {
	private string
	server  *Server
	last    Answer
}

func command(least int, run func(*scenario, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments", least)
		}
		s := ts.Value(scenarioKey{}).(*scenario)
		run(s, ts, args)
		// testscript clears stdout at every command of ours.
		fmt.Fprintln(ts.Stdout(), s.last.Text)
	}
}

func (s *scenario) stop() error {
	if s.server == nil {
		return nil
	}
	return s.server.stop()
}

func (s *scenario) serve(ts *testscript.TestScript, flags []string) {
	ts.Check(s.stop())
	var err error
	s.server, err = start(Options{Workspace: ts.MkAbs("."), Flags: flags}, environment(ts), s.private)
	ts.Check(err)
}

// environment returns what the script's programs get. testscript has no method that lists it.
func environment(ts *testscript.TestScript) (env []string) {
	for _, entry := range reflect.ValueOf(ts).Elem().FieldByName("env").Seq2() {
		env = append(env, entry.String())
	}
	return append(env, "PWD="+ts.MkAbs("."))
}

func (s *scenario) call(ts *testscript.TestScript, code string, args []string) {
	if s.server == nil {
		s.serve(ts, nil)
	}
	arguments := "{}"
	if len(args) > 1 {
		arguments = expand(ts, args[1])
	}
	var err error
	s.last, err = s.server.expect(errcode.Code(code), args[0], arguments)
	ts.Check(err)
	holdsPath := func(text string) bool {
		return strings.Contains(strings.ReplaceAll(text, `\\`, "/"), filepath.ToSlash(s.server.Workspace))
	}
	if holdsPath(s.last.Text) && !holdsPath(arguments) {
		ts.Fatalf("the answer holds the workspace's host path: %s", s.last.Text)
	}
}

func want(ts *testscript.TestScript, negated bool, args []string) {
	command(1, func(s *scenario, ts *testscript.TestScript, args []string) {
		pattern := expand(ts, args[0])
		ts.Check(checkFields(s.last.schema, pattern))
		err := Contains(s.last.Text, pattern)
		if negated && err == nil {
			ts.Fatalf("unexpected match in %s", s.last.Text)
		} else if !negated && err != nil {
			ts.Fatalf("%v\nin %s", err, s.last.Text)
		}
	})(ts, false, args)
}

func (s *scenario) within(ts *testscript.TestScript, args []string) {
	most, err := strconv.Atoi(args[0])
	ts.Check(err)
	if len(s.last.Text) > most {
		ts.Fatalf("the answer has %d bytes: %s", len(s.last.Text), s.last.Text)
	}
}

func (s *scenario) keep(ts *testscript.TestScript, args []string) {
	value := s.last.Get(args[1])
	if value == nil {
		ts.Fatalf("no %s in %s", args[1], s.last.Text)
	}
	ts.Setenv(args[0], fmt.Sprint(value))
}

func (*scenario) example(ts *testscript.TestScript, args []string) {
	ts.Check(copyExample(args[0], ts.MkAbs(".")))
}

var reference = lazy.Regexp(`\$\{(sha:[^}]+|file:[^}]+|[A-Z_0-9]+)\}`)

// expand fills in references, escaped for use inside a JSON string.
func expand(ts *testscript.TestScript, text string) string {
	return reference.Get().ReplaceAllStringFunc(text, func(ref string) string {
		name := ref[len("${") : len(ref)-len("}")]
		value := ts.Getenv(name)
		if path, ok := strings.CutPrefix(name, "sha:"); ok {
			value = fmt.Sprintf("%x", sha256.Sum256([]byte(ts.ReadFile(path))))
		} else if path, ok := strings.CutPrefix(name, "file:"); ok {
			value = ts.ReadFile(path)
		} else if value == "" {
			return ref // such as a CMake variable
		}
		quoted, _ := json.Marshal(value)
		return string(quoted[1 : len(quoted)-1])
	})
}
