package cpu

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"strings"
)

// Pprof returns the profile in pprof's format, a compressed profile.proto. That is written by
// hand, since importing pprof's own package would compile its regular expressions at every start.
func (p Profile) Pprof() []byte {
	w := pprofWriter{texts: map[string]uint64{}, functions: map[Function]uint64{}, locations: map[Frame]uint64{}}
	w.text("") // The format keeps index 0 for it.
	kind, unit := "cpu", string(p.Unit)
	if p.Unit == Instructions {
		kind, unit = "instructions", "count"
	}
	w.add(sampleTypeField, numbers(w.text(kind), w.text(unit)))
	// One mapping says that all is symbolized, so that pprof looks for no program.
	const hasFunctions, hasFilenames, hasLineNumbers = 1, 1, 1
	w.add(mappingField, numbers(mappingID, 0, 0, 0, 0, 0, hasFunctions, hasFilenames, hasLineNumbers))
	for _, s := range p.Stacks {
		var ids []byte
		for _, frame := range s.Frames {
			ids = binary.AppendUvarint(ids, w.location(*frame))
		}
		w.add(sampleField, appendField(appendField(nil, 1, ids), 2, binary.AppendUvarint(nil, uint64(s.Weight))))
	}
	var compressed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // The level is valid, and a buffer takes all.
	zipper.Write(w.encoded)
	zipper.Close()
	return compressed.Bytes()
}

// The fields of the message Profile.
const (
	sampleTypeField = 1 + iota
	sampleField
	mappingField
	locationField
	functionField
	stringTableField
)

const mappingID = 1

// A pprofWriter writes each string, function and location when it is first used, and remembers its number.
type pprofWriter struct {
	encoded   []byte
	texts     map[string]uint64
	functions map[Function]uint64
	locations map[Frame]uint64
}

func (w *pprofWriter) add(field uint64, value []byte) {
	w.encoded = appendField(w.encoded, field, value)
}

func (w *pprofWriter) text(text string) uint64 {
	index, known := w.texts[text]
	if !known {
		index = uint64(len(w.texts))
		w.texts[text] = index
		w.add(stringTableField, []byte(strings.ToValidUTF8(text, "\uFFFD")))
	}
	return index
}

func (w *pprofWriter) function(f Function) uint64 {
	id, known := w.functions[f]
	if !known {
		id = uint64(len(w.functions) + 1)
		w.functions[f] = id
		w.add(functionField, numbers(id, w.text(f.Name), 0, w.text(f.File), uint64(f.Line)))
	}
	return id
}

func (w *pprofWriter) location(frame Frame) uint64 {
	id, known := w.locations[frame]
	if !known {
		id = uint64(len(w.locations) + 1)
		w.locations[frame] = id
		f := frame.Function
		f.File = frame.File // pprof takes a line's file from its function.
		const lineField = 4
		w.add(locationField, appendField(numbers(id, mappingID), lineField, numbers(w.function(f), uint64(frame.Line))))
	}
	return id
}

// numbers encodes a message whose fields, from 1, are these integers.
func numbers(values ...uint64) (message []byte) {
	for i, value := range values {
		message = binary.AppendUvarint(binary.AppendUvarint(message, uint64(i+1)<<3), value)
	}
	return message
}

// appendField adds a string, a message or a packed list.
func appendField(message []byte, field uint64, value []byte) []byte {
	const hasLength = 2
	message = binary.AppendUvarint(message, field<<3|hasLength)
	return append(binary.AppendUvarint(message, uint64(len(value))), value...)
}
