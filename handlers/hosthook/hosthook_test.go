package hosthook

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/gen/wire"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

func TestOnlyABuildsLogIsCondensed(t *testing.T) {
	for command, want := range map[string]string{
		"make":                                "",
		"CC=clang make -j$(nproc) check 2>&1": "",
		"/usr/bin/ninja -C debug app":         "",
		"ctest --preset dev -R list --output-on-failure":            "",
		"cmake -S . -B build && cmake --build build --config Debug": "",
		"mkdir -p 'a é' && cd \"a é\" && cmake ..\nmake -Cdnpq":     "a é",
		"cd a; cd b; make": filepath.Join("a", "b"),
	} {
		b := parseBuild(command)
		assert.Check(t, b.Command != nil && b.Dir == want, "%s: %+v", command, b)
	}
	for _, command := range []string{
		"", "make '", "cmake -B build", "echo make", "make | tail", "make > log", "make &", "! make", "make || true",
		"make && ./app", "make; echo $?", "X=$(make)", "make -n", "make -pRr", "make V=1", "make run", "make help",
		"make print-CC", "make docker-run", "ninja -t targets", "ninja -v", "ctest -N", "ctest -V", "make --version",
		"cmake --build b --target help", "cmake --build b --verbose", "cmake -LA b && make",
	} {
		assert.Check(t, parseBuild(command).Command == nil, command)
	}
}

func errorAt(line int, message, text string) wire.Diagnostic {
	d := wire.Diagnostic{Severity: wire.SeverityError, Message: message}
	d.Path, d.Line, d.Column, d.Text = "a.c", line, 1, text
	return d
}

func TestNewErrorsAreThoseThatWereAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var old, now, added []wire.Diagnostic
		for i, isNew := range rapid.SliceOf(rapid.Bool()).Draw(t, "new") {
			messages := []string{"x is undeclared", "in (unnamed struct at a.c:LINE:1)"}
			message := rapid.SampledFrom(messages).Draw(t, "message")
			at := func(line int) wire.Diagnostic {
				return errorAt(line, strings.Replace(message, "LINE", fmt.Sprint(line), 1), fmt.Sprint("statement ", i))
			}
			now = append(now, at(i+7))
			if isNew {
				added = append(added, at(i+7))
			} else {
				old = append(old, at(i))
			}
		}
		assert.DeepEqual(t, newErrors(hashed(old), now), added)
	})
	old := hashed([]wire.Diagnostic{errorAt(1, "m", "f(x)")})
	reworded := newErrors(old, []wire.Diagnostic{errorAt(1, "m", "g(x)")})
	assert.Check(t, cmp.Len(reworded, 0))
}

// fakeHook takes each line of a file that starts with ! for an error, and such a line of a log for a cause.
func fakeHook(t testing.TB) Hook {
	marked := func(data []byte) []string {
		lines := strings.Split(string(data), "\n")
		return slices.DeleteFunc(lines, func(s string) bool { return !strings.HasPrefix(s, "!") })
	}
	return Hook{
		Dir: t.TempDir(),
		Diagnose: func(_ context.Context, path string) (out api.ClangdDiagnosticsOutput, err error) {
			data, err := os.ReadFile(path)
			if string(data) == "too slow" {
				err = errors.New("too slow")
			}
			for _, line := range marked(data) {
				out.Diagnostics = append(out.Diagnostics, errorAt(1, line, ""))
			}
			return out, err
		},
		Condense: func(_ context.Context, b Build, log io.Reader, kept io.Writer) (string, bool, error) {
			data, _ := io.ReadAll(io.TeeReader(log, kept))
			return strings.Join(append(marked(data), "summary", "It is in "+b.Log), "\n"), len(marked(data)) > 0, nil
		},
	}
}

func answer(t *testing.T, h Hook, host string, event object) string {
	data, err := json.Marshal(event)
	assert.NilError(t, err)
	var out strings.Builder
	h.Answer(t.Context(), host, strings.NewReader(string(data)), &out)
	assert.Check(t, !strings.Contains(strings.ToLower(out.String()), `decision"`), out.String())
	return out.String()
}

