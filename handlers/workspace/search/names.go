package search

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// nameWarning tells of the paths that are not UTF-8, which JSON cannot carry, or
// returns "". Equal paths must be next to each other.
func nameWarning(paths []string) string {
	var garbled []string
	for _, rel := range paths {
		if !utf8.ValidString(rel) {
			garbled = append(garbled, fmt.Sprintf("%q", rel))
		}
	}
	if garbled = slices.Compact(garbled); len(garbled) == 0 {
		return ""
	}
	if more := len(garbled) - namedGaps; more > 0 {
		garbled = append(garbled[:namedGaps], fmt.Sprintf("and %d more", more))
	}
	return "names that are not UTF-8 are shown with U+FFFD, and no tool can open them by that name; rename them in a shell: " + strings.Join(garbled, ", ")
}

// Warning tells of the paths that are not UTF-8, and if a walk could not ask git what is ignored.
func Warning(paths []string, gitFailure error) string {
	names := nameWarning(paths)
	if gitFailure == nil {
		return names
	}
	return strings.TrimSuffix(fmt.Sprintf("only .gitignore files decided what is skipped, so tracked files "+
		"that they match are missing (include_ignored shows them): %v; %s", gitFailure, names), "; ")
}
