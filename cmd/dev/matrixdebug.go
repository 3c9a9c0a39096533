package main

import "path/filepath"

// debuggerRows are the versions of lldb-dap and GDB.
func debuggerRows() (rows []matrixRow) {
	// The stacks that a test run adds for crashes, hangs and exceptions.
	stacks := suite{"./handlers/cmake", "^TestCTestScenarios$/^(stacks|explain|explain_gtest)$"}
	for _, version := range []string{"18.1.8", "20.1.8", "21.1.8"} {
		reported := major(version)
		if reported < "21" {
			reported = "" // lldb-dap has no --version before that.
		}
		rows = append(rows, matrixRow{
			name: "lldb-" + version, packages: []string{"lldb=" + version},
			programs: map[string]string{"lldb-dap": reported},
			suites:   []suite{{"./handlers/debugger", "^TestScenarios$|^TestCoreFile$"}, stacks},
		})
	}
	for _, version := range []string{"14.2", "15.1", "16.3", "17.2", "18.1"} {
		rows = append(rows, matrixRow{
			name: "gdb-" + version, packages: []string{"gdb=" + version}, programs: map[string]string{"gdb": version},
			suites: []suite{{"./handlers/debugger", "^TestScenariosOnGDB$|^TestCoreFile$"}, stacks},
			prepare: func(_ checkout, prefix string) ([]string, error) {
				return []string{"FORGEMCP_GDB=" + filepath.Join(prefix, "bin", "gdb")}, nil
			},
		})
	}
	return rows
}
