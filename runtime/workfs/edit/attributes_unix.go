//go:build linux || darwin

package edit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyAttributes gives spare the owner, extended attributes (and so, on Linux,
// the ACL) and mode of the file at abs. It reports false if spare still cannot
// stand in for that file, as when it has other hard links.
func copyAttributes(spare *os.File, abs string, info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	// In this order, since a change of owner clears the set-id bits.
	owned := spare.Chown(int(stat.Uid), int(stat.Gid)) == nil
	extended := copyExtended(int(spare.Fd()), abs) == nil
	moded := spare.Chmod(info.Mode()) == nil
	return owned && extended && moded && stat.Nlink == 1
}

func copyExtended(fd int, abs string) error {
	wanted, err := extendedAttributes(
		func(b []byte) (int, error) { return unix.Listxattr(abs, b) },
		func(name string, b []byte) (int, error) { return unix.Getxattr(abs, name, b) })
	if err != nil {
		return err
	}
	inherited, err := extendedAttributes(
		func(b []byte) (int, error) { return unix.Flistxattr(fd, b) },
		func(name string, b []byte) (int, error) { return unix.Fgetxattr(fd, name, b) })
	for name := range inherited {
		if _, keep := wanted[name]; !keep {
			err = errors.Join(err, unix.Fremovexattr(fd, name))
		}
	}
	for name, value := range wanted {
		if have, ok := inherited[name]; !ok || !bytes.Equal(have, value) {
			err = errors.Join(err, unix.Fsetxattr(fd, name, value, 0))
		}
	}
	return err
}

func extendedAttributes(list func([]byte) (int, error), get func(string, []byte) (int, error)) (map[string][]byte, error) {
	names, err := readSized(list)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if values[name], err = readSized(func(b []byte) (int, error) { return get(name, b) }); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readSized calls read once for the size and once for the bytes.
func readSized(read func([]byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	b := make([]byte, size)
	if size, err = read(b); err != nil {
		return nil, err
	}
	return b[:size], nil
}
