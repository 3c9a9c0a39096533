package coredump

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/limit"
)

// A mapping is a range of a process's addresses.
type mapping struct {
	start, end, offset uint64
	permissions, name  string
	// changed means that it holds pages which no file has.
	changed bool
}

func (m mapping) holds(address uint64) bool { return m.start <= address && address < m.end }
func (m mapping) allows(what string) bool   { return strings.Contains(m.permissions, what) }
func (m mapping) isFile() bool              { return strings.HasPrefix(m.name, "/") }

// parseMappings reads the text of /proc/PID/smaps.
func parseMappings(text string) (all []mapping) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			m := mapping{permissions: fields[1], name: strings.Join(fields[5:], " ")}
			if i := strings.IndexByte(line, '/'); i >= 0 && m.isFile() {
				m.name = strings.TrimSuffix(line[i:], "\n")
			}
			if _, err := fmt.Sscanf(fields[0]+" "+fields[2], "%x-%x %x", &m.start, &m.end, &m.offset); err == nil {
				all = append(all, m)
			}
		case len(all) > 0 && len(fields) > 1 && (fields[0] == "Anonymous:" || fields[0] == "Swap:") && fields[1] != "0":
			all[len(all)-1].changed = true
		}
	}
	return all
}

// stackOf returns the part of a stack that is in use. After an overflow, sp is below the stack's mapping.
func stackOf(all []mapping, sp uint64) mapping {
	const redZone = 128
	for _, m := range all {
		if m.end > sp && m.allows("w") {
			m.start = max(m.start, (sp-min(sp, redZone))&^uint64(os.Getpagesize()-1))
			return m
		}
	}
	return mapping{}
}

// worthSaving chooses the memory of a dump, in the order of its addresses: the stacks, and then
// as much as the limit allows of what a debugger cannot read from the program's files.
func worthSaving(all []mapping, threads []Thread) (chosen []mapping) {
	var others []mapping
	for _, t := range threads {
		stack := stackOf(all, t.get(spIndex))
		stack.end = min(stack.end, stack.start+limit.DumpMemory)
		if stack.end > 0 && !slices.ContainsFunc(chosen, func(m mapping) bool { return m.end == stack.end }) {
			chosen = append(chosen, stack)
		}
	}
	for _, m := range all {
		if !m.allows("r") || slices.ContainsFunc(chosen, func(stack mapping) bool { return m.holds(stack.start) }) {
			continue
		}
		if m.changed || m.name == "[vdso]" {
			others = append(others, m)
		} else if m.isFile() && m.offset == 0 && !strings.HasPrefix(m.name, "/dev/") {
			m.end = m.start + uint64(os.Getpagesize()) // The ELF header identifies the file.
			others = append(others, m)
		}
	}
	slices.SortStableFunc(others, func(a, b mapping) int { return cmp.Compare(a.end-a.start, b.end-b.start) })
	room := uint64(limit.DumpMemory)
	for _, m := range others {
		if m.end-m.start <= room {
			chosen, room = append(chosen, m), room-(m.end-m.start)
		}
	}
	slices.SortFunc(chosen, func(a, b mapping) int { return cmp.Compare(a.start, b.start) })
	return chosen
}

// copyMemory leaves holes in the file for what is zero or cannot be read.
func copyMemory(to *os.File, at int64, memory *os.File, m mapping, buffer []byte) error {
	for address := m.start; address < m.end; address += uint64(len(buffer)) {
		n, _ := memory.ReadAt(buffer[:min(uint64(len(buffer)), m.end-address)], int64(address))
		if bytes.Count(buffer[:n], []byte{0}) == n {
			continue
		}
		if _, err := to.WriteAt(buffer[:n], at+int64(address-m.start)); err != nil {
			return err
		}
	}
	return nil
}

// skipRecursion looks for a return address that fills a thread's stack. It returns how often
// that is there, or zero, and the thread as it was during one of the first of those calls.
func skipRecursion(memory *os.File, all []mapping, t Thread) (outer Thread, calls int) {
	const deep, inner = 200, 1 << 17 // calls, and the words of the stack that are searched for candidates
	stack := stackOf(all, t.get(spIndex))
	data := make([]byte, min(stack.end-stack.start, limit.DumpMemory))
	n, _ := memory.ReadAt(data, int64(stack.start))
	word := func(i int) uint64 { return binary.NativeEndian.Uint64(data[8*i:]) }
	code := slices.DeleteFunc(slices.Clone(all), func(m mapping) bool { return !m.allows("x") })

	// A function's address may be an argument of every call. A return address follows a call instruction.
	counts, best := map[uint64]int{}, uint64(0)
	for i := range min(n/8, inner) {
		if w := word(i); slices.ContainsFunc(code, func(m mapping) bool { return m.holds(w) }) {
			if counts[w]++; counts[w] >= deep && counts[w] > counts[best] && followsCall(memory, w) {
				best = w
			}
		}
	}
	if best == 0 {
		return outer, 0
	}
	var slots []int
	for i := 1; i < n/8; i++ {
		if word(i) == best {
			slots = append(slots, i)
		}
	}
	// The very last ones may be left over from calls that have returned.
	slot := slots[len(slots)-4]
	outer = Thread{ID: t.ID + 1<<22, Registers: slices.Clone(t.Registers)} // No real id is that large.
	// The called function has saved its caller's frame pointer next to the return address, if there is one.
	outer.returnTo(best, stack.start+8*uint64(slot), word(slot-1))
	return outer, len(slots)
}
