// Package plant puts faults into a project's sources, and judges an answer about the failure that follows.
// It shares no code with the server.
package plant

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Function is one that the project's tests run.
type Function struct {
	// Name has no scope. Path starts at the project's folder.
	Name, Path string
	// source is the whole file, and open and close are the offsets of the body's braces.
	source      string
	open, close int
	// ran has the lines that the tests ran.
	ran map[int]bool
}

// coverage is what gcov says of one source file.
type coverage struct {
	File      string
	Functions []struct {
		Name        string `json:"demangled_name"`
		Count       int    `json:"execution_count"`
		StartLine   int    `json:"start_line"`
		StartColumn int    `json:"start_column"`
		EndLine     int    `json:"end_line"`
		EndColumn   int    `json:"end_column"`
	}
	Lines []struct {
		Number int `json:"line_number"`
		Count  int
	}
}

var (
	sourceName = regexp.MustCompile(`\.(c|cc|cpp|cxx)$`)
	notProduct = regexp.MustCompile(`(?i)test|regress|example|sample|fuzz|bench`)
	// plainHead is a function's text from its name to its body, with no initializers, comments or directives.
	plainHead = regexp.MustCompile(`^(?:\w+::)*(\w+)\s*\([^{};#/]*\)\s*(?:const\s*)?\{`)
)

// Executed returns the functions of a project's own sources that ran, after its tests were built with --coverage.
func Executed(ctx context.Context, root string) ([]*Function, error) {
	found := map[string]*Function{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".gcda" {
			return err
		}
		output, err := exec.CommandContext(ctx, "gcov", "--json-format", "--stdout", path).Output()
		if err != nil {
			return fmt.Errorf("gcov %s: %w", path, err)
		}
		var report struct {
			Dir   string `json:"current_working_directory"`
			Files []coverage
		}
		if err := json.NewDecoder(bytes.NewReader(output)).Decode(&report); err != nil {
			return fmt.Errorf("gcov %s: %w", path, err)
		}
		for _, file := range report.Files {
			if !filepath.IsAbs(file.File) {
				file.File = filepath.Join(report.Dir, file.File)
			}
			for _, f := range file.functions(root) {
				found[fmt.Sprint(f.Path, f.open)] = f
			}
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(found), func(a, b *Function) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.open-b.open)
	}), err
}

func (c coverage) functions(root string) (functions []*Function) {
	path, err := filepath.Rel(root, c.File)
	if err != nil || !filepath.IsLocal(path) || !sourceName.MatchString(path) || notProduct.MatchString(path) {
		return nil
	}
	data, err := os.ReadFile(c.File)
	if err != nil {
		return nil
	}
	source, ran := string(data), map[int]bool{}
	for _, line := range c.Lines {
		ran[line.Number] = ran[line.Number] || line.Count > 0
	}
	for _, f := range c.Functions {
		start, end := offsetOf(source, f.StartLine, f.StartColumn), offsetOf(source, f.EndLine, f.EndColumn)
		if f.Count == 0 || start >= end || end >= len(source) || source[end] != '}' {
			continue
		}
		head := plainHead.FindStringSubmatch(source[start:end])
		// A macro may stand where the name should be.
		if head != nil && strings.Contains(f.Name, head[1]) {
			functions = append(functions, &Function{head[1], path, source, start + len(head[0]) - 1, end, ran})
		}
	}
	return functions
}

func offsetOf(source string, line, column int) (offset int) {
	for text := range strings.Lines(source) {
		if line--; line == 0 {
			break
		}
		offset += len(text)
	}
	return offset + max(0, column-1)
}

func lineAt(source string, offset int) int { return 1 + strings.Count(source[:offset], "\n") }
