// Package server runs one clangd, and talks to it.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/statefile"
	"forgemcp.example/forgemcp/runtime/toolchain"
)

// settings come after the user's own and the project's .clangd, which could
// otherwise turn the index off unseen.
const settings = `
---
Index:
  Background: Build
  StandardLibrary: No
Diagnostics:
  UnusedIncludes: None
`

// Options say how to run clangd.
type Options struct {
	Runner  *proc.Runner
	Program toolchain.Program
	// Root is the workspace.
	Root string
	// Dir is a folder for this run alone. clangd looks there for a compilation database, and keeps its index there.
	Dir string
	// UserSettings is the text of the user's own configuration file.
	UserSettings string
	// Indexes turns the background index on.
	Indexes bool
	// log, if set, hears each line of the verbose log.
	log func(line string)
}

// Server is one run of clangd. It is safe for concurrent use: the connection's
// goroutine records what clangd says, and callers wait for it.
type Server struct {
	*lsp.Conn
	Version string
	process *proc.Process

	mu        sync.Mutex
	news      chan struct{} // closed and replaced when anything below changes
	progress  Progress
	published map[string]Publication // by path
	edits     []lsp.WorkspaceEdit    // from workspace/applyEdit
	lastError string                 // in the log
}

// Progress is that of the background index.
type Progress struct {
	Ended bool
	Done  int
}

// A Publication is the diagnostics of one version of a document.
type Publication struct {
	URI         lsp.URI          `json:"uri"`
	Version     int              `json:"version"`
	Diagnostics []lsp.Diagnostic `json:"diagnostics"`
}

func capabilities() lsp.Object {
	plain, kinds := []string{"plaintext"}, lsp.Object{"valueSet": lsp.SymbolKinds()}
	actions := lsp.Object{"codeActionKind": lsp.Object{"valueSet": []string{"quickfix", "refactor", "info"}}}
	return lsp.Object{
		"window":    lsp.Object{"workDoneProgress": true},
		"workspace": lsp.Object{"applyEdit": true},
		"textDocument": lsp.Object{
			"publishDiagnostics": lsp.Object{"relatedInformation": true, "versionSupport": true},
			"documentSymbol":     lsp.Object{"hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds},
			"hover":              lsp.Object{"contentFormat": plain},
			"codeAction":         lsp.Object{"codeActionLiteralSupport": actions},
			"signatureHelp":      lsp.Object{"signatureInformation": lsp.Object{"documentationFormat": plain}},
			"completion": lsp.Object{
				"completionItem":     lsp.Object{"documentationFormat": plain},
				"completionItemKind": kinds,
			},
		},
	}
}

// Start starts clangd, which runs until Kill. It gets no --query-driver, so it
// runs no program that the project names.
func Start(ctx context.Context, o Options) (*Server, error) {
	err := statefile.Write(filepath.Join(o.Dir, "clangd", "config.yaml"), []byte(o.UserSettings+settings))
	if err != nil {
		return nil, err
	}
	s := &Server{Version: o.Program.Version, news: make(chan struct{}), published: map[string]Publication{}}
	level, logged := "--log=error", s.logged
	if o.log != nil {
		level, logged = "--log=verbose", func(line []byte) { s.logged(line); o.log(string(line)) }
	}
	indexing, frame := o.indexing()
	s.process, err = o.Runner.Start(context.WithoutCancel(ctx), proc.Command{
		Path: o.Program.Path, Dir: o.Dir,
		Args: append([]string{
			"--compile-commands-dir=" + o.Dir, "--limit-results=0", "--limit-references=0",
			"--clang-tidy=false", "--pch-storage=memory", level,
		}, indexing...),
		Env:    []string{"XDG_CONFIG_HOME=" + o.Dir, "XDG_CACHE_HOME=" + filepath.Join(o.Dir, ".cache"), "CLANGD_FLAGS="},
		Stderr: proc.NewLineWriter(limit.LogLine, logged),
	})
	if err != nil {
		return nil, err
	}
	s.Conn = lsp.Connect(s.process.Stdin, s.process.Stdout, frame, s.hear)
	err = s.Call(ctx, "initialize", lsp.Object{"rootUri": lsp.FileURI(o.Root), "capabilities": capabilities()}, nil)
	if err != nil {
		s.Kill()
		if errors.Is(err, lsp.ErrClosed) {
			return nil, fault.New(errcode.ToolFailed, "clangd ended as it started: %s", s.LastError())
		}
		return nil, err
	}
	s.Notify("initialized", lsp.Object{})
	return s, nil
}

// indexing returns the arguments that turn the background index on or off, and the framing that they call for.
func (o Options) indexing() ([]string, lsp.Framing) {
	if !o.Indexes {
		return []string{"--background-index=false"}, lsp.WithHeader
	}
	args := []string{"--background-index", "--offset-encoding=utf-8", fmt.Sprint("-j=", runtime.NumCPU())}
	if o.Program.AtLeast("15") {
		return append(args, "--background-index-priority=normal"), lsp.WithHeader
	}
	// clangd 14 indexes only while a processor is idle, so not during a build. The one switch against that is
	// meant for its own tests. The others here undo the rest of what it does, but for the framing of input.
	return append(args, "--lit-test", "--sync=false", "--crash-pragmas=false", "--enable-config"),
		func(sent, body []byte) []byte { return append(append(sent, body...), "\n---\n"...) }
}

// Kill ends clangd at once: it keeps nothing that a shutdown would save.
func (s *Server) Kill() { _, _ = s.process.Stop(0) }

// Ended reports whether clangd has gone.
func (s *Server) Ended() bool {
	select {
	case <-s.Done():
		return true
	default:
		return false
	}
}

func (s *Server) logged(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastError = string(line)
}

// LastError returns the last line of clangd's log.
func (s *Server) LastError() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastError
}