func TestAnEditBringsBackOnlyItsOwnErrors(t *testing.T) {
	patch := "*** Begin Patch\r\n*** Update File: a é.c\r\n*** Move to: b.c\r\n@@\r\n+*** Add File: c.c\r\n"
	for _, c := range []struct {
		host, before, after, written string
		input                        object
	}{
		{"claude-code", "PreToolUse", "PostToolUse", "a é.c", object{"file_path": "a é.c"}},
		{"gemini", "BeforeTool", "AfterTool", "a é.c", object{"file_path": "a é.c"}},
		{"opencode", "before", "after", "a é.c", object{"file_path": "a é.c"}},
		{"codex", "PreToolUse", "PostToolUse", "b.c", object{"command": patch}},
	} {
		t.Run(c.host, func(t *testing.T) {
			h, dir := fakeHook(t), t.TempDir()
			send := func(name string) string {
				return answer(t, h, c.host, object{"hook_event_name": name, "cwd": dir, "tool_input": c.input})
			}
			change := func(old, fresh string) string {
				os.Remove(filepath.Join(dir, "a é.c"))
				if old != "" {
					assert.NilError(t, os.WriteFile(filepath.Join(dir, "a é.c"), []byte(old), 0o644))
				}
				assert.Equal(t, send(c.before), "")
				assert.NilError(t, os.WriteFile(filepath.Join(dir, c.written), []byte(fresh), 0o644))
				return send(c.after)
			}
			said := change("!old", "!added\n!old")
			assert.Check(t, cmp.Contains(said, "a.c:1:1: error: !added"))
			assert.Check(t, !strings.Contains(said, "!old"), said)
			assert.Equal(t, send(c.after), "", "it was said already")
			assert.Equal(t, change("!old", "\n!old"), "")
			assert.Equal(t, change("too slow", "!perhaps old"), "")
			assert.Check(t, cmp.Contains(change("", strings.Repeat("!many\n", limit.HostHookErrors+3)), "And 3 more"))
		})
	}
}

var longLog = strings.Repeat("cc -c part.c\n", 200)

func TestGeminiKeepsTheExitCodeAndTheLog(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "chats", "session.json")
	run := func(output, ending string) string {
		said := answer(t, fakeHook(t), "gemini", object{
			"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "transcript_path": transcript,
			"tool_input": object{"command": "make"},
			"tool_response": object{"llmContent": "<untrusted_context>\nOutput: " + output + ending +
				"\nProcess Group PGID: 7\n</untrusted_context>"},
		})
		var reply struct {
			HookSpecificOutput struct {
				TailToolCallRequest struct{ Args map[string]string }
			}
		}
		if said == "" {
			return ""
		}
		assert.NilError(t, json.Unmarshal([]byte(said), &reply))
		result, err := os.ReadFile(reply.HookSpecificOutput.TailToolCallRequest.Args["file_path"])
		assert.NilError(t, err)
		return string(result)
	}
	lines := strings.Split(run(longLog+"!cause", "\nExit Code: 2"), "\n")
	assert.DeepEqual(t, slices.Concat(lines[:3], lines[4:]), []string{
		"<untrusted_context>", "Output: !cause", "summary",
		"Exit Code: 2", "Process Group PGID: 7", "</untrusted_context>",
	})
	_, path, _ := strings.Cut(lines[3], " is in ")
	log, err := os.ReadFile(path)
	assert.NilError(t, err)
	assert.Equal(t, string(log), longLog+"!cause")

	assert.Check(t, cmp.Contains(run(longLog, ""), "Output: summary\n"))
	assert.Equal(t, run("cc -c part.c\n!cause", "\nExit Code: 2"), "", "it is short")
	assert.Equal(t, run(longLog, "\nExit Code: 2"), "", "the cause is unknown")
	assert.Equal(t, run(longLog, "\nSignal: 9"), "", "it was killed")
	assert.Equal(t, run(strings.Repeat("ok  go/package\n", 200), ""), "", "it is another language")
}

func TestCodexIsLeftAloneUnlessItsTranscriptHasTheExitCode(t *testing.T) {
	item := object{"id": "call-1", "exit_code": 2, "aggregated_output": longLog + "!cause"}
	line, _ := json.Marshal(object{"payload": object{"item": item}})
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	assert.NilError(t, os.WriteFile(transcript, fmt.Appendf(nil, "call-1 cut short\n%s\n", line), 0o644))
	run := func(id string) string {
		return answer(t, fakeHook(t), "codex", object{
			"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": id, "transcript_path": transcript,
			"tool_input": object{"command": "make"},
		})
	}
	assert.Check(t, cmp.Contains(run("call-1"), `"reason":"!cause\nsummary`))
	assert.Equal(t, run("call-"), "")
}

func TestStoredFilesAreBounded(t *testing.T) {
	h := fakeHook(t)
	for range limit.HostHookFiles + 5 {
		_, err := h.NewLog([]string{"make"})
		assert.NilError(t, err)
	}
	entries, _ := os.ReadDir(h.Dir)
	assert.Equal(t, len(entries), limit.HostHookFiles+1)
}

func FuzzCommand(f *testing.F) {
	f.Add("cd 'a' && make -j$(nproc) 2>&1")
	f.Add("*** Move to: a.c\n*** Update File: b.c\n")
	f.Fuzz(func(t *testing.T, command string) {
		if parseBuild(command).Command != nil {
			assert.Assert(t, parseBuild(command+"\n\nmake | tail").Command == nil)
		}
		var e event
		e.Input.Command = command
		assert.Assert(t, len(e.edits()) <= strings.Count(command, " File: "))
	})
}
