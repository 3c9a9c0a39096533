package workfs

import (
	"slices"
	"strings"
)

// The rules in this file look only at names, so those of Windows are tested on
// every platform. Paths have forward slashes.

// hasDrive reports whether the path starts like "C:".
func hasDrive(path string) bool {
	return len(path) >= 2 && path[1] == ':' && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z'
}

// isRooted reports whether a path does not start from the workspace: "/x", a
// UNC or device path, or "C:/x". "C:x" is an ordinary name except on Windows.
func isRooted(path string, windows bool) bool {
	return strings.HasPrefix(path, "/") || hasDrive(path) && (windows || strings.HasPrefix(path[2:], "/"))
}

// hasFolder reports whether a part of rel is name, in any letter case, since
// many file systems ignore it.
func hasFolder(rel, name string) bool {
	for part := range strings.SplitSeq(rel, "/") {
		if strings.EqualFold(part, name) {
			return true
		}
	}
	return false
}

// windowsObjection says why Windows would not take rel as the ordinary file
// that it seems to name, or returns "".
func windowsObjection(rel string) string {
	for part := range strings.SplitSeq(rel, "/") {
		switch {
		case part == ".":
		case strings.Contains(part, ":"):
			return "names an alternate data stream"
		case strings.HasSuffix(part, ".") || strings.HasSuffix(part, " "):
			return "has a name that ends in a dot or a space, which Windows drops"
		case strings.ContainsFunc(part, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>"|?*`, r) }):
			return "has a character that Windows forbids in names"
		case isDeviceName(part):
			return "names a device"
		case strings.EqualFold(part, "git~1"):
			return "is the short name of .git"
		}
	}
	return ""
}

// isDeviceName recognises NUL, COM1 and their kin, with any extension.
func isDeviceName(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	if strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT") {
		digit := []rune(stem[3:])
		return len(digit) == 1 && strings.ContainsRune("123456789¹²³", digit[0])
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}
