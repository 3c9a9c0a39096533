package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// buildRows are the versions of CMake, Ninja, GCC and git. Each runs only what its program can affect.
func buildRows() []matrixRow {
	const everyCMake = "Scenarios|EveryGenerator|Affected|Pages|BuildsOfOneTree|OtherToolsets|RunningAnswer|CCache"
	cmake := func(version, ninja, tests string) matrixRow {
		return matrixRow{
			name: "cmake-" + version, packages: []string{"cmake=" + version, "ninja=" + ninja},
			programs: map[string]string{"cmake": version, "ctest": version, "ninja": ninja},
			prepare:  withNewestCMakeTests,
			suites: []suite{
				{"./handlers/cmake", tests},
				{"./handlers/internal/build/cmake/ctest", ""},
				{"./handlers/internal/freshness", "^TestScenarios$"},
				some("./handlers/project", "TestScenarios", "project", "keeps_files"),
				some("./handlers/project", "TestEveryDriver", "cmake"),
			},
		}
	}
	return []matrixRow{
		cmake("3.23.3", "1.10.2", everyCMake),
		{
			name: "cmake-4.4.2", packages: []string{"cmake=4.4.2"},
			programs: map[string]string{"cmake": "4.4.2", "ctest": "4.4.2"}, prepare: withNewestCMakeTests,
			suites: []suite{some("./handlers/cmake", "TestNewestCMake", "pre_test")},
		},
		cmake("4.4.4", "1.13.2", everyCMake+"|NewestCMake"),
		{
			name: "gcc-16.2.0", packages: []string{"gcc=16.2.0", "gxx=16.2.0"},
			programs: map[string]string{"gcc": "16", "g++": "16", "cc": "", "c++": "", "gcov": ""},
			prepare:  prepareGCC,
			suites: []suite{
				some("./handlers/cmake", "TestEveryGeneratorAndCompiler", ".*gcc"),
				some("./handlers/cmake", "TestCTestScenarios", "explain.*", "findings", "kinds", "stacks"),
				some("./handlers/quality", "TestScenarios", "sanitizer_.*", "tidy", "tidy_pch"),
				some("./handlers/project", "TestEveryDriver", "cmake"),
				some("./handlers/clangd", "TestScenarios", "accepted_by_gcc", "flags", "navigate", "pch"),
			},
		},
		{
			name: "git-2.56.0", packages: []string{"git=2.56.0"}, programs: map[string]string{"git": "2.56"},
			suites: []suite{
				{"./runtime/gitcmd", ""}, {"./handlers/git", ""}, {"./handlers/gitwrite", ""},
				{"./handlers/checkpoints", ""}, {"./handlers/workspaces/worktree", ""},
			},
		},
	}
}

// some returns a suite of those subtests, such as scenarios, whose whole names match one of the patterns.
func some(pkg, test string, subtests ...string) suite {
	return suite{pkg, fmt.Sprintf("^(%s)$/^(%s)$", test, strings.Join(subtests, "|"))}
}

// withNewestCMakeTests has go test build TestNewestCMake, and tells it where the machine's own CMake is.
func withNewestCMakeTests(checkout, string) ([]string, error) {
	return []string{
		"GOFLAGS=" + os.Getenv("GOFLAGS") + " -tags=matrix", "FORGEMCP_TEST_OLDER_PATH=" + os.Getenv("PATH"),
	}, nil
}

// prepareGCC replaces the links to conda's compilers with scripts. Left alone, the compilers see only a
// system root of their own, which has no test frameworks. Their specs already lead programs to their libraries.
func prepareGCC(_ checkout, prefix string) ([]string, error) {
	for _, name := range []string{"gcc", "g++", "cc", "c++"} {
		link := filepath.Join(prefix, "on-path", name)
		if err := os.Remove(link); err != nil {
			return nil, err
		}
		script := fmt.Sprintf("#!/bin/sh\nexec %q --sysroot=/ \"$@\"\n", filepath.Join(prefix, "bin", name))
		if err := os.WriteFile(link, []byte(script), 0o755); err != nil {
			return nil, err
		}
	}
	// LLDB 19 cannot follow a stack through this libstdc++, so the server turns to GDB. A scenario
	// has a home folder of its own, and finds the GDB that set-up installed only if it is on PATH.
	home, _ := os.UserHomeDir()
	gdb, link := filepath.Join(home, ".local/opt/gdb/bin/gdb"), filepath.Join(prefix, "on-path", "gdb")
	if hostfs.Exists(gdb) && !hostfs.Exists(link) {
		return nil, os.Symlink(gdb, link)
	}
	return nil, nil
}
