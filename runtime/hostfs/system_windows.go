package hostfs

import (
	"errors"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/windows"
)

func changeTime(path string, info fs.FileInfo) int64 {
	if handle, err := OpenAttributes(path, info.Mode()&fs.ModeSymlink == 0); err == nil {
		defer windows.CloseHandle(handle)
		if changed, known := ChangeTimeOf(handle); known {
			return changed
		}
	}
	return info.ModTime().UnixNano()
}

// OpenAttributes opens a file or folder only to ask about it, which no other program's use of it prevents.
func OpenAttributes(path string, followLink bool) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	flags := uint32(windows.FILE_FLAG_BACKUP_SEMANTICS)
	if !followLink {
		flags |= windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING, flags, 0)
}

// ChangeTimeOf is ChangeTime for an open file. FAT keeps no such time.
func ChangeTimeOf(handle windows.Handle) (nanoseconds int64, known bool) {
	var basic struct { // FILE_BASIC_INFO
		_       [3]int64
		changed windows.Filetime
		_       [2]uint32
	}
	err := windows.GetFileInformationByHandleEx(
		handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	return basic.changed.Nanoseconds(), err == nil && basic.changed != windows.Filetime{}
}

func isInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION) ||
		errors.Is(err, windows.ERROR_USER_MAPPED_FILE)
}
