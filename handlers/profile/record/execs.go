package record

import (
	"bytes"
	"encoding/binary"
	"io"
)

// From linux/perf_event.h. A record starts with its type, its flags and its size, in 4, 2 and 2 bytes.
const (
	streamHeaderSize, recordHeaderSize = 16, 8
	commRecord, forkRecord             = 3, 7
	// execFlag means an exec in a comm record, and in a fork record that the child has none of its parent's mappings.
	execFlag = 1 << 13
)

// An execMarker passes perf's records on, and presents each exec as the start of a new process. perf 6.1
// otherwise keeps the old program's mappings, and then cannot unwind through a library that both programs
// load. Whatever a script starts would lose the callers of the C library.
type execMarker struct {
	out     io.Writer
	pending []byte
	started bool
}

func (m *execMarker) Write(p []byte) (int, error) {
	m.pending = append(m.pending, p...)
	whole, rest := make([]byte, 0, len(m.pending)), m.pending
	for order := binary.NativeEndian; len(rest) >= recordHeaderSize; m.started = true {
		size := streamHeaderSize
		if m.started {
			size = max(recordHeaderSize, int(order.Uint16(rest[6:])))
		}
		if size > len(rest) {
			break
		}
		if m.started && order.Uint32(rest) == commRecord && order.Uint16(rest[4:])&execFlag != 0 {
			whole = appendFork(whole, rest[recordHeaderSize:size])
		}
		whole, rest = append(whole, rest[:size]...), rest[size:]
	}
	m.pending = append(m.pending[:0], rest...)
	_, err := m.out.Write(whole)
	return len(p), err
}

// appendFork takes the body of a comm record: the process, the thread, a name padded to 8 bytes, and a time stamp.
func appendFork(records, comm []byte) []byte {
	const idsSize, bodySize, parent = 8, 24, 1
	nameSize := bytes.IndexByte(comm[min(idsSize, len(comm)):], 0)
	stampStart := idsSize + (nameSize+8)&^7
	if nameSize < 0 || stampStart > len(comm) {
		return records
	}
	order, stamp := binary.NativeEndian, comm[stampStart:]
	records = order.AppendUint16(order.AppendUint32(records, forkRecord), execFlag)
	records = order.AppendUint16(records, uint16(recordHeaderSize+bodySize+len(stamp)))
	records = order.AppendUint32(append(records, comm[:4]...), parent)
	records = order.AppendUint32(append(records, comm[4:8]...), parent)
	return append(order.AppendUint64(records, 0), stamp...)
}
