package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

// One source in twenty spells the name that is asked for: the first defines it, and the others call it.
const indexSources, rareSources = 80, 4

const commonHeader = `#pragma once
#include <map>
#include <string>
#include <vector>
struct Table {
  std::map<std::string, std::vector<int>> rows;
};
int rare(const Table& table);
`

// indexProject is a project whose sources all include one header.
type indexProject struct {
	checkout
	binary, folder, header string
}

// indexBenchmarks compare a complete answer with the time that clangd needs to index the whole project.
func (c checkout) indexBenchmarks(server string) ([]benchmark, error) {
	p := &indexProject{c, server, filepath.Join(c.scratch, "indexed"), commonHeader}
	clangd, err := c.find(toolchain.Clangd)
	row := func(when string, goal float64, ours sampler) benchmark {
		return benchmark{
			name: fmt.Sprintf("Complete `clangd__references`, %d of %d sources, %s", rareSources, indexSources, when),
			unit: "ms", rounds: 3, maxRatio: goal, ours: ours,
			baseline: func() (float64, error) { return p.fullIndex(clangd.Path) }, baselineName: "a full index by clangd",
		}
	}
	return []benchmark{
		row("cold", 0.25, p.cold),
		row("after a code edit to their header", 0.25, p.afterEdit("inline int added%d() { return 1; }\n")),
		row("after an edit to its comments", 0.1, p.afterEdit("// Remark %d.\n")),
	}, errors.Join(err, writeTree(p.folder, p.files()))
}

func (p *indexProject) files() map[string][]byte {
	files := map[string][]byte{"common.h": []byte(p.header)}
	var commands []string
	for i := range indexSources {
		name, function, result := fmt.Sprintf("part%d.cpp", i), fmt.Sprint("part", i), "copy.rows.size()"
		if i == 0 {
			function = "rare"
		} else if i%(indexSources/rareSources) == 0 {
			result = "rare(copy)"
		}
		files[name] = fmt.Appendf(nil, `#include "common.h"
int %s(const Table& table) {
  Table copy = table;
  copy.rows["key"].push_back(%d);
  return %s;
}
`, function, i, result)
		commands = append(commands,
			fmt.Sprintf(`{"directory":%q,"file":%q,"command":"c++ -std=c++17 -c %s"}`, p.folder, name, name))
	}
	files["compile_commands.json"] = []byte("[" + strings.Join(commands, ",\n") + "]")
	return files
}

// cold is from the start of a server that has stored nothing.
func (p *indexProject) cold() (float64, error) {
	if err := os.RemoveAll(filepath.Join(p.scratch, "state")); err != nil {
		return 0, err
	}
	return measured(p.server(p.binary, p.folder), func(to *connection) (float64, error) {
		if err := to.open(); err != nil {
			return 0, err
		}
		err := p.references(to)
		return milliseconds(to.answered.Sub(to.began)), err
	})
}

// afterEdit adds a line to the header, once the server has indexed everything. Each sample has a server of its own, so
// that none is still indexing while the baseline is measured.
func (p *indexProject) afterEdit(lineFormat string) sampler {
	sample := func(to *connection) (float64, error) {
		if err := to.open(); err != nil {
			return 0, err
		}
		if _, err := to.call("clangd__workspace_symbols", `{"query":"part","wait_seconds":900}`, complete); err != nil {
			return 0, err
		}
		if err := p.references(to); err != nil {
			return 0, err
		}
		p.header = strings.Replace(p.header, "struct", fmt.Sprintf(lineFormat, len(p.header))+"struct", 1)
		if err := writeTree(p.folder, map[string][]byte{"common.h": []byte(p.header)}); err != nil {
			return 0, err
		}
		began := time.Now()
		err := p.references(to)
		return milliseconds(to.answered.Sub(began)), err
	}
	return func() (float64, error) { return measured(p.server(p.binary, p.folder), sample) }
}

const complete = `"complete":true`

// references fails unless the answer is whole and fresh. Each edit moves the declaration, on the header's last line.
func (p *indexProject) references(to *connection) error {
	text, err := to.call("clangd__references", `{"symbol":"rare","include_declaration":true,"wait_seconds":900}`, complete)
	declaration := fmt.Sprintf(`"path":"common.h","line":%d,`, strings.Count(p.header, "\n"))
	if err == nil && (!strings.Contains(text, declaration) || strings.Count(text, `"path":"part`) != rareSources) {
		err = fmt.Errorf("the references should be %s and one in each of %d sources: %s", declaration, rareSources, text)
	}
	return err
}

// fullIndex is from the start of a bare clangd to the end of its background index.
func (p *indexProject) fullIndex(clangd string) (float64, error) {
	// clangd stores its index beside the database, so it gets a copy outside the project.
	dir, err := os.MkdirTemp(p.scratch, "index-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	const database = "compile_commands.json"
	// Its index of the whole standard library is no part of the project's, and would inflate the baseline.
	settings := []byte("Index:\n  StandardLibrary: No\n")
	files := map[string][]byte{database: p.files()[database], "clangd/config.yaml": settings}
	if err := writeTree(dir, files); err != nil {
		return 0, err
	}
	bare := p.with("XDG_CONFIG_HOME="+dir, "XDG_CACHE_HOME="+dir).command(clangd,
		"--log=error", "--compile-commands-dir="+dir, "--background-index", "--background-index-priority=normal")
	bare.Stderr = nil // it complains when its input closes
	return measured(bare, func(to *connection) (float64, error) {
		if err := to.requestLSP("initialize", `{"capabilities":{"window":{"workDoneProgress":true}}}`); err != nil {
			return 0, err
		}
		// clangd looks for the database when a file is opened, and an empty one costs nothing to parse.
		to.sendLSP(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":%q,"languageId":"cpp","text":""}}`,
			fileURI(filepath.Join(p.folder, "empty.cpp")))
		err := to.awaitIndex()
		elapsed := milliseconds(time.Since(to.began))
		shards, _ := filepath.Glob(filepath.Join(dir, ".cache", "clangd", "index", "part*.idx"))
		if err == nil && len(shards) != indexSources {
			err = fmt.Errorf("clangd indexed %d of %d sources", len(shards), indexSources)
		}
		return elapsed, err
	})
}

func (c *connection) awaitIndex() error {
	for {
		body, err := c.receiveLSP()
		if err != nil {
			return fmt.Errorf("the index did not end: %w", err)
		}
		var message struct {
			ID     json.RawMessage
			Method string
			Params struct{ Value struct{ Kind string } }
		}
		if err := json.Unmarshal(body, &message); err != nil {
			return err
		}
		if message.Method == "window/workDoneProgress/create" {
			c.sendLSP(`"id":%s,"result":null`, message.ID)
		} else if message.Method == "$/progress" && message.Params.Value.Kind == "end" {
			return nil
		}
	}
}
