// Package cxxfile tells from a file's name what it is to a C++ project.
package cxxfile

import (
	"path/filepath"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// IsSource reports whether a file's name is that of a translation unit.
func IsSource(name string) bool {
	return HasExtension(name, ".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cppm", ".ccm", ".cxxm", ".ixx", ".m", ".mm", ".cu")
}

// IsHeader reports whether a file's name is that of a header.
func IsHeader(name string) bool {
	return HasExtension(name, ".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".cuh")
}

// IsFragment reports whether a file's name is that of text which is included,
// and as a rule cannot be parsed alone.
func IsFragment(name string) bool {
	return HasExtension(name, ".inc", ".inl", ".ipp", ".tpp", ".tcc", ".txx", ".def")
}

// IsCode reports whether a file's name is that of C or C++ text.
func IsCode(name string) bool { return IsSource(name) || IsHeader(name) || IsFragment(name) }

// HasExtension ignores the letter case of the name. The extensions are in lower case.
func HasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

var dependency = lazy.Regexp(`(?:^|/)(?:(?:_deps|vcpkg_installed|googletest|googlemock)/|(?:catch|catch_amalgamated|doctest)\.(?:h|hpp|cpp)$)`)

// IsDependency reports whether a path with / is that of a fetched library or a
// vendored test framework, whose frames are not the project's own.
func IsDependency(name string) bool { return dependency.Get().MatchString(name) }
