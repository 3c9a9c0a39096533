//go:build linux || darwin

package freshness

import "golang.org/x/sys/unix"

// defaultSearch has the folders that compilers search last, and in which packages put their headers.
var defaultSearch = []string{"/usr/local/include", "/usr/include"}

// identify gives zero for a device or a FIFO too.
func identify(path string, follow bool) Identity {
	var stat unix.Stat_t
	var err error
	if follow {
		err = unix.Stat(path, &stat)
	} else {
		err = unix.Lstat(path, &stat)
	}
	kind := stat.Mode & unix.S_IFMT
	if err != nil || kind != unix.S_IFREG && kind != unix.S_IFDIR && kind != unix.S_IFLNK {
		return Identity{}
	}
	return Identity{
		Device: uint64(stat.Dev), Inode: stat.Ino, Size: stat.Size,
		Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(),
		Folder: kind == unix.S_IFDIR, Link: kind == unix.S_IFLNK,
	}
}
