package compdb

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// An entry is one element of a database. It has a Command or Arguments.
type entry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Command   string   `json:"command,omitempty"`
	Arguments []string `json:"arguments,omitempty"`
	Output    string   `json:"output,omitempty"`
}

// words returns the entry's command from the compiler on.
func (e entry) words() []string {
	if len(e.Arguments) == 0 {
		return withoutLaunchers(splitCommand(e.Command))
	}
	return withoutLaunchers(e.Arguments)
}

// decode calls visit for each element of a JSON list, and holds one at a time.
func decode[T any](r io.Reader, visit func(T) error) error {
	decoder := json.NewDecoder(bufio.NewReaderSize(textpos.NewReader(r), 64<<10))
	if open, _ := decoder.Token(); open != json.Delim('[') {
		return errors.New("it is not a JSON list")
	}
	for decoder.More() {
		var element T
		if err := decoder.Decode(&element); err != nil {
			return err
		}
		if err := visit(element); err != nil {
			return err
		}
	}
	if end, _ := decoder.Token(); end != json.Delim(']') {
		return errors.New("the list has no end")
	}
	if _, err := decoder.Token(); err != io.EOF {
		return errors.New("there is text after the list")
	}
	return nil
}

func (p *Project) load(ctx context.Context, path string) error {
	p.database = &snapshot{path: path, stamp: stampOf(path)}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var hash maphash.Hash
	hash.SetSeed(seed)
	l := loader{Project: p, sets: map[string]*flagSet{}, texts: map[string]string{}, options: map[option]*option{}}
	seen := map[Unit]bool{}
	err = decode(io.TeeReader(file, &hash), func(e entry) error {
		if u := l.unit(e); u != nil && !seen[*u] {
			seen[*u] = true
			p.units = append(p.units, u)
		}
		return ctx.Err()
	})
	p.database.hash = hash.Sum64()
	p.units = oneConfiguration(p.units, p.opts.Configuration)
	return err
}

// A loader makes units of entries. A target's files have the same flags, and
// holding those once keeps a large database small.
type loader struct {
	*Project
	sets    map[string]*flagSet
	texts   map[string]string
	options map[option]*option
}

// unit returns nil for an entry that compiles nothing that Clang's tools can read.
func (l loader) unit(e entry) *Unit {
	words := e.words()
	if e.File == "" || len(words) == 0 || isPrecompiledStub(e.File) {
		return nil
	}
	dir := l.share(hostfs.Abs(l.opts.Dir, e.Directory))
	line := parseCommandLine(words[0], l.expandResponses(dir, words[1:], 0), e.File)
	if line.language == "" {
		return nil
	}
	u := &Unit{File: l.disk.withRealFolder(joinPath(dir, e.File)), Directory: dir}
	if line.output == "" {
		line.output = e.Output
	}
	if line.output != "" {
		u.object = hostfs.Abs(dir, line.output)
	}
	id := line.id(dir)
	if l.sets[id] == nil {
		set := &flagSet{id: id, directory: dir, driver: l.share(line.driver), language: line.language, msvc: line.msvc}
		set.options = make([]*option, len(line.options))
		for i, o := range line.options {
			if l.options[o] == nil {
				shared := option{l.share(o.name), strings.Clone(o.value)}
				l.options[shared] = &shared
			}
			set.options[i] = l.options[o]
		}
		set.compiler = l.compilerOf(set)
		l.sets[id] = set
	}
	u.flags = l.sets[id]
	return u
}

func (l loader) share(text string) string {
	kept, ok := l.texts[text]
	if !ok {
		kept = strings.Clone(text)
		l.texts[kept] = kept
	}
	return kept
}

// isPrecompiledStub recognises the empty source from which CMake makes a precompiled header.
func isPrecompiledStub(file string) bool { return strings.HasPrefix(filepath.Base(file), "cmake_pch") }

// oneConfiguration drops the units of a multi-config tree's other configurations.
func oneConfiguration(units []*Unit, wanted string) []*Unit {
	names, chosen := map[*flagSet]string{}, ""
	for _, u := range units {
		if _, known := names[u.flags]; known {
			continue
		}
		name := ""
		for _, o := range u.flags.options {
			if value, ok := strings.CutPrefix(o.value, "CMAKE_INTDIR="); ok && o.name == "-D" {
				name = strings.Trim(value, `\"`)
			}
		}
		names[u.flags] = name
		if chosen == "" || name != "" && strings.EqualFold(name, wanted) {
			chosen = name
		}
	}
	return slices.DeleteFunc(units, func(u *Unit) bool { return names[u.flags] != "" && names[u.flags] != chosen })
}
