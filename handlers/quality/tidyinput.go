package quality

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/quality/tidyout"
	"forgemcp.example/forgemcp/runtime/hostfs"
)

// A tidyInput is one file under one unit's flags, as clang-tidy is given it.
type tidyInput struct {
	project *compdb.Project
	unit    *compdb.Unit
	command compdb.Command
	// path is from the workspace, and file is absolute.
	path, file string
	// dir holds a database with only this command, and receives the findings.
	dir string
	// overlay is the file for --vfsoverlay, or "".
	overlay string
	// size is the length of the file's own text, if that stands between a lead and a tail.
	size int
}

// prepare writes the input's database in a new folder below scratch.
func (in *tidyInput) prepare(scratch string) (err error) {
	if in.dir, err = os.MkdirTemp(scratch, "run-"); err != nil {
		return err
	}
	in.command = in.project.Command(in.file, in.unit)
	arguments := withoutWarningsAsErrors(in.command.Arguments)
	substitutes := map[string]string{}
	maps.Copy(substitutes, in.command.Substitutes)
	if in.command.Lead != "" {
		text, err := hostfs.Read(in.file, limit.FileSize)
		if err != nil {
			return err
		}
		in.size = len(text)
		if rest, ok := bytes.CutPrefix(text, []byte("\uFEFF")); ok {
			text = append([]byte("   "), rest...) // a byte order mark is valid only at the start
		}
		substitutes[in.file] = filepath.Join(in.dir, "whole")
		whole := in.command.Lead + string(text) + in.command.Tail
		if err := os.WriteFile(substitutes[in.file], []byte(whole), 0o600); err != nil {
			return err
		}
	}
	if len(substitutes) > 0 {
		in.overlay = filepath.Join(in.dir, "overlay.json")
		if err := os.WriteFile(in.overlay, []byte(compdb.Overlay(substitutes)), 0o600); err != nil {
			return err
		}
	}
	entry := map[string]any{"directory": in.command.Directory, "file": in.file, "arguments": arguments}
	database, _ := json.Marshal([]any{entry})
	return os.WriteFile(filepath.Join(in.dir, compdb.FileName), database, 0o600)
}

// withoutWarningsAsErrors is needed since any error stops the static analyser.
func withoutWarningsAsErrors(arguments []string) (kept []string) {
	for _, argument := range arguments {
		if name, ok := strings.CutPrefix(argument, "-Werror="); ok {
			kept = append(kept, "-W"+name)
		} else if argument != "-Werror" {
			kept = append(kept, argument)
		}
	}
	return kept
}

// ownFindings drops the findings in what was read only as the file's context, and
// puts the rest in terms of the files on disk. A compile error is kept wherever it is.
func (in *tidyInput) ownFindings(findings []tidyout.Finding) (kept []tidyout.Finding) {
	if in.unit.File == in.file || len(findings) == 0 {
		return findings
	}
	below := in.project.Below(in.file, in.unit)
	for _, f := range findings {
		f.Notes = slices.Clone(f.Notes)
		for i := range f.Notes {
			in.relocate(&f.Notes[i])
		}
		inPlace := in.relocate(&f.Message)
		real, _ := filepath.EvalSymlinks(f.Message.File)
		if f.Level == "Error" && f.FromCompiler() || f.Message.File == "" || inPlace && slices.Contains(below, real) {
			kept = append(kept, f)
		}
	}
	return kept
}

// relocate reports whether the message was in a file's own text, not in a copy, a lead or a tail.
func (in *tidyInput) relocate(m *tidyout.Message) (inPlace bool) {
	shift := func(file string, offset *int) bool {
		if file != in.file || in.command.Lead == "" {
			return true
		}
		*offset -= len(in.command.Lead)
		return *offset >= 0 && *offset <= in.size
	}
	for i := range m.Replacements {
		if r := &m.Replacements[i]; !shift(r.File, &r.Offset) {
			r.File = "" // so the fix is not offered
		}
	}
	if original := in.project.Original(m.File); original != m.File {
		m.File, m.Offset = original, sameLineAndColumn(m.File, m.Offset, original)
		return false
	}
	inPlace = shift(m.File, &m.Offset)
	if !inPlace {
		m.Offset = min(max(m.Offset, 0), in.size)
	}
	return inPlace
}

// sameLineAndColumn turns an offset in one file into an offset in another.
func sameLineAndColumn(from string, offset int, to string) int {
	source, _ := hostfs.Read(from, limit.FileSize)
	target, _ := hostfs.Read(to, limit.FileSize)
	before := source[:min(max(offset, 0), len(source))]
	start := 0
	for range bytes.Count(before, []byte("\n")) {
		start += bytes.IndexByte(target[start:], '\n') + 1
	}
	return min(start+len(before)-bytes.LastIndexByte(before, '\n')-1, len(target))
}
