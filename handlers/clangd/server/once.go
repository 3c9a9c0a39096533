package server

import (
	"context"
	"errors"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/runtime/fault"
)

// A Source is a text to parse under a file's name, with its compiler command.
type Source struct {
	Path, Text, Directory string
	Arguments             []string
}

// Findings are the outcome of one parse.
type Findings struct {
	// Parsed is false if clangd could not use the command.
	Parsed    bool
	Published []lsp.Diagnostic
	// Dropped holds what clangd found but did not publish: the warnings
	// in headers, and all errors but the first for each #include.
	Dropped []Dropped
}

// Dropped is the little that clangd's log says of a diagnostic.
type Dropped struct {
	// File is the main file for an error, and empty for a warning that comes of a macro.
	File string
	// Message is only the first line.
	Message string
}

// Open gives clangd a document and its command.
func (s *Server) Open(source Source, version int) {
	command := lsp.Object{"workingDirectory": source.Directory, "compilationCommand": source.Arguments}
	s.Notify("workspace/didChangeConfiguration", lsp.Object{
		"settings": lsp.Object{"compilationDatabaseChanges": lsp.Object{source.Path: command}},
	})
	s.Notify("textDocument/didOpen", lsp.Object{"textDocument": lsp.Object{
		"uri": lsp.FileURI(source.Path), "languageId": "cpp", "version": version, "text": source.Text,
	}})
}

// ParseOnce runs a clangd for one parse. Its log does not say which document a line is about, so it gets no other.
func ParseOnce(ctx context.Context, o Options, source Source) (Findings, error) {
	var dropped []Dropped
	o.log = func(line string) {
		_, entry, _ := strings.Cut(line, "] ")
		if entry, ok := strings.CutPrefix(entry, "Dropped diagnostic: "); ok {
			file, message, _ := strings.Cut(entry, ": ")
			dropped = append(dropped, Dropped{file, message})
		}
	}
	s, err := Start(ctx, o)
	if err != nil {
		return Findings{}, err
	}
	found, err := s.parse(ctx, source)
	s.Kill() // this returns once the log has been read to its end
	found.Dropped = dropped
	return found, err
}

func (s *Server) parse(ctx context.Context, source Source) (found Findings, err error) {
	s.Open(source, 1)
	for waiting := true; waiting; waiting = fault.Is(err, errcode.Timeout) {
		found.Published, err = s.AwaitDiagnostics(ctx, source.Path, 1)
	}
	if err != nil {
		return found, err
	}
	// A file that was never parsed has no diagnostics either, but then a request about it is refused.
	at := lsp.Object{"textDocument": lsp.Object{"uri": lsp.FileURI(source.Path)}, "position": lsp.Position{}}
	err = s.Call(ctx, "textDocument/symbolInfo", at, nil)
	if _, refused := errors.AsType[*lsp.Error](err); refused {
		return found, nil
	}
	found.Parsed = err == nil
	return found, err
}
