// Package shard reads the files of clangd's background index, which holds one
// shard for each source and header.
//
// The protocol answers only about one symbol at a time, in a file that has been
// parsed. A shard says what every name in a file refers to, which is what it
// takes to show that no use was missed.
package shard

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
)

// oldestVersion is the first format whose references have containers. Later
// ones have kept the layout, and one that does not will fail to decode.
const oldestVersion = 13

// An ID identifies a symbol. It is a hash of the symbol's USR.
type ID [8]byte

// A Place is where a name starts. Its Path is empty if the place is not known.
type Place struct {
	Path string
	lsp.Position
}

// A Symbol is something that the shard's file declares or defines.
type Symbol struct {
	ID   ID
	Kind Kind
	// Scope is empty, or ends in "::". Arguments is such as "<bool>" for a template's specialization.
	Name, Scope, Arguments  string
	Declaration, Definition Place
}

// Role says what a reference does. It is a set of bits.
type Role uint8

// The roles of a reference.
const (
	Declares Role = 1 << iota
	Defines
	Uses
)

// A Ref is a declaration or use of a symbol in the shard's file. One that a
// macro's body makes is at the name of the macro, where that is expanded.
type Ref struct {
	Symbol ID
	Role   Role
	At     lsp.Position
	// Container is the function, variable or class that holds the reference, or zero.
	Container ID
}

// A Relation says that Derived is a subclass of Base, or a method that overrides it.
type Relation struct{ Base, Derived ID }

// Shard is what one parse found in one file.
type Shard struct {
	Path string
	// HadErrors says that the translation unit did not compile.
	HadErrors bool
	// Includes are the files that the file's own directives named.
	Includes  []string
	Symbols   []Symbol
	Refs      []Ref
	Relations []Relation
}

var errCorrupt = errors.New("an index file of clangd's is corrupt, or of an unknown format")

// Read decodes a shard. It leaves out the references of a file that wantRefs refuses.
func Read(data []byte, wantRefs func(path string) bool) (*Shard, error) {
	chunks, err := riffChunks(data)
	if err != nil {
		return nil, err
	}
	meta := decoder{data: chunks["meta"]}
	if version := binary.LittleEndian.Uint32(meta.take(4)); version < oldestVersion {
		return nil, fmt.Errorf("%w: version %d", errCorrupt, version)
	}
	d := &decoder{paths: map[string]string{}}
	if d.strings, err = stringTable(chunks["stri"]); err != nil {
		return nil, err
	}
	s := &Shard{}
	d.each(chunks["srcs"], s.readSource)
	d.each(chunks["symb"], s.readSymbol)
	d.each(chunks["rela"], s.readRelation)
	if wantRefs(s.Path) {
		d.each(chunks["refs"], s.readRefs)
	}
	if d.failed || s.Path == "" {
		return nil, errCorrupt
	}
	return s, nil
}

// readSource reads a node of the include graph. Only the shard's own file has a digest.
func (s *Shard) readSource(d *decoder) {
	const hadErrors = 2
	flags, path, digest := d.byte(), d.path(), d.id()
	var includes []string
	for range d.count() {
		includes = append(includes, d.path())
	}
	if digest != (ID{}) {
		s.Path, s.HadErrors, s.Includes = path, flags&hadErrors != 0, includes
	}
}

func (s *Shard) readSymbol(d *decoder) {
	symbol := Symbol{ID: d.id(), Kind: Kind(d.byte())}
	d.byte() // language
	symbol.Name, symbol.Scope, symbol.Arguments = d.string(), d.string(), d.string()
	symbol.Definition, symbol.Declaration = d.place(), d.place()
	d.number() // reference count
	d.byte()   // flags
	for range 5 {
		d.string() // signature, snippet, documentation, return type and type
	}
	for range d.count() {
		d.string() // a header to include, and how many do
		d.number()
	}
	s.Symbols = append(s.Symbols, symbol)
}

func (s *Shard) readRefs(d *decoder) {
	symbol := d.id()
	for range d.count() {
		role, at, container := Role(d.byte()), d.place(), d.id()
		s.Refs = append(s.Refs, Ref{symbol, role & (Declares | Defines | Uses), at.Position, container})
	}
}

func (s *Shard) readRelation(d *decoder) {
	base := d.id()
	d.byte() // "is a base of" or "is overridden by", which the symbols' kinds tell
	s.Relations = append(s.Relations, Relation{base, d.id()})
}

func riffChunks(data []byte) (map[string][]byte, error) {
	d := &decoder{data: data}
	if header := d.take(12); string(header[:4]) != "RIFF" || string(header[8:]) != "CdIx" {
		return nil, errCorrupt
	}
	chunks := map[string][]byte{}
	for len(d.data) > 0 {
		name, size := string(d.take(4)), int64(binary.LittleEndian.Uint32(d.take(4)))
		if d.failed || size > int64(len(d.data)) {
			return nil, errCorrupt
		}
		chunks[name] = d.take(int(size))
		d.data = d.data[min(int(size%2), len(d.data)):] // padding
	}
	return chunks, nil
}

// stringTable reads the strings' size, which is 0 if they are not compressed, and then the strings.
func stringTable(chunk []byte) ([]string, error) {
	if len(chunk) < 4 {
		return nil, errCorrupt
	}
	table := chunk[4:]
	if binary.LittleEndian.Uint32(chunk) != 0 {
		reader, err := zlib.NewReader(bytes.NewReader(table))
		if err == nil {
			table, err = io.ReadAll(io.LimitReader(reader, limit.ClangdMessage))
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCorrupt, err)
		}
	}
	return strings.Split(string(table), "\x00"), nil
}
