package remedy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/wire"
	"forgemcp.example/forgemcp/handlers/internal/buildout"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/lazy"
	"forgemcp.example/forgemcp/runtime/proc"
	"forgemcp.example/forgemcp/runtime/workfs/place"
)

// Where packages are installed, as patterns for their files.
var (
	cmakePackages = []string{"/usr/lib/cmake/*", "/usr/lib*/*/cmake/*", "/usr/lib64/cmake/*", "/usr/share/cmake/*",
		"/usr/local/lib*/cmake/*", "/opt/homebrew/lib/cmake/*"}
	pkgConfigPackages = []string{"/usr/lib*/pkgconfig/*.pc", "/usr/lib/*/pkgconfig/*.pc", "/usr/share/pkgconfig/*.pc",
		"/usr/local/lib*/pkgconfig/*.pc", "/opt/homebrew/lib/pkgconfig/*.pc"}
)

// packageHint says where a package was looked for, and where it or a near name is.
func (s *search) packageHint(m buildout.Missing, d *wire.Diagnostic) hint {
	if m.Kind == buildout.MissingPkgConfig {
		h := hint{text: "pkg-config looked for " + m.Name + ".pc in its own folders and in " +
			s.setting("PKG_CONFIG_PATH")}
		if libdir := proc.Getenv(s.Env, "PKG_CONFIG_LIBDIR"); libdir != "" {
			h.text = strings.Replace(h.text, "its own folders", s.setting("PKG_CONFIG_LIBDIR"), 1)
		}
		if h.path = s.fileNamed(m.Name + ".pc"); h.path != "" {
			h.text += "; it is here, so add this folder"
		} else {
			h.text += nearPackage(m.Name, installed(pkgConfigPackages, "", ".pc"))
		}
		return h
	}
	call := s.callAt(d.Location)
	h := hint{text: "CMake looked in the system's prefixes and in " + s.setting("CMAKE_PREFIX_PATH")}
	switch {
	case m.Kind == buildout.MissingByModule:
		if strings.Contains(d.Message, "unsuitable version") {
			return hint{text: fmt.Sprintf("ask for that version, or set %s_ROOT to the prefix of another", m.Name)}
		}
		h.text = fmt.Sprintf("Find%s.cmake did the search, with %s: install the package's development files, "+
			"or set %s_ROOT to their prefix", m.Name, s.setting("CMAKE_PREFIX_PATH"), m.Name)
		return h
	case strings.Contains(call, "NO_DEFAULT_PATH"):
		h.text = "CMake looked only in the call's PATHS and HINTS"
	case strings.Contains(call, "PATHS") || strings.Contains(call, "HINTS"):
		h.text += ", and in the call's PATHS and HINTS"
	}
	if h.path = s.fileNamed(m.Name+"Config.cmake", strings.ToLower(m.Name)+"-config.cmake"); h.path != "" {
		h.text += fmt.Sprintf("; it is here, so set %s_DIR to this folder", m.Name)
	} else if h.path = s.fileNamed("Find" + m.Name + ".cmake"); h.path != "" {
		h.text += "; here is a find module, for a call without CONFIG and with this folder in CMAKE_MODULE_PATH"
	} else {
		modules := installed([]string{filepath.Join(s.cached("CMAKE_ROOT"), "Modules", "Find*.cmake")}, "Find",
			".cmake")
		near := nearPackage(m.Name, append(modules, installed(cmakePackages, "", "")...))
		if near == "" && slices.Contains(installed(pkgConfigPackages, "", ".pc"), strings.ToLower(m.Name)) {
			near = "; pkg-config has " + strings.ToLower(m.Name) + ", for pkg_check_modules"
		}
		h.text += near
	}
	return h
}

// setting names a search path and gives its value. The project's own files may add to it.
func (s *search) setting(variable string) string {
	folders := slices.Concat(strings.Split(s.cached(variable), ";"), filepath.SplitList(proc.Getenv(s.Env, variable)))
	folders = slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
	if len(folders) == 0 {
		return variable + " (none was given)"
	}
	for i, folder := range folders {
		if filepath.IsAbs(folder) {
			folders[i] = place.Display(s.FS, folder)
		}
	}
	return variable + " (" + strings.Join(folders, ", ") + ")"
}

// cached returns a value of CMake's cache, or "".
func (s *search) cached(variable string) string {
	for line := range strings.Lines(string(s.read(filepath.Join(s.Dir, "CMakeCache.txt")))) {
		if strings.HasPrefix(line, variable+":") {
			_, value, _ := strings.Cut(line, "=")
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// callAt returns the text of the CMake command that starts on a line.
func (s *search) callAt(at wire.Location) string {
	lines := strings.SplitN(string(s.read(s.FS.Abs(at.Path))), "\n", max(at.Line, 1))
	call, _, _ := strings.Cut(lines[len(lines)-1], ")")
	return call
}

// fileNamed returns a file of the workspace, ignored or not, that has one of the names.
func (s *search) fileNamed(names ...string) string {
	for _, file := range s.allFiles() {
		if slices.Contains(names, filepath.Base(file)) {
			return file
		}
	}
	return ""
}

var versionSuffix = lazy.Regexp(`-\d+\.[\d.]+$`)

// installed returns the names of the packages whose files match the patterns.
func installed(patterns []string, prefix, suffix string) (names []string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file), prefix), suffix)
			if suffix == "" {
				name = versionSuffix.Get().ReplaceAllString(name, "")
			}
			names = append(names, name)
		}
	}
	return names
}

// nearPackage suggests a package whose name differs in case, by a "lib" or a version, or by a slip of the finger.
func nearPackage(wanted string, names []string) string {
	plain := func(name string) string {
		return strings.TrimRight(strings.TrimPrefix(strings.ToLower(name), "lib"), "-.0123456789")
	}
	if slices.Contains(names, wanted) {
		return ""
	}
	for _, name := range fault.Nearest(wanted, names, 5) {
		if a, b := plain(name), plain(wanted); a == b || len(a) > 3 && sameLetters(a, b) {
			return "; did you mean " + name + "?"
		}
	}
	return ""
}
