package shard

import (
	"encoding/binary"
	"math"

	"forgemcp.example/forgemcp/handlers/clangd/lsp"
)

// A decoder reads the values of one chunk. Once it has failed it gives zeros.
type decoder struct {
	data    []byte
	strings []string
	paths   map[string]string // by URI
	failed  bool
}

// each reads records until the chunk ends.
func (d *decoder) each(chunk []byte, read func(*decoder)) {
	for d.data = chunk; len(d.data) > 0 && !d.failed; {
		read(d)
	}
}

func (d *decoder) fail() { d.failed, d.data = true, nil }

func (d *decoder) take(n int) []byte {
	if n > len(d.data) {
		d.fail()
		return make([]byte, n)
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) byte() byte { return d.take(1)[0] }

func (d *decoder) id() ID { return ID(d.take(len(ID{}))) }

func (d *decoder) number() int {
	value, size := binary.Uvarint(d.data)
	if size <= 0 || value > math.MaxInt32 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return int(value)
}

// count reads the length of a list, each item of which takes at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n > len(d.data) {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) string() string {
	i := d.number()
	if i >= len(d.strings) {
		d.fail()
		return ""
	}
	return d.strings[i]
}

func (d *decoder) path() string {
	uri := d.string()
	path, known := d.paths[uri]
	if !known {
		path = lsp.URI(uri).Path()
		d.paths[uri] = path
	}
	return path
}

// place reads a range, and keeps its start.
func (d *decoder) place() Place {
	place := Place{d.path(), lsp.Position{Line: d.number(), Character: d.number()}}
	d.number()
	d.number()
	return place
}
