package main

import "os"

// clangRows are the versions of clangd, clang-tidy and clang-format. conda-forge has no build of 15.
func clangRows() (rows []matrixRow) {
	versions := []string{"14.0.6", "16.0.6", "17.0.6", "18.1.8", "20.1.8", "21.1.8", "22.1.0"}
	for i, version := range versions {
		// A tool reports the version of its library, which may be a later patch.
		reported, navigation := major(version)+".", "Scenarios"
		if i == 0 {
			navigation = "" // the oldest gets the slower tests too
		}
		rows = append(rows, matrixRow{
			name: "clang-tools-" + version,
			// The compiler's package has the headers that the tools need, such as stddef.h.
			packages: []string{"clang-tools=" + version, "clang-" + major(version)},
			programs: map[string]string{"clangd": reported, "clang-tidy": reported, "clang-format": reported},
			prepare:  clangToolsEnv,
			suites:   []suite{{"./handlers/clangd", navigation}, {"./handlers/quality", "Scenarios"}},
		})
	}
	return rows
}

// clangToolsEnv says that the compiler stays the machine's own, and leaves out the tests that use only that.
func clangToolsEnv(checkout, string) ([]string, error) {
	return []string{"FORGEMCP_TEST_OTHER_CLANG=1", "GOFLAGS=" + os.Getenv("GOFLAGS") + " -skip=/^sanitizer_"}, nil
}
