package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	cmakeHeading = "cmake_minimum_required(VERSION 3.23)\nproject(bench LANGUAGES CXX)\nenable_testing()\n"
	passed       = `"status":"passed"`
	upToDate     = `"up_to_date":true`
)

// buildBenchmarks compare the server with cmake --build, in the same tree.
func (c checkout) buildBenchmarks(server string) ([]benchmark, error) {
	project := filepath.Join(c.scratch, "built")
	if err := writeTree(project, librariesTree(20, 20)); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project, "--build-dir", "build"))
	if err != nil {
		return nil, err
	}
	edits := 0
	afterEdit := func(build sampler) sampler {
		return func() (float64, error) {
			edits++
			// One standard header makes it as slow to compile as a small real source.
			source := fmt.Appendf(nil, "#include <string>\nint part_0_0() { return std::to_string(%d).size(); }\n", edits)
			if err := writeTree(project, map[string][]byte{"lib0/part0.cpp": source}); err != nil {
				return 0, err
			}
			return build()
		}
	}
	const shellName = "`cmake --build`"
	shell := c.in(project).timedProgram("cmake", "--build", "build")
	_, err = to.call("cmake__build", "{}", passed)
	return []benchmark{
		{name: "Build with nothing to do, 400 sources", unit: "ms", rounds: 51, maxRatio: 1.3,
			ours: to.timedCall("cmake__build", "{}", upToDate), baseline: shell, baselineName: shellName},
		{name: "Rebuild after one edit", unit: "ms", rounds: 41, maxRatio: 1.03,
			ours: afterEdit(to.timedCall("cmake__build", "{}", passed)), baseline: afterEdit(shell), baselineName: shellName},
	}, err
}

// oneTestBenchmarks compare a named test with building its target and running it by hand.
func (c checkout) oneTestBenchmarks(server string) ([]benchmark, error) {
	project, files := filepath.Join(c.scratch, "tested"), map[string][]byte{}
	top := cmakeHeading + "add_library(common common.cpp)\n"
	for i := range 20 {
		top += fmt.Sprintf("add_executable(t%d t%[1]d.cpp)\ntarget_link_libraries(t%[1]d common)\n"+
			"add_test(NAME t%[1]d COMMAND t%[1]d)\n", i)
		files[fmt.Sprintf("t%d.cpp", i)] = []byte("int size();\nint main() { return size() == 0; }\n")
	}
	files["CMakeLists.txt"] = []byte(top)
	edits := 0
	edit := func() error {
		edits++
		source := fmt.Appendf(nil, "#include <string>\nint size() { return std::to_string(%d).size(); }\n", edits)
		return writeTree(project, map[string][]byte{"common.cpp": source})
	}
	if err := errors.Join(writeTree(project, files), edit()); err != nil {
		return nil, err
	}
	afterEdit := func(steps ...sampler) sampler {
		return func() (total float64, err error) {
			err = edit()
			for _, step := range steps {
				took, stepErr := step()
				total, err = total+took, errors.Join(err, stepErr)
			}
			return total, err
		}
	}
	to, err := c.session(c.server(server, project, "--build-dir", "build"))
	if err != nil {
		return nil, err
	}
	_, err = to.call("project__test", "{}", passed)
	shell := c.in(project)
	return []benchmark{{
		name: "One test of 20, after an edit to their library", unit: "ms", rounds: 41, maxRatio: 1.15,
		ours: afterEdit(to.timedCall("project__test", `{"test_names":["t7"]}`, passed)),
		baseline: afterEdit(shell.timedProgram("cmake", "--build", "build", "--target", "t7"),
			shell.timedProgram("ctest", "--test-dir", "build", "-R", "^t7$")),
		baselineName: "`cmake --build --target` and `ctest -R`",
	}}, err
}

