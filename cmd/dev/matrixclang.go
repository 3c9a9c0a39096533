package main

// clangRows are the versions of clangd, clang-tidy and clang-format. conda-forge has no build of 15.
func clangRows() (rows []matrixRow) {
	for _, version := range []string{"14.0.6", "16.0.6", "17.0.6", "18.1.8", "20.1.8", "21.1.8", "22.1.0"} {
		rows = append(rows, matrixRow{
			name: "clang-tools-" + version, packages: []string{"clang-tools=" + version},
			programs: map[string]string{"clangd": version, "clang-tidy": version, "clang-format": version},
			suites:   []suite{{"./handlers/clangd", "Scenarios"}, {"./handlers/quality", "Scenarios"}},
		})
	}
	return rows
}
