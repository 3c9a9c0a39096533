//go:build linux || darwin

package workfs

import (
	"io"
	"path"

	"golang.org/x/sys/unix"
)

// An Opener opens regular files whose paths Walk has just given. It is several times
// cheaper than OpenFile, because it does not check the folders again, and keeps the last
// one open. The zero value is ready. It is for one workspace and one goroutine.
type Opener struct {
	isOpen bool
	dir    string
	folder descriptor
}

// Open opens a file to read, without following a link or waiting for a pipe's writer.
func (o *Opener) Open(w *FS, rel string) (file io.ReadCloser, err error) {
	dir, name := path.Split(rel)
	if !o.isOpen || dir != o.dir {
		o.Close()
		if o.folder, err = openAt(unix.AT_FDCWD, w.Abs(dir), unix.O_DIRECTORY); err != nil {
			return nil, err
		}
		o.isOpen, o.dir = true, dir
	}
	if file, err = openAt(o.folder, name, unix.O_NONBLOCK|noFollow); err != nil {
		return nil, err
	}
	return file, nil
}

// Close releases the folder. The Opener can be used again.
func (o *Opener) Close() {
	if o.isOpen {
		o.folder.Close()
		o.isOpen = false
	}
}

// A descriptor is an open file. It saves the system calls with which an os.File
// tries to join the runtime's poller.
type descriptor int

func openAt(folder descriptor, name string, flags int) (descriptor, error) {
	for {
		if fd, err := unix.Openat(int(folder), name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0); err != unix.EINTR {
			return descriptor(fd), err
		}
	}
}

func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		if n == 0 && err == nil && len(p) > 0 {
			return 0, io.EOF
		} else if err != unix.EINTR {
			return max(n, 0), err
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }
