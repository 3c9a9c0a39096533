package foundry_test

import (
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/gen/api"
	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/runtime/mcptest"
)

const (
	status, build     = "foundry__status", "foundry__build"
	runTests, explain = "foundry__run_tests", "foundry__explain_failure"

	key = "00c1d2e3f405162738495a6b7c8d9eafb0c1d2e3f405162738495a6b7c8d9eaf"
)

// tool returns a file among the pinned forge and compiler.
func tool(t *testing.T, pattern string) string {
	found, _ := filepath.Glob(filepath.Join(mcptest.ModuleRoot(), "testdata/foundry/tools", pattern))
	assert.Assert(t, len(found) > 0, "forge is not installed for %s; `go run ./cmd/dev setup` installs it", runtime.GOOS)
	return found[0]
}

func serve(t *testing.T, workspace string, flags ...string) *mcptest.Server {
	return mcptest.StartWith(t, mcptest.Options{
		Workspace: workspace,
		Flags:     append([]string{"--forge", tool(t, "node_modules/@foundry-rs/forge-*/bin/forge*")}, flags...),
		Env:       []string{"FOUNDRY_SOLC=" + tool(t, "solc.js"), "HOME=" + t.TempDir()},
	})
}

func results(a mcptest.Answer) (out api.FoundryRunTestsOutput) {
	a.Decode(&out)
	return out
}

