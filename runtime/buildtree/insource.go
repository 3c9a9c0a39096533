package buildtree

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/hostfs"
)

// projectFiles are found only among sources. Any system's will do, since one project may have several.
var projectFiles = []string{
	"CMakeLists.txt", "meson.build", "configure", "configure.ac", "configure.in", "Makefile.am", "Makefile.in",
}

// holdsSources reports whether dir, which has the marker, has sources too, in itself or further down.
func (l layout) holdsSources(dir string, has func(name string) bool) bool {
	if slices.ContainsFunc(projectFiles, has) {
		return true
	}
	source := l.recordedSource(dir)
	if source == "" {
		return false
	}
	self, err := os.Stat(dir)
	if err != nil {
		return false
	}
	// The record may spell dir another way, as through a link.
	for source = hostfs.Abs(dir, source); source != filepath.Dir(source); source = filepath.Dir(source) {
		if info, err := os.Stat(source); err == nil && os.SameFile(info, self) {
			return true
		}
	}
	return false
}

// SourceOf returns the absolute source folder that the tree at dir names, or "".
func SourceOf(dir string) string {
	for _, l := range layouts {
		if source := l.recordedSource(dir); source != "" {
			return hostfs.Abs(dir, source)
		}
	}
	return ""
}

// recordedSource returns the source folder that the tree in dir names, or "".
func (l layout) recordedSource(dir string) string {
	if l.system == Meson {
		return mesonSource(dir)
	}
	marker := filepath.Join(dir, l.marker)
	if l.sourceKey == "" || !hostfs.IsFile(marker) {
		return ""
	}
	file, err := os.Open(marker)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if source, ok := strings.CutPrefix(lines.Text(), l.sourceKey); ok {
			return strings.Trim(source, "'")
		}
	}
	return ""
}

func mesonSource(dir string) string {
	var info struct{ Directories struct{ Source string } }
	data, _ := hostfs.Read(filepath.Join(dir, "meson-info", "meson-info.json"), 1<<20)
	_ = json.Unmarshal(data, &info) // A tree without the file names no folder.
	return info.Directories.Source
}
