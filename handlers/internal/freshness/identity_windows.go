package freshness

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// defaultSearch is empty, since Windows has no common folder for headers.
var defaultSearch []string

// basicInfo is FILE_BASIC_INFO, the only place where Windows gives the time of a file's last change.
type basicInfo struct {
	created, accessed, written, changed windows.Filetime
	attributes, _                       uint32
}

func identify(path string, follow bool) Identity {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return Identity{}
	}
	flags := uint32(windows.FILE_FLAG_BACKUP_SEMANTICS)
	if !follow {
		flags |= windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(
		name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING, flags, 0)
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
	basic := new(struct {
		_ [0]int64 // The system wants the alignment of a 64-bit number.
		basicInfo
	})
	err = windows.GetFileInformationByHandleEx(
		handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(basic)), uint32(unsafe.Sizeof(*basic)))
	if err == nil && basic.changed != (windows.Filetime{}) {
		id.Changed = basic.changed.Nanoseconds()
	}
	return id
}
