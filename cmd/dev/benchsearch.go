package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const searchedFiles, searchedText = 20000, "needle_marker"

// slowRegex has no text that rules lines out, so the server hands it to ripgrep.
const slowRegex = "[a-z]{6}_[a-z]{6}"

// searchBenchmarks compare calls on a running server with ripgrep and git in a shell.
func (c checkout) searchBenchmarks(server string) ([]benchmark, error) {
	project := filepath.Join(c.scratch, "searched")
	if err := c.writeRepository(project, searchedTree()); err != nil {
		return nil, err
	}
	if err := writeTree(project, map[string][]byte{"src/module0/part0/file1.cpp": nil, "untracked.cpp": nil}); err != nil {
		return nil, err
	}
	usual, err1 := c.session(c.server(server, project))
	builtIn, err2 := c.session(c.server(server, project, "--no-ripgrep"))
	query := fmt.Sprintf(`{"query":%q}`, searchedText)
	ripgrep := c.in(project).timedProgram("rg", "--no-config", "--ignore-case", "--fixed-strings", "--column", searchedText, ".")
	return []benchmark{
		{name: "`git__status`, 20,000 files", unit: "ms", rounds: 31, maxRatio: 1.3, baselineName: "`git status`",
			ours: usual.timedCall("git__status", "{}", "untracked.cpp"), baseline: c.in(project).timedProgram("git", "status")},
		{name: "Search, 20,000 files", unit: "ms", rounds: 15, maxRatio: 1.15, baselineName: "ripgrep",
			ours: usual.timedCall("workspace__search", query, `"total":50`), baseline: ripgrep},
		{name: "Search for a slow regex, 20,000 files", unit: "ms", rounds: 15, baselineName: "ripgrep",
			ours:     usual.timedCall("workspace__search", fmt.Sprintf(`{"query":%q,"fixed_string":false}`, slowRegex), `"total":50`),
			baseline: c.in(project).timedProgram("rg", "--no-config", "--ignore-case", "--column", slowRegex, ".")},
		{name: "Built-in search, 20,000 files", unit: "ms", rounds: 15, maxRatio: 3, baselineName: "ripgrep",
			ours: builtIn.timedCall("workspace__search", query, `"total":50`), baseline: ripgrep},
	}, errors.Join(err1, err2)
}

// writeRepository commits the files. They are dated an hour back, since git
// reads again every file that is as new as its index.
func (c checkout) writeRepository(root string, files map[string][]byte) error {
	if err := writeTree(root, files); err != nil {
		return err
	}
	past := time.Now().Add(-time.Hour)
	for name := range files {
		if err := os.Chtimes(filepath.Join(root, filepath.FromSlash(name)), past, past); err != nil {
			return err
		}
	}
	settings := []string{"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgSign=false", "-c", "gc.auto=0", "-c", "core.compression=0"}
	for _, args := range [][]string{{"init", "--quiet"}, {"add", "."}, {"commit", "--quiet", "--no-verify", "--message", "Add the files"}} {
		if err := c.in(root).run("git", slices.Concat(settings, args)...); err != nil {
			return err
		}
	}
	return nil
}

// searchedTree has sources of 6 KB, of which 50 hold the text.
func searchedTree() map[string][]byte {
	files := map[string][]byte{".gitignore": []byte("*.o\n/build/\n")}
	for i := range searchedFiles {
		var source bytes.Buffer
		for line := range 100 {
			fmt.Fprintf(&source, "int compute_%d_%d(int value) { return value * %d + offset; }\n", i, line, line)
		}
		if i%400 == 0 {
			fmt.Fprintln(&source, "//", searchedText)
		}
		files[fmt.Sprintf("src/module%d/part%d/file%d.cpp", i/1000, i/40, i)] = source.Bytes()
	}
	return files
}
