package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

const (
	editedSource = "edited.cpp"
	editedObject = "build-coverage/CMakeFiles/common.dir/" + editedSource + ".o"
)

// verifyBenchmarks compare a verify after a one-line edit with the same steps by hand, in a
// second copy of the project whose trees are warm too. The edit reaches every test, so none is saved.
func (c checkout) verifyBenchmarks(server string) ([]benchmark, error) {
	served, byHand := c.in(filepath.Join(c.scratch, "verified")), c.in(filepath.Join(c.scratch, "verified-by-hand"))
	for _, project := range []checkout{served, byHand} {
		if err := errors.Join(writeTree(project.root, verifiedProject()), project.commitAll()); err != nil {
			return nil, err
		}
	}
	steps, err := c.stepsByHand()
	if err != nil {
		return nil, err
	}
	for tree, flags := range map[string]string{
		"build": "", "build-coverage": "--coverage", "build-sanitizers": "-fsanitize=address,undefined",
	} {
		_, err := byHand.output("cmake", "-GNinja", "-B", tree, "-DCMAKE_BUILD_TYPE=Debug",
			"-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CXX_FLAGS="+flags)
		if err != nil {
			return nil, err
		}
	}
	to, err := c.session(c.server(server, served.root))
	if err != nil {
		return nil, err
	}
	ours := func() (string, error) {
		text, err := to.call("project__verify", "{}", `{"status":"passed"`)
		for _, check := range []string{"format", "build", "tests", "tidy", "coverage", "sanitizers"} {
			if err == nil && !strings.Contains(text, fmt.Sprintf(`{"name":%q,%s`, check, passed)) {
				err = fmt.Errorf("the %s check did not pass: %s", check, text)
			}
		}
		return text, err
	}
	hand := func() (string, error) {
		var printed bytes.Buffer
		os.Remove(byHand.path(strings.TrimSuffix(editedObject, ".o") + ".gcda")) // The first round has none.
		for _, step := range steps {
			program := byHand.command(step[0], step[1:]...)
			program.Stdout, program.Stderr = &printed, &printed
			if err := named(program, program.Run()); err != nil {
				return "", fmt.Errorf("%w\n%s", err, &printed)
			}
		}
		return printed.String(), nil
	}
	edits := 0
	afterEdit := func(project checkout, work func() (string, error), inBytes bool) sampler {
		return func() (float64, error) {
			edits++
			if err := writeTree(project.root, map[string][]byte{editedSource: editedText(edits)}); err != nil {
				return 0, err
			}
			began := time.Now()
			text, err := work()
			if inBytes {
				return float64(len(text)), err
			}
			return milliseconds(time.Since(began)), err
		}
	}
	const handName = "the same steps by hand"
	return []benchmark{
		{name: "Verify again after a one-line edit, 20 tests", unit: "ms", rounds: 9, maxRatio: 1.1,
			ours: afterEdit(served, ours, false), baseline: afterEdit(byHand, hand, false), baselineName: handName},
		{name: "The size of that verify's answer", unit: "bytes", rounds: 1, maxRatio: 0.1,
			ours: afterEdit(served, ours, true), baseline: afterEdit(byHand, hand, true), baselineName: handName},
	}, nil
}

// stepsByHand have no baseline, since verify needs none while no test fails or changes.
func (c checkout) stepsByHand() ([][]string, error) {
	format, err1 := c.find(toolchain.ClangFormat)
	tidy, err2 := c.find(toolchain.ClangTidy)
	steps := [][]string{{"git", "diff", "--unified=0", "HEAD"}, {format.Path, "--dry-run", editedSource}}
	for _, tree := range []string{"build", "build-coverage", "build-sanitizers"} {
		steps = append(steps, []string{"cmake", "--build", tree}, []string{"ctest", "--test-dir", tree})
	}
	return append(steps,
		[]string{tidy.Path, "--quiet", "-p", "build", editedSource},
		[]string{"gcov", "--stdout", "--relative-only", "--source-prefix", filepath.Join(c.scratch, "verified-by-hand"),
			editedObject},
	), errors.Join(err1, err2)
}

// editedText has one standard header, which makes it as slow to compile as a small real source.
func editedText(edit int) []byte {
	return fmt.Appendf(nil, "#include <string>\nint size() { return std::to_string(%d).size(); }\n", edit)
}

func verifiedProject() map[string][]byte {
	files := map[string][]byte{
		editedSource: editedText(0), ".gitignore": []byte("/build*/\n"),
		".clang-format": []byte("BasedOnStyle: LLVM\n"),
		".clang-tidy":   []byte("Checks: '-*,bugprone-use-after-move'\n"),
	}
	top := cmakeHeading + "add_library(common " + editedSource + ")\n"
	for i := range 20 {
		top += fmt.Sprintf("add_executable(t%d t%[1]d.cpp)\ntarget_link_libraries(t%[1]d common)\n"+
			"add_test(NAME t%[1]d COMMAND t%[1]d)\n", i)
		files[fmt.Sprintf("t%d.cpp", i)] = []byte("int size();\nint main() { return size() == 0; }\n")
	}
	files["CMakeLists.txt"] = []byte(top)
	return files
}