func (s *Server) hear(method string, params json.RawMessage) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "textDocument/publishDiagnostics":
		var p Publication
		if json.Unmarshal(params, &p) == nil && p.Version > s.published[p.URI.Path()].Version {
			s.published[p.URI.Path()] = p
		}
	case "$/progress":
		var p struct {
			Token string
			Value struct{ Kind, Message string }
		}
		if json.Unmarshal(params, &p) == nil && p.Token == "backgroundIndexProgress" {
			s.progress.Ended = p.Value.Kind == "end"
			_, _ = fmt.Sscanf(p.Value.Message, "%d/", &s.progress.Done)
		}
	case "workspace/applyEdit":
		var p struct{ Edit lsp.WorkspaceEdit }
		err := json.Unmarshal(params, &p)
		s.edits = append(s.edits, p.Edit)
		return lsp.Object{"applied": err == nil}
	}
	close(s.news)
	s.news = make(chan struct{})
	return nil
}

// await returns once met does, which is called with s.mu held.
func (s *Server) await(ctx context.Context, met func() bool) error {
	for {
		s.mu.Lock()
		done, news := met(), s.news
		s.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-news:
		case <-s.Done():
			return lsp.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// AwaitProgress returns the background index's progress, once it is not the one given.
func (s *Server) AwaitProgress(ctx context.Context, last Progress) (now Progress, err error) {
	err = s.bounded(ctx, func(ctx context.Context) error {
		return s.await(ctx, func() bool { now = s.progress; return now != last })
	})
	return now, err
}

// AwaitDiagnostics returns those of one version of an open document.
func (s *Server) AwaitDiagnostics(ctx context.Context, path string, version int) (found []lsp.Diagnostic, err error) {
	err = s.bounded(ctx, func(ctx context.Context) error {
		return s.await(ctx, func() bool {
			found = s.published[path].Diagnostics
			return s.published[path].Version == version
		})
	})
	return found, err
}

// Close closes a document, and forgets its diagnostics.
func (s *Server) Close(path string) {
	s.Notify("textDocument/didClose", lsp.Object{"textDocument": lsp.Object{"uri": lsp.FileURI(path)}})
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.published, path)
}

// TakeEdits returns the edits that clangd has asked for since the last call.
func (s *Server) TakeEdits() (edits []lsp.WorkspaceEdit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edits, s.edits = s.edits, nil
	return edits
}

// Call makes a request, and waits a bounded time for its answer.
func (s *Server) Call(ctx context.Context, method string, params, result any) error {
	return s.bounded(ctx, func(ctx context.Context) error { return s.Conn.Call(ctx, method, params, result) })
}

// ErrSlow says that a wait for clangd has ended, and its work has not.
var ErrSlow = fault.New(errcode.Timeout, "clangd has not answered in %v", limit.ClangdRequest).
	WithHint("it goes on parsing, so call again; clangd__stop ends it")

// bounded limits a wait for clangd. One that is merely slow keeps working, so
// that the next call finds its parse done; one that is hung is ended.
func (s *Server) bounded(ctx context.Context, wait func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit.ClangdRequest)
	defer cancel()
	defer time.AfterFunc(limit.ClangdSilence, func() { s.killIfHung(limited) }).Stop()
	err := wait(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return ErrSlow
	}
	return err
}

// killIfHung asks what clangd refuses at once, however busy its workers are.
func (s *Server) killIfHung(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, limit.ClangdSilence)
	defer cancel()
	if err := s.Conn.Call(limited, "$/ping", nil, nil); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		s.Kill()
	}
}
