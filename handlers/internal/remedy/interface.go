package remedy

import (
	"path/filepath"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

var (
	cmakeComment = lazy.Regexp(`(?m)#.*$`)
	includeCall  = lazy.Regexp(`(?i)\btarget_include_directories\s*\(\s*(\S+)([^)]*)\)`)
	projectCall  = lazy.Regexp(`(?i)\bproject\s*\(\s*([\w.+-]+)`)
)

// interfaceOwner returns the CMake target that has a folder only for its users, as a header-only library
// does, or "". Such a folder is in none of the target's commands, so the project's text is read.
func (s *search) interfaceOwner(folder string) string {
	if s.System != "cmake" {
		return ""
	}
	for _, file := range s.Inputs {
		if filepath.Base(file) != "CMakeLists.txt" {
			continue
		}
		dir, text := filepath.Dir(file), cmakeComment.Get().ReplaceAllString(string(s.read(file)), "")
		projectDir, projectName := s.Source, "${PROJECT_NAME}"
		if m := projectCall.Get().FindStringSubmatch(text); m != nil {
			projectDir, projectName = dir, m[1]
		}
		expand := strings.NewReplacer(`"`, "", "$<BUILD_INTERFACE:", "", ">", "", "${PROJECT_NAME}", projectName,
			"${CMAKE_CURRENT_SOURCE_DIR}", dir, "${CMAKE_CURRENT_LIST_DIR}", dir, "${PROJECT_SOURCE_DIR}", projectDir,
			"${CMAKE_SOURCE_DIR}", s.Source).Replace
		for _, call := range includeCall.Get().FindAllStringSubmatch(text, -1) {
			target, scope := expand(call[1]), ""
			for _, word := range strings.Fields(call[2]) {
				if word == "INTERFACE" || word == "PUBLIC" || word == "PRIVATE" {
					scope = word
					continue
				}
				path := expand(word)
				if !filepath.IsAbs(path) {
					path = filepath.Join(dir, path)
				}
				if scope == "INTERFACE" && filepath.Clean(path) == folder && !strings.Contains(target, "$") {
					return target
				}
			}
		}
	}
	return ""
}
