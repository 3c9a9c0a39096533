package watch

import (
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// events is an inotify queue. The kernel fills it during the write itself, so
// reading it to its end misses nothing but writes through mmap or a hard link.
type events struct {
	fd      int
	folders map[int32]string // by watch
	buffer  []byte
}

// shared are the file systems that another machine, or a container's host, can
// write to without an event here.
var shared = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.V9FS_MAGIC,
	unix.FUSE_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, 0x786f4256, /* VirtualBox */
}

// newEvents returns nil where events cannot be had, or cannot be trusted.
func newEvents(root string) *events {
	var info unix.Statfs_t
	if unix.Statfs(root, &info) != nil || slices.Contains(shared, uint32(info.Type)) {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &events{fd: fd, folders: map[int32]string{}, buffer: make([]byte, 32<<10)}
}

// add reports false when the system has no more watches to give.
func (e *events) add(dir string) bool {
	const mask = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR
	watch, err := unix.InotifyAddWatch(e.fd, dir, mask)
	if err == nil {
		e.folders[int32(watch)] = dir
	}
	return !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.ENOMEM)
}

func (e *events) forget(which func(dir string) bool) {
	for watch, dir := range e.folders {
		if which(dir) {
			unix.InotifyRmWatch(e.fd, uint32(watch))
			delete(e.folders, watch)
		}
	}
}

// drain returns the files and the folders that something happened to. complete
// is false if the queue overflowed.
func (e *events) drain() (files, folders map[string]bool, complete bool) {
	files, folders, complete = map[string]bool{}, map[string]bool{}, true
	read := e.read(func(watch int32, mask uint32, name string) {
		switch dir, watched := e.folders[watch]; {
		case mask&unix.IN_Q_OVERFLOW != 0:
			complete = false
		case !watched:
		case mask&unix.IN_IGNORED != 0:
			folders[dir] = true // it was deleted or unmounted
		case name == "":
		case mask&unix.IN_ISDIR != 0:
			folders[filepath.Join(dir, name)] = true
		default:
			files[filepath.Join(dir, name)] = true
		}
	})
	return files, folders, complete && read
}

// read visits the queued events, and reports whether it could read them all.
func (e *events) read(visit func(watch int32, mask uint32, name string)) bool {
	// Only what is queued now is read, or a busy writer could keep this going.
	queued, err := unix.IoctlGetInt(e.fd, unix.TIOCINQ)
	for err == nil && queued > 0 {
		var n int
		if n, err = unix.Read(e.fd, e.buffer); err != nil {
			break
		}
		queued -= n
		for data := e.buffer[:n]; len(data) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
			visit(int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:]),
				unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]))
			data = data[end:]
		}
	}
	return err == nil
}

func (e *events) close() { unix.Close(e.fd) }
