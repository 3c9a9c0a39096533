package ctest

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// CMake 4.4.0 to 4.4.2 start a GoogleTest case that was discovered PRE_TEST
// through "cmake -P LaunchTest.cmake", which hides the program and how it ended.

// launchedCommand returns what LaunchTest.cmake would run. Any other command comes back as it is.
func launchedCommand(command []string) []string {
	if len(command) == 0 || !strings.HasSuffix(filepath.ToSlash(command[len(command)-1]), "/GoogleTest/LaunchTest.cmake") {
		return command
	}
	values := map[string]string{}
	for _, arg := range command {
		name, value, _ := strings.Cut(arg, "=")
		values[name] = value
	}
	if values["TEST_EXECUTABLE"] == "" {
		return command
	}
	list := func(name string) []string {
		return strings.FieldsFunc(values[name], func(r rune) bool { return r == ';' })
	}
	own := []string{values["TEST_EXECUTABLE"], "--gtest_filter=" + values["TEST_FILTER"], "--gtest_also_run_disabled_tests"}
	if file := values["TEST_XML_OUTPUT"]; file != "" {
		own = append(own, "--gtest_output=xml:"+file)
	}
	return slices.Concat(list("TEST_EXECUTOR"), own, list("TEST_EXTRA_ARGS"))
}

// The script takes the description of a crash for an exit code, and fails on it.
var (
	launchError = lazy.Regexp(`CMake Error at .*/GoogleTest/LaunchTest\.cmake:\d+ \(cmake_language\)`)
	launchCrash = lazy.Regexp(`EXIT requires one integral argument, got "([^"]+)`)
)
