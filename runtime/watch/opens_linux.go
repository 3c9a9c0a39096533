package watch

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Opens hears, in their order, of the files that any process opens. It is not safe for concurrent use.
type Opens struct {
	queue *events
	// files holds the paths of each watched file, which links may give several.
	files map[int32][]string
	lost  bool
}

// NewOpens watches nothing yet. It returns nil where the system cannot tell. root shows the file system.
func NewOpens(root string) *Opens {
	queue := newEvents(root)
	if queue == nil {
		return nil
	}
	return &Opens{queue: queue, files: map[int32][]string{}}
}

// AddFile watches a file under whatever name it is opened. One that is not there is left out.
func (o *Opens) AddFile(path string) {
	if watch, ok := o.add(path, unix.IN_OPEN|unix.IN_CLOSE_NOWRITE); ok {
		o.files[watch] = append(o.files[watch], path)
	}
}

// AddFolder watches the entries of a folder, but not those of the folders in it.
func (o *Opens) AddFolder(dir string) {
	if watch, ok := o.add(dir, unix.IN_OPEN|unix.IN_MODIFY|unix.IN_CREATE|unix.IN_ONLYDIR); ok {
		o.queue.folders[watch] = dir
	}
}

func (o *Opens) add(path string, mask uint32) (int32, bool) {
	watch, err := unix.InotifyAddWatch(o.queue.fd, path, mask|unix.IN_MASK_ADD)
	o.lost = o.lost || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM)
	return int32(watch), err == nil
}

// Drain visits the accesses since the last call. It is false once any may have been missed.
func (o *Opens) Drain(visit func(Access)) (complete bool) {
	read := o.queue.read(func(watch int32, mask uint32, name string) {
		access := Access{Kind: Written, Folder: mask&unix.IN_ISDIR != 0}
		switch {
		case mask&unix.IN_Q_OVERFLOW != 0:
			o.lost = true
			return
		case mask&(unix.IN_IGNORED|unix.IN_UNMOUNT) != 0:
			return
		case mask&unix.IN_OPEN != 0:
			access.Kind = Opened
		case mask&unix.IN_CLOSE_NOWRITE != 0:
			access.Kind = Closed
		}
		if dir, ok := o.queue.folders[watch]; ok {
			access.Path = filepath.Join(dir, name)
			visit(access)
		}
		for _, path := range o.files[watch] {
			access.Path, access.Direct = path, true
			visit(access)
		}
	})
	o.lost = o.lost || !read
	return !o.lost
}

// Close releases the watches. It does not wait for the kernel, which takes many milliseconds over that.
func (o *Opens) Close() { go o.queue.close() }
