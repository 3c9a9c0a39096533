package binsize

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

const (
	archiveMagic = "!<arch>\n"
	// A thin archive, such as Meson makes, has only the names of its members.
	thinMagic    = "!<thin>\n"
	memberHeader = 60
)

// partsOf returns the members of an archive, or else the file itself, and the bytes that they take on disk.
func partsOf(path string, mayRead func(string) error) (parts []part, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	size = info.Size()
	members, isArchive, err := readArchive(file, size)
	if !isArchive {
		return []part{{path: path, size: size}}, size, nil
	}
	for _, m := range members {
		if m.path == "" {
			m.path = path
		} else {
			m.path = hostfs.Abs(filepath.Dir(path), m.path)
			if err := mayRead(m.path); err != nil {
				return nil, 0, err
			}
			size += m.size
		}
		parts = append(parts, m)
	}
	return parts, size, err
}

// readArchive lists the members of a GNU archive. Only those of a thin one have a path.
func readArchive(r io.ReaderAt, size int64) (members []part, isArchive bool, err error) {
	read := func(offset, length int64) string {
		data := make([]byte, length)
		n, _ := r.ReadAt(data, offset) // The callers check what they get.
		return string(data[:n])
	}
	magic := read(0, int64(len(archiveMagic)))
	if magic != archiveMagic && magic != thinMagic {
		return nil, false, nil
	}
	var longNames string
	for at := int64(len(magic)); at < size; at += at & 1 {
		header := read(at, memberHeader)
		if len(header) < memberHeader {
			return nil, true, errDamaged
		}
		at += memberHeader
		name := strings.TrimSpace(header[:16])
		length, err := strconv.ParseInt(strings.TrimSpace(header[48:58]), 10, 64)
		isTable := name == "/" || name == "//" || name == "/SYM64/"
		isHeld := isTable || magic == archiveMagic
		if err != nil || length < 0 || isHeld && length > size-at {
			return nil, true, errDamaged
		}
		switch {
		case name == "//":
			longNames = read(at, length)
		case isTable:
		case isHeld:
			members = append(members, part{offset: at, size: length})
		default:
			start, err := strconv.Atoi(strings.TrimPrefix(name, "/"))
			if err == nil && uint(start) < uint(len(longNames)) {
				name, _, _ = strings.Cut(longNames[start:], "\n")
			}
			if name = strings.TrimSuffix(name, "/"); name == "" {
				return nil, true, errDamaged
			}
			members = append(members, part{path: name, size: length})
		}
		if isHeld {
			at += length
		}
	}
	return members, true, nil
}
