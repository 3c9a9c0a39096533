package buildout

import (
	"path"
	"path/filepath"
	"strings"
)

// producing returns the outputs that a message may have been printed for.
// Under Make they are the running objects named most like its source.
func (s *steps) producing(e *entry) []string {
	if !s.make || e.kind != kindCompile {
		if s.current == "" || e.kind == kindCMake {
			return nil
		}
		return []string{s.current}
	}
	source := e.source()
	if source == nil {
		return nil
	}
	var best []string
	name, most := filepath.ToSlash(source.path), 1
	for _, object := range s.running {
		switch score := likeness(name, object); {
		case score > most:
			best, most = []string{object}, score
		case score == most:
			best = append(best, object)
		}
	}
	// GCC prints a header's include chain only with the first message in it.
	if best != nil || len(e.includes) > 0 {
		s.last = best
	}
	return s.last
}

// likeness scores how much of a source's path an object's name repeats. It is
// 0 unless their file names agree. CMake writes a space as an underscore.
func likeness(source, object string) int {
	named := "/" + targetDir(object) + sourceName(object)
	n := 0
	for n < len(source) && n < len(named) {
		a, b := source[len(source)-1-n], named[len(named)-1-n]
		if a != b && (a != ' ' || b != '_') {
			break
		}
		n++
	}
	switch {
	case n <= len(path.Base(source)):
		return 0
	case n == len(named):
		return n + 1
	}
	return n
}

// sourceName returns "src/a.cpp" for lib/CMakeFiles/core.dir/src/a.cpp.o.
func sourceName(object string) string {
	_, name, _ := strings.Cut(object, ".dir/")
	return strings.TrimSuffix(name, path.Ext(name))
}

// objectEndingIn completes an object's path as printed in a target's folder.
func (s *steps) objectEndingIn(suffix string) string {
	for _, object := range s.running {
		if strings.HasSuffix(object, suffix) {
			return object
		}
	}
	return ""
}

func isObject(output string) bool {
	switch path.Ext(output) {
	case ".o", ".obj", ".gch", ".pch":
		return true
	}
	return false
}

// targetDir returns "lib/" for lib/CMakeFiles/core.dir/a.cpp.o.
func targetDir(object string) string {
	if dir, _, ok := strings.Cut(object, "CMakeFiles/"); ok {
		return dir
	}
	return ""
}

// targetOf returns "core" for lib/CMakeFiles/core.dir/a.cpp.o, and "" for what is no object.
// Meson's lib/libcore.a.p/a.cpp.o does not hold the target's name, so its folder stands for that.
func targetOf(object string) string {
	_, rest, isCMake := strings.Cut(object, "CMakeFiles/")
	if dir := path.Dir(object); !isCMake && path.Ext(dir) == ".p" {
		return dir
	}
	target, _, _ := strings.Cut(rest, ".dir/")
	return target
}
