// Package stream keeps what programs print, in bounded memory.
package stream

import (
	"bytes"
	"sort"
	"unicode/utf8"

	"forgemcp.example/forgemcp/runtime/bound"
)

// ring keeps the last size bytes of a stream. It grows only as needed.
type ring struct {
	size int
	data []byte
	end  int // the stream's length
}

func (r *ring) write(p []byte) {
	if room := min(r.size-len(r.data), len(p)); room > 0 {
		r.data, r.end, p = append(r.data, p[:room]...), r.end+room, p[room:]
	}
	for len(p) > 0 {
		n := copy(r.data[r.end%r.size:], p)
		r.end, p = r.end+n, p[n:]
	}
}

// start is the offset of the oldest byte that is kept.
func (r *ring) start() int { return r.end - len(r.data) }

// read copies up to size bytes from an offset between start and end.
func (r *ring) read(offset, size int) []byte {
	out := make([]byte, min(size, r.end-offset))
	if len(out) > 0 {
		n := copy(out, r.data[offset%r.size:])
		copy(out[n:], r.data)
	}
	return out
}

// startWithin returns the longest start of data that takes at most room bytes as
// JSON. It ends with a line if that costs under half, and else with a character.
func startWithin(data []byte, room int) []byte {
	n := sort.Search(min(len(data), room), func(n int) bool { return bound.Size(string(data[:n+1])) > room })
	if line := bytes.LastIndexByte(data[:n], '\n') + 1; line > n/2 {
		return data[:line]
	}
	return bound.WholeCharacters(data[:n])
}

// endWithin is startWithin for the end of data.
func endWithin(data []byte, room int) []byte {
	n := sort.Search(min(len(data), room), func(n int) bool { return bound.Size(string(data[len(data)-n-1:])) > room })
	data = data[len(data)-n:]
	if line := bytes.IndexByte(data, '\n') + 1; line > 0 && line < n/2 {
		return data[line:]
	}
	for i := 1; i < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	return data
}
