package session

import (
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/progress"
)

// A parser is the clangd that holds open documents. It has no index of the
// project and reads no database: each document comes with its command.
type parser struct {
	*server.Server
	open  map[string]*opened
	clock int // gives versions, and the order of use
	// changed holds the included files that changed since it started. clangd would go on using what it saw of them.
	changed map[string]bool
}

// opened is a document that clangd holds.
type opened struct {
	doc *Document
	// command is the one that was sent, since a query may change that of its document.
	command       compdb.Command
	version, used int
}

// hear notes the changes that can make a parse wrong. inputs are those of them that a compilation reads.
func (p *parser) hear(changed, inputs []string) {
	if p == nil {
		return
	}
	for _, path := range changed {
		if !cxxfile.IsSource(path) {
			if cxxfile.IsCode(path) || slices.Contains(inputs, path) {
				p.changed[path] = true
			}
			continue
		}
		for _, o := range p.open {
			if o.doc.abs != path && slices.Contains(o.doc.inputs(), compdb.Input{Path: path}) {
				p.changed[path] = true
			}
		}
	}
}

// startParser leaves a parser that can be trusted with a document.
func (s *Session) startParser(ctx context.Context, path string) error {
	if p := s.parser; p != nil && p.Ended() {
		s.crashes++
		s.stopParser()
	} else if p != nil && slices.ContainsFunc(slices.Collect(maps.Keys(p.changed)), func(changed string) bool { return changed != path }) {
		s.stopParser()
	}
	if s.parser != nil {
		return nil
	}
	if err := s.refuseAfterCrashes(); err != nil {
		return err
	}
	progress.Report(ctx, "starting clangd", 0, 0)
	options := s.index.Options
	options.Dir = filepath.Join(s.opts.StateDir, "parser")
	clangd, err := server.Start(ctx, options)
	if s.show(err); err == nil {
		s.parser = &parser{Server: clangd, open: map[string]*opened{}, changed: map[string]bool{}}
	}
	return err
}

func (s *Session) refuseAfterCrashes() error {
	if s.crashes < limit.ClangdCrashes {
		return nil
	}
	err := fault.New(errcode.ToolFailed, "clangd ended %d times in a row", s.crashes).
		WithHint("it is started again once a file changes, or by clangd__start")
	s.show(err)
	return err
}

func (s *Session) stopParser() {
	if s.parser != nil {
		s.parser.Kill()
		s.parser = nil
	}
}

// send gives clangd a document's text and command, unless it has them.
func (p *parser) send(doc *Document) *opened {
	p.clock++
	o := p.open[doc.abs]
	sameCommand := o != nil && reflect.DeepEqual(o.command, doc.command)
	if sameCommand && o.doc.SHA256 == doc.SHA256 && o.doc.Text == doc.Text {
		o.doc, o.used = doc, p.clock
		return o
	}
	text := doc.sent()
	// After a change of directives, clangd first publishes what the old ones give.
	if sameCommand && o.doc.sent() != text && directives(o.doc.Text) == directives(doc.Text) {
		p.Notify("textDocument/didChange", lsp.Object{
			"textDocument":   lsp.Object{"uri": doc.URI, "version": p.clock},
			"contentChanges": []lsp.Object{{"text": text}}, "wantDiagnostics": true,
		})
	} else {
		p.close(doc.abs)
		p.makeRoom()
		p.Open(server.Source{Path: doc.abs, Text: text, Directory: doc.command.Directory, Arguments: doc.command.Arguments}, p.clock)
	}
	p.open[doc.abs] = &opened{doc: doc, command: doc.command, version: p.clock, used: p.clock}
	return p.open[doc.abs]
}

// directives returns the text up to the end of its last preprocessor directive.
func directives(text string) string {
	end, offset, continued := 0, 0, false
	for line := range strings.Lines(text) {
		offset += len(line)
		if line = strings.TrimSpace(line); continued || strings.HasPrefix(line, "#") {
			end, continued = offset, strings.HasSuffix(line, `\`)
		}
	}
	return text[:end]
}

// makeRoom closes the document that was used longest ago, if there are too many.
func (p *parser) makeRoom() {
	if len(p.open) >= limit.ClangdDocuments {
		p.close(slices.MinFunc(slices.Collect(maps.Values(p.open)), func(a, b *opened) int { return a.used - b.used }).doc.abs)
	}
}

func (p *parser) close(path string) {
	if p.open[path] != nil {
		p.Close(path)
		delete(p.open, path)
	}
}
