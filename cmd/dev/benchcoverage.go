package main

import (
	"errors"
	"fmt"
	"path/filepath"
)

// coverageBenchmarks compare measuring one edited source with the same steps by hand, in a tree of their own.
func (c checkout) coverageBenchmarks(server string) ([]benchmark, error) {
	project, files := filepath.Join(c.scratch, "covered"), librariesTree(20, 20)
	files["CMakeLists.txt"] = append(files["CMakeLists.txt"], "add_test(NAME app COMMAND app)\n"...)
	if err := writeTree(project, files); err != nil {
		return nil, err
	}
	edits := 0
	afterEdit := func(steps ...sampler) sampler {
		return func() (total float64, err error) {
			edits++
			source := fmt.Appendf(nil, "#include <string>\nint part_0_0() { return std::to_string(%d).empty(); }\n", edits)
			err = writeTree(project, map[string][]byte{"lib0/part0.cpp": source})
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
	shell := c.in(project)
	ours := afterEdit(to.timedCall("project__coverage", `{"paths":["lib0/part0.cpp"]}`, passed))
	byHand := afterEdit(
		shell.timedProgram("cmake", "--build", "by-hand"),
		shell.timedProgram("find", "by-hand", "-name", "*.gcda", "-delete"),
		shell.timedProgram("ctest", "--test-dir", "by-hand"),
		shell.timedProgram("gcov", "--stdout", "by-hand/lib0/CMakeFiles/lib0.dir/part0.cpp.gcda"))
	_, setUpErr := shell.timedProgram("cmake", "-B", "by-hand", "-GNinja", "-DCMAKE_BUILD_TYPE=Debug",
		"-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_FLAGS=--coverage")()
	_, byHandErr := byHand()
	_, err = ours()
	return []benchmark{{
		name: "Coverage of one source of 400, after an edit", unit: "ms", rounds: 21, maxRatio: 1.1,
		ours: ours, baseline: byHand, baselineName: "`cmake --build`, `ctest` and `gcov`",
	}}, errors.Join(setUpErr, byHandErr, err)
}