// makeBenchmarks compare the server with make, in the same folder.
func (c checkout) makeBenchmarks(server string) ([]benchmark, error) {
	project, files := filepath.Join(c.scratch, "made"), librariesTree(20, 20)
	delete(files, "CMakeLists.txt")
	files["Makefile"] = []byte("CXXFLAGS = -MMD\nOBJECTS = $(patsubst %.cpp,%.o,$(wildcard *.cpp */*.cpp))\n" +
		"app: $(OBJECTS)\n\t$(CXX) -o $@ $^\n-include $(OBJECTS:.o=.d)\n")
	if err := writeTree(project, files); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project))
	if err != nil {
		return nil, err
	}
	_, err = to.call("project__build", "{}", passed)
	return []benchmark{{
		name: "Make with nothing to do, 400 sources", unit: "ms", rounds: 51, maxRatio: 1,
		ours:     to.timedCall("project__build", "{}", upToDate),
		baseline: c.in(project).timedProgram("make"), baselineName: "`make`",
	}}, err
}

// librariesTree is a program and its libraries, each in a folder.
func librariesTree(libraries, sourcesEach int) map[string][]byte {
	top := cmakeHeading + "add_executable(app main.cpp)\n"
	files := map[string][]byte{"main.cpp": []byte("int part_0_0();\nint main() { return part_0_0(); }\n")}
	for l := range libraries {
		var names []string
		for s := range sourcesEach {
			names = append(names, fmt.Sprintf("part%d.cpp", s))
			files[fmt.Sprintf("lib%d/part%d.cpp", l, s)] = fmt.Appendf(nil, "#include \"lib.h\"\nint part_%d_%d() { return base; }\n", l, s)
		}
		files[fmt.Sprintf("lib%d/lib.h", l)] = []byte("const int base = 0;\n")
		files[fmt.Sprintf("lib%d/CMakeLists.txt", l)] = fmt.Appendf(nil, "add_library(lib%d %s)\n", l, strings.Join(names, " "))
		top += fmt.Sprintf("add_subdirectory(lib%d)\ntarget_link_libraries(app PRIVATE lib%[1]d)\n", l)
	}
	files["CMakeLists.txt"] = []byte(top)
	return files
}

// bytesBenchmarks compare the size of a result with what a shell prints for the same failure.
func (c checkout) bytesBenchmarks(server string) ([]benchmark, error) {
	project := filepath.Join(c.scratch, "failing")
	if err := copyTree(c.path("testdata/bench"), project); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project, "--build-dir", "build"))
	if err != nil {
		return nil, err
	}
	result := func(tool, arguments, shows string) sampler {
		return func() (float64, error) {
			text, err := to.call(tool, arguments, shows)
			return float64(len(text)), err
		}
	}
	printed := func(shows, name string, args ...string) sampler {
		return func() (float64, error) {
			program := c.in(project).command(name, args...)
			program.Stderr = nil
			output, err := program.CombinedOutput()
			if !strings.Contains(string(output), shows) {
				return 0, errors.Join(fmt.Errorf("%s did not print %q: %.500s", name, shows, output), err)
			}
			return float64(len(output)), nil
		}
	}
	test := func(name, test, shows, shellShows string) benchmark {
		return benchmark{
			name: name, unit: "bytes", rounds: 1, ours: result("cmake__ctest_run", fmt.Sprintf(`{"test_names":[%q]}`, test), shows),
			baseline: printed(shellShows, "ctest", "--test-dir", "build", "--output-on-failure", "-R", test), baselineName: "`ctest --output-on-failure`",
		}
	}
	_, err = to.call("cmake__build", "{}", passed)
	return []benchmark{
		{name: "A template error", unit: "bytes", rounds: 1, maxRatio: 0.1, baselineName: "`cmake --build`",
			ours:     result("cmake__build", `{"targets":["template_error"]}`, `"path":"template_error.cpp"`),
			baseline: printed("error: ", "cmake", "--build", "build", "--target", "template_error")},
		test("A failing GoogleTest case", "assertion", `"path":"assertion.cpp"`, "FAILED"),
		test("A crash", "crash", `"status":"failed"`, "SegFault"),
		test("An AddressSanitizer report", "use_after_free", "heap-use-after-free", "heap-use-after-free"),
	}, err
}
