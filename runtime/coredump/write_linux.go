package coredump

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The kinds of note that debug/elf has no names for.
const (
	noteAuxv   elf.NType = 6
	noteFiles  elf.NType = 0x46494c45
	noteSignal elf.NType = 0x53494749
)

// Write saves a process in a new file. signal is the one that its first thread is about to get, or nil.
func Write(file string, pid int, threads []Thread, signal *Signal) (d Dump, err error) {
	folder := fmt.Sprint("/proc/", threads[0].ID) // The main thread may have ended.
	d = Dump{File: file, Threads: len(threads)}
	if d.Program, err = os.Readlink(folder + "/exe"); err != nil {
		return d, err
	}
	maps, mapsErr := os.ReadFile(folder + "/smaps")
	auxv, auxvErr := os.ReadFile(folder + "/auxv")
	if err = errors.Join(mapsErr, auxvErr); err != nil {
		return d, err
	}
	memory, err := os.Open(folder + "/mem")
	if err != nil {
		return d, err
	}
	defer memory.Close()
	all := parseMappings(string(maps))
	saved := worthSaving(all, threads)
	if signal == nil {
		signal = &Signal{Number: int32(unix.SIGSTOP)}
	} else {
		d.Signal, d.Description = unix.SignalName(unix.Signal(signal.Number)), signal.describe()
		d.Overflow = signal.isOverflow(all, threads[0].get(spIndex))
	}
	var outer Thread
	if outer, d.Recursion = skipRecursion(memory, all, threads[0]); d.Recursion > 0 {
		threads = append(threads[:len(threads):len(threads)], outer)
	}
	if d.Overflow {
		d.Description = "stack overflow"
		if d.Recursion > 0 {
			d.Description += fmt.Sprintf(", at least %d calls deep", d.Recursion)
		}
	}

	var n notes
	for i, t := range threads {
		if i > 0 {
			n.addThread(t, 0)
			continue
		}
		n.addThread(t, signal.Number)
		n.addProcess(pid, filepath.Base(d.Program))
		n.add(noteSignal, signal)
		n.add(noteAuxv, auxv)
		n.addFiles(all)
	}
	return d, writeELF(file, n.Bytes(), memory, saved)
}

// notes is the part of a core file that describes the process and its threads.
type notes struct{ bytes.Buffer }

func encode(parts ...any) (data []byte) {
	for _, part := range parts {
		data, _ = binary.Append(data, binary.NativeEndian, part) // Every part has a fixed size.
	}
	return data
}

func (n *notes) add(kind elf.NType, parts ...any) {
	body := encode(parts...)
	n.Write(encode(uint32(5), uint32(len(body)), uint32(kind), []byte("CORE\x00\x00\x00\x00"), body))
	n.Write(make([]byte, -len(body)&3))
}

// addThread writes a struct elf_prstatus.
func (n *notes) addThread(t Thread, signal int32) {
	n.add(elf.NT_PRSTATUS, signal, [8]byte{}, signal, [16]byte{}, int32(t.ID), [76]byte{}, t.Registers, [8]byte{})
	if t.floating != nil {
		n.add(elf.NT_FPREGSET, t.floating)
	}
}

// addProcess writes a struct elf_prpsinfo.
func (n *notes) addProcess(pid int, name string) {
	var short [16]byte
	copy(short[:15], name)
	n.add(elf.NT_PRPSINFO, [24]byte{}, int32(pid), [12]byte{}, short, [80]byte{})
}

func (n *notes) addFiles(all []mapping) {
	page := uint64(os.Getpagesize())
	var ranges []uint64
	var names []byte
	for _, m := range all {
		if m.isFile() {
			ranges, names = append(ranges, m.start, m.end, m.offset/page), append(names, m.name+"\x00"...)
		}
	}
	n.add(noteFiles, uint64(len(ranges)/3), page, ranges, names)
}

func writeELF(file string, notes []byte, memory *os.File, saved []mapping) error {
	const headerSize, entrySize = 64, 56
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	header := elf.Header64{
		Type: uint16(elf.ET_CORE), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT),
		Phoff: headerSize, Ehsize: headerSize, Phentsize: entrySize, Phnum: uint16(1 + len(saved)),
	}
	copy(header.Ident[:], elf.ELFMAG+string([]byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}))
	at, page := uint64(headerSize+entrySize*(1+len(saved))), uint64(os.Getpagesize())
	entries := []elf.Prog64{{Type: uint32(elf.PT_NOTE), Off: at, Filesz: uint64(len(notes)), Align: 4}}
	at = (at + uint64(len(notes)) + page - 1) &^ (page - 1)
	buffer := make([]byte, 256<<10)
	for _, m := range saved {
		flags, size := elf.PF_R, m.end-m.start
		if m.allows("w") {
			flags |= elf.PF_W
		}
		if m.allows("x") {
			flags |= elf.PF_X
		}
		entries = append(entries, elf.Prog64{
			Type: uint32(elf.PT_LOAD), Flags: uint32(flags),
			Off: at, Vaddr: m.start, Filesz: size, Memsz: size, Align: page,
		})
		if err := copyMemory(out, int64(at), memory, m, buffer); err != nil {
			return err
		}
		at += size
	}
	_, err = out.WriteAt(encode(header, entries, notes), 0)
	return errors.Join(err, out.Truncate(int64(at)))
}
