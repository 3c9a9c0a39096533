package workfs

import (
	"path/filepath"
	"strings"
)

// Scrub removes the workspace prefix from what a program printed: a path
// below the root becomes relative, and the root itself becomes ".".
func (w *FS) Scrub(text string) string {
	for root := range w.copies.Range {
		text = scrub(text, root.(string), onWindows)
	}
	for _, root := range w.spellings {
		if root == filepath.Dir(root) {
			continue // every path is below "/"
		}
		text = scrub(text, root, onWindows)
	}
	for twin, original := range w.twins.Range {
		text = strings.ReplaceAll(text, twin.(string), original.(string))
	}
	return text
}

// ScrubAlso has Scrub take a copy of the workspace for the workspace itself.
func (w *FS) ScrubAlso(root string) { w.copies.Store(root, nil) }

// ScrubAs has Scrub name the original for what is left of the paths below a folder's twin.
func (w *FS) ScrubAs(twin, original string) {
	w.twins.Store(filepath.ToSlash(twin)+"/", strings.TrimSuffix(filepath.ToSlash(original), "/")+"/")
}

func scrub(text, root string, windows bool) string {
	searched := text
	if windows {
		searched, root = foldWindows(text), foldWindows(root)
	}
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		i := strings.Index(searched[from:], root)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(root)
		rest := text[from:]
		if !StartsPath(searched[copied:start], root) || continuesName(rest) {
			continue
		}
		out.WriteString(text[copied:start])
		if below := strings.TrimLeft(rest, `/\`); len(below) < len(rest) && startsName(below) {
			from += len(rest) - len(below)
		} else {
			out.WriteByte('.')
		}
		copied = from
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// foldWindows evens out the letter case and the separators, which programs on
// Windows print either way. It keeps every byte's offset.
func foldWindows(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if b == '\\' {
			folded[i] = '/'
		} else if 'A' <= b && b <= 'Z' {
			folded[i] = b | 0x20
		}
	}
	return string(folded)
}

// StartsPath reports whether root, found after before, starts a path as in
// "-I/src", or is the middle of another as in "/usr/src".
func StartsPath(before, root string) bool {
	i := len(before)
	for i > 0 && isNameByte(before[i-1]) {
		i--
	}
	switch {
	case i == len(before), hasDrive(root):
		return true
	case i > 0 && before[i-1] == '/':
		return false
	}
	return before[i] == '-' || strings.Count(root, "/") > 1
}

// continuesName tells "/src2" and "/src.old" from a sentence that ends in "/src."
func continuesName(rest string) bool {
	rest = strings.TrimLeft(rest, ".")
	return rest != "" && isNameByte(rest[0])
}

func startsName(rest string) bool {
	return rest != "" && !strings.ContainsRune(" \t\r\n\"':;,)", rune(rest[0]))
}

func isNameByte(b byte) bool {
	return b >= 0x80 || 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || strings.IndexByte("._-+~", b) >= 0
}
