package main

// buildRows are the versions of CMake, Ninja, GCC and git.
func buildRows() []matrixRow {
	building := []suite{{"./handlers/cmake", ""}, {"./handlers/project", ""}}
	cmake := func(version, ninja string) matrixRow {
		return matrixRow{
			name: "cmake-" + version, packages: []string{"cmake=" + version, "ninja=" + ninja},
			programs: map[string]string{"cmake": version, "ctest": version, "ninja": ninja}, suites: building,
		}
	}
	return []matrixRow{
		cmake("3.23.3", "1.10.2"),
		cmake("4.4.4", "1.13.2"),
		{
			name: "gcc-16.2.0", packages: []string{"gcc=16.2.0", "gxx=16.2.0"},
			programs: map[string]string{"gcc": "16", "g++": "16", "cc": "", "c++": ""}, suites: building,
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
