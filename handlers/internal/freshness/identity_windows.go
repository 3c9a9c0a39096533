package freshness

import (
	"golang.org/x/sys/windows"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// defaultSearch is empty, since Windows has no common folder for headers.
var defaultSearch []string

func identify(path string, follow bool) Identity {
	handle, err := hostfs.OpenAttributes(path, follow)
	if err != nil {
		return Identity{}
	}
	defer windows.CloseHandle(handle)
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(handle, &info) != nil {
		return Identity{}
	}
	link := !follow && info.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0
	id := Identity{
		Device: uint64(info.VolumeSerialNumber), Inode: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Modified: info.LastWriteTime.Nanoseconds(), Changed: info.LastWriteTime.Nanoseconds(),
		Folder: !link && info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0, Link: link,
	}
	if changed, known := hostfs.ChangeTimeOf(handle); known {
		id.Changed = changed
	}
	return id
}
