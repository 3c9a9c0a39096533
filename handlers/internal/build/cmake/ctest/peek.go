package ctest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A Preview is the list of tests, as far as it is known without running the project's code.
type Preview struct {
	// Tests have their names, labels and Disabled; the rest may differ from List's.
	Tests []*build.Test
	// Undiscovered means that a script would have run to find or refresh some tests.
	Undiscovered bool
}

// Peek lists the tests that CTest's options select, runs nothing of the
// project's and writes nothing in the tree.
//
// CTest's input is a script, and it may start programs: GoogleTest's PRE_TEST
// discovery does. So CTest is given a copy that has only the commands which
// declare things, with a marker in the place of each of the others.
func (t Tree) Peek(ctx context.Context, options []string) (Preview, error) {
	root, err := os.MkdirTemp("", "forgemcp-tests-")
	if err != nil {
		return Preview{}, err
	}
	defer os.RemoveAll(root)
	c := copier{root: root, configuration: t.Configuration, seen: map[string]bool{}}
	// The project's environment could name a library for CTest to load.
	t.Env = nil
	tops := t.Subfolders
	if len(tops) == 0 {
		tops = []string{t.Dir}
	}
	copies := make([]string, len(tops))
	for i, dir := range tops {
		if copies[i], err = c.folder(dir); err != nil {
			return Preview{}, err
		}
	}
	t.Dir = root
	if err := os.WriteFile(filepath.Join(root, FileName), Index(copies), 0o600); err != nil {
		return Preview{}, err
	}
	all, err := t.List(ctx, options)
	undiscovered := slices.ContainsFunc(all, func(test *build.Test) bool { return test.Name == marker })
	tests := slices.DeleteFunc(all, func(test *build.Test) bool { return test.Name == marker || test.Excluded })
	return Preview{tests, undiscovered}, err
}

const marker = "forgemcp-undiscovered"

type copier struct {
	root, configuration string
	folders             int
	seen                map[string]bool // folders, and the files being included
}

// folder copies one folder's test file, and those below it, and returns the copy.
func (c *copier) folder(dir string) (string, error) {
	c.folders++
	c.seen[dir] = true
	to := filepath.Join(c.root, strconv.Itoa(c.folders))
	if err := os.Mkdir(to, 0o700); err != nil {
		return "", err
	}
	var script strings.Builder
	if _, err := c.file(&script, dir, filepath.Join(dir, FileName)); err != nil {
		return "", err
	}
	return to, os.WriteFile(filepath.Join(to, FileName), []byte(script.String()), 0o600)
}

// file writes the harmless form of a script, and reports whether there is one.
func (c *copier) file(out *strings.Builder, dir, path string) (bool, error) {
	if !hostfs.IsFile(path) || c.seen[path] {
		return false, nil
	}
	c.seen[path] = true
	defer delete(c.seen, path)
	script, err := treefile.Read(path)
	if err != nil {
		return false, err
	}
	known := strings.NewReplacer(
		"${CMAKE_CURRENT_LIST_FILE}", escape(filepath.ToSlash(path)),
		"${CMAKE_CURRENT_LIST_DIR}", escape(filepath.ToSlash(filepath.Dir(path))),
		"${CTEST_CONFIGURATION_TYPE}", escape(c.configuration))
	definitions := 0
	for call := range invocations(known.Replace(string(script))) {
		switch {
		case call.name == "function" || call.name == "macro":
			definitions++
		case call.name == "endfunction" || call.name == "endmacro":
			definitions--
		case definitions > 0:
		default:
			if err := c.command(out, dir, call); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (c *copier) command(out *strings.Builder, dir string, call invocation) error {
	write := func(name string, args ...string) { out.WriteString(name + "(" + strings.Join(args, " ") + ")\n") }
	path := func(arg string) (string, bool) {
		p, ok := text(arg)
		if !filepath.IsAbs(p) {
			p = filepath.Join(dir, p)
		}
		return filepath.Clean(p), ok
	}
	switch call.name {
	case "set_tests_properties":
		// CTest searches all tests for each of these, which takes it seconds in a large project.
		if slices.ContainsFunc(call.args, mayShapeList) {
			write(call.name, call.args...)
		}
		return nil
	case "add_test", "set_directory_properties", "set", "unset", "list", "string",
		"if", "elseif", "else", "endif", "foreach", "endforeach", "cmake_policy":
		write(call.name, call.args...)
		return nil
	case "message", "cmake_minimum_required":
		return nil
	case "subdirs", "add_subdirectory":
		for _, arg := range call.args {
			if sub, ok := path(arg); ok && !c.seen[sub] {
				copied, err := c.folder(sub)
				if err != nil {
					return err
				}
				write("subdirs", quote(filepath.ToSlash(copied)))
			}
		}
		return nil
	case "include":
		if len(call.args) == 0 {
			break
		}
		if file, ok := path(call.args[0]); ok {
			if found, err := c.file(out, dir, file); found || err != nil {
				return err
			}
		}
	}
	write("add_test", marker, marker)
	return nil
}

// mayShapeList reports whether an argument could name a property that a Preview
// shows, or that CTest selects by.
func mayShapeList(arg string) bool {
	return slices.ContainsFunc([]string{"LABELS", "DISABLED", "FIXTURES_", "$"},
		func(part string) bool { return strings.Contains(arg, part) })
}