// TestExample's steps share one compiled copy, and the last ones change it.
func TestExample(t *testing.T) {
	t.Parallel()
	dir := mcptest.WriteFiles(t, mcptest.Example(t, "foundry-project"), map[string]string{
		".env": "FOUNDRY_FFI=true\nFORGE_ALLOW_FAILURE=true\nFORGE_GAS_REPORT=true\nexport DEMO_PRIVATE_KEY=\"0x" + key + "\" # a comment\n",
	})
	step := func(name string, run func(*testing.T, *mcptest.Server), flags ...string) {
		t.Run(name, func(t *testing.T) { run(t, serve(t, dir, flags...)) })
	}

	step("status", func(t *testing.T, s *mcptest.Server) {
		s.Call(status, nil).Want(`{"forge":"1.7.1","forge_untested":null,"root":".","solc":"solc.js","ffi":"blocked","fuzz_runs":256,"invariant_runs":32}`)
	}, "--strict-version")
	step("warnings", func(t *testing.T, s *mcptest.Server) {
		s.Call(build, nil).Want(`{"status":"passed","warnings":null,"compiled_files":4,
			"diagnostics":[{"severity":"warning","code":"2072","path":"src/Till.sol","line":29,"column":9,"text":"uint256 unused;"}]}`)
		s.Call(build, nil).Want(`{"status":"passed","compiled_files":0,"warnings":["~unknown"]}`)
	})
	step("a pass", func(t *testing.T, s *mcptest.Server) {
		s.Call(runTests, `{"match_test":"test_put|later"}`).Want(`{"status":"passed","summary":{"passed":1,"failed":0,"skipped":1},"failures":[]}`)
		s.Call(explain, `{"test":"test_put"}`).Want(`{"status":"passed"}`)
	})
	step("every kind of failure, and the same when explained", func(t *testing.T, s *mcptest.Server) {
		run := s.Call(runTests, `{"match_path":"test/Till.t.sol","fuzz_runs":64}`).Want(`{
			"status":"failed","summary":{"passed":1,"failed":5,"skipped":1,"not_run":2},"fuzz_runs":64,"warnings":null,"truncated":null,
			"not_run":["BrokenSetUpTest.test_alsoHidden","BrokenSetUpTest.test_hidden"],
			"failures":[
				{"test":"BooksTest.invariant_booksMatch()","kind":"invariant","message":"~^books: 0 != ","path":"test/Till.t.sol",
				 "sequence":[{"call":"Till.put(uint64)"},{"call":"Till.spill()"}],"trace":["...","~VM::assertEq","..."]},
				{"test":"BrokenSetUpTest.setUp()","kind":"setup","message":"TooMuch(1, 0)","line":51,"trace":["...","~Till::take","..."]},
				{"test":"TillTest.testFuzz_fee(uint256)","kind":"fuzz","message":"fee: 0 != 1","counterexample":"~^\\d{7,}$","line":30},
				{"test":"TillTest.test_overdraw()","kind":"revert","message":"TooMuch(9, 0)","text":"till.take(9);","backtrace":[{"path":"src/Till.sol","line":17}]},
				{"test":"TillTest.test_wrongTotal()","kind":"assertion","message":"total: 5 != 6","line":22,"logs":["held 5"]}]}`)
		failures := results(run).Failures
		assert.Equal(t, failures[0].Message, "books: 0 != "+failures[0].Sequence[0].Args)
		other := serve(t, dir)
		for _, f := range failures[:3] {
			again := results(other.Call(explain, map[string]string{"test": f.Test})).Failures
			assert.Equal(t, len(again), 1)
			facts := func(f api.FoundryFailure) []any {
				return []any{f.Test, f.Kind, f.Message, f.Location, f.Counterexample, f.Sequence}
			}
			assert.Check(t, reflect.DeepEqual(facts(again[0]), facts(f)) && len(again[0].Trace) >= len(f.Trace), "%+v\n%+v", f, again[0])
		}
		// A second worker would beat the stored counterexample only now and then.
		fuzz := other.Call(explain, `{"test":"testFuzz_fee"}`).Want(`{"failures":[{"backtrace":[{"function":"VM.assertEq"},{"line":30}]}]}`)
		log := other.Call("job__read_log", map[string]any{"job_id": fuzz.Get("job_id")}).Text
		assert.Assert(t, strings.Contains(log, "$ forge test"), log)
		assert.Equal(t, strings.Count(log, "--threads=1"), strings.Count(log, "$ forge test"), log)
	})
	step("over budget", func(t *testing.T, s *mcptest.Server) {
		s.Call(runTests, `{"match_contract":"TillTest","max_bytes":1400}`).Want(`{"failures":[{},{},{}],"truncated":{"omitted":{"failures":null}}}`)
		cut := results(s.Call(runTests, `{"match_contract":"TillTest","max_bytes":650,"traces":false}`))
		assert.Assert(t, len(cut.Failures) < 3)
		assert.Equal(t, len(cut.Failures)+cut.Truncated.Omitted["failures"], cut.Summary.Failed)
	})
	step("nothing ran", func(t *testing.T, s *mcptest.Server) {
		assert.Assert(t, strings.Contains(s.Fail(errcode.NoTestsRan, runTests, `{"match_test":"later"}`).Text, "skipped"))
		s.Fail(errcode.NoTestsRan, runTests, `{"match_test":"--ffi"}`)
		s.Fail(errcode.NoTestsRan, runTests, `{"match_test":"zzzzqqqq"}`)
		s.Fail(errcode.NoTestsRan, explain, `{"test":"TillTest.test_pu"}`)
		s.Fail(errcode.InvalidArguments, runTests, `{"match_test":"("}`)
		s.Fail(errcode.InvalidArguments, explain, `{"test":".*"}`)
	})
	step("FFI refused", func(t *testing.T, s *mcptest.Server) {
		s.Call(runTests, `{"match_test":"ffi"}`).Want(`{"status":"failed","ffi":"blocked","failures":[{"message":"~--allow-ffi"}]}`)
	})
	step("FFI allowed", func(t *testing.T, s *mcptest.Server) {
		s.Call(runTests, `{"match_test":"ffi"}`).Want(`{"status":"passed","ffi":"enabled"}`)
	}, "--allow-ffi")
	step("a key is redacted", func(t *testing.T, s *mcptest.Server) {
		run := s.Call(explain, `{"test":"test/Host.t.sol:HostTest.test_leakKey()"}`).
			Want(`{"failures":[{"message":"TooMuch([redacted:DEMO_PRIVATE_KEY], 0)","logs":["key [redacted:DEMO_PRIVATE_KEY]"],"trace":["...","~redacted"]}]}`)
		shown := run.Text + s.Call("job__read_log", map[string]any{"job_id": run.Get("job_id")}).Text
		number, _ := new(big.Int).SetString(key, 16)
		decimal := number.String()
		for _, part := range []string{key[2:12], decimal[:10], decimal[:1] + "." + decimal[1:4] + "e", dir} {
			assert.Check(t, !strings.Contains(shown, part), "%s is in %s", part, shown)
		}
	})
	t.Run("from a folder of the repository", func(t *testing.T) {
		below := filepath.Join(dir, "test")
		serve(t, dir, "--root", below).Fail(errcode.ToolDisabled, status, nil)
		serve(t, below, "--toolsets", "foundry").Fail(errcode.NotAFoundryProject, status, nil)
		assert.NilError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
		serve(t, below).Call(runTests, `{"match_test":"overdraw","traces":false}`).
			Want(`{"failures":[{"path":"Till.t.sol","text":"function test_overdraw() public {","trace":null}]}`)
	})
	step("a comment cannot turn FFI on, and may name a profile", func(t *testing.T, s *mcptest.Server) {
		mcptest.WriteFiles(t, dir, map[string]string{"test/Inline.t.sol": `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;
import {Harness} from "./Harness.sol";
contract InlineTest is Harness {
    /// forge-config: default.ffi = true
    /// forge-config: ci.fuzz.runs = 5
    function test_inline() public { string[] memory c = new string[](1); c[0] = "echo"; vm.ffi(c); }
}`})
		for _, ffi := range []string{"true", "false"} {
			mcptest.WriteFiles(t, dir, map[string]string{"foundry.toml": "[profile.default]\nlibs = []\nffi = " + ffi + "\n[profile.ci]\n"})
			s.Call(runTests, `{"match_test":"inline","traces":false}`).Want(`{"failures":[{"message":"~FFI is disabled"}]}`)
		}
	})
	step("no runs are no pass", func(t *testing.T, s *mcptest.Server) {
		assert.NilError(t, os.Remove(filepath.Join(dir, "test/Inline.t.sol")))
		for _, stored := range []string{"cache/fuzz", "cache/invariant"} {
			assert.NilError(t, os.RemoveAll(filepath.Join(dir, stored)))
		}
		mcptest.WriteFiles(t, dir, map[string]string{"foundry.toml": "[profile.default]\nlibs = []\n[fuzz]\nruns = 0\n[invariant]\nruns = 0\n"})
		said := s.Fail(errcode.NoTestsRan, runTests, `{"match_test":"testFuzz|invariant"}`).Text
		assert.Assert(t, strings.Contains(said, "skipped (2)") && strings.Contains(said, "runs = 0"), said)
	})
	step("denied warnings", func(t *testing.T, s *mcptest.Server) {
		mcptest.WriteFiles(t, dir, map[string]string{
			"foundry.toml": "[profile.default]\nlibs = []\ndeny = \"warnings\"\n",
			"src/Bad.sol":  "pragma solidity ^0.8.20;\ncontract Bad { function f() public pure { uint x; } }\n",
		})
		s.Call(build, nil).Want(`{"status":"failed","diagnostics":[{"code":"2072"}],"warnings":["~deny","..."]}`)
	})
	step("a compile error", func(t *testing.T, s *mcptest.Server) {
		mcptest.WriteFiles(t, dir, map[string]string{"src/Bad.sol": "pragma solidity ^0.8.20;\r\n\r\n/* é */ contract Bad { uint x = y; }\r\n"})
		s.Call(build, nil).Want(`{"status":"failed","error_count":1,"diagnostics":[{"severity":"error","code":"7576","path":"src/Bad.sol","line":3,"column":33}]}`)
		for _, arguments := range []string{`{}`, `{"match_test":"put"}`} {
			said := s.Fail(errcode.CompileFailed, runTests, arguments).Text
			assert.Assert(t, strings.Contains(said, "src/Bad.sol:3:") && strings.Contains(said, "Undeclared identifier"), said)
		}
	})
	step("a broken configuration", func(t *testing.T, s *mcptest.Server) {
		mcptest.WriteFiles(t, dir, map[string]string{"foundry.toml": "[[\n"})
		assert.Assert(t, !strings.Contains(s.Fail(errcode.ConfigError, runTests, nil).Text, dir))
	})
}

func TestMissingPrograms(t *testing.T) {
	t.Parallel()
	dir := mcptest.Example(t, "foundry-project")
	serve(t, dir, "--forge", filepath.Join(t.TempDir(), "forge")).Fail(errcode.ForgeNotFound, build, nil)
	for _, solc := range []string{"0.8.21", filepath.Join(t.TempDir(), "solc")} {
		s := mcptest.StartWith(t, mcptest.Options{
			Workspace: dir, Flags: []string{"--forge", tool(t, "node_modules/@foundry-rs/forge-*/bin/forge*")},
			Env: []string{"FOUNDRY_SOLC=" + solc, "HOME=" + t.TempDir()},
		})
		assert.Assert(t, !strings.Contains(s.Fail(errcode.SolcMissing, build, nil).Text, os.TempDir()))
	}
}
