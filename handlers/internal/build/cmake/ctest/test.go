package ctest

import (
	"maps"
	"os"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/runtime/lazy"
)

// GoogleTest's module writes the first form, Catch2's and doctest's the second.
var placeholder = lazy.Regexp(`^(.+)_NOT_BUILT(?:-[0-9a-f]+)?$`)

// unbuiltTarget returns the target whose tests an entry stands in for until it is built, or "" for a real test.
func unbuiltTarget(name string, command []string) string {
	if len(command) == 0 && strings.Contains(name, "_NOT_BUILT") {
		if m := placeholder.Get().FindStringSubmatch(name); m != nil {
			return m[1]
		}
	}
	return ""
}

// setEnvironment applies the property ENVIRONMENT, in which a name without a value removes the variable.
func setEnvironment(test *build.Test, entries []string) {
	for _, entry := range entries {
		name, _, hasValue := strings.Cut(entry, "=")
		test.Unset = slices.DeleteFunc(test.Unset, func(unset string) bool { return unset == name })
		if hasValue {
			test.Environment = append(test.Environment, entry)
		} else if name != "" {
			test.Unset = append(test.Unset, name)
		}
	}
}

// modifyEnvironment applies the property ENVIRONMENT_MODIFICATION to a test of a CTest that has base.
func modifyEnvironment(test *build.Test, base, modifications []string) {
	original, values, changed := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, entry := range test.Environ(base) {
		name, value, _ := strings.Cut(entry, "=")
		original[name], values[name] = value, value
	}
	for _, change := range modifications {
		name, change, _ := strings.Cut(change, "=")
		operation, value, _ := strings.Cut(change, ":")
		old, separator := values[name], ""
		if old != "" && strings.HasPrefix(operation, "path_list_") {
			separator = string(os.PathListSeparator)
		} else if old != "" && strings.HasPrefix(operation, "cmake_list_") {
			separator = ";"
		}
		changed[name] = true
		switch {
		case operation == "set":
			values[name] = value
		case operation == "unset":
			delete(values, name)
		case operation == "reset":
			values[name] = original[name]
			delete(changed, name)
		case strings.HasSuffix(operation, "_append"):
			values[name] = old + separator + value
		case strings.HasSuffix(operation, "_prepend"):
			values[name] = value + separator + old
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if value, set := values[name]; set {
			setEnvironment(test, []string{name + "=" + value})
		} else {
			setEnvironment(test, []string{name})
		}
	}
}
