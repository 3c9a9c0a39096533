package cmake

import (
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/cache"
	"forgemcp.example/forgemcp/handlers/internal/build/treefile"
)

// Options implements [build.Tree]. Like `cmake -L`, it leaves out the variables that are marked
// as advanced. It also leaves out CMake's own, and the paths that a search has found.
func (t *Tree) Options() ([]build.Option, error) {
	data, err := treefile.Read(t.cacheFile())
	if err != nil {
		return nil, err
	}
	values := cache.Parse(data)
	var options []build.Option
	for _, entry := range cache.Entries(data) {
		isSetting := entry.Type == "BOOL" || entry.Type == "STRING"
		if !isSetting || isCMakeVariable(entry.Name) || cache.IsTrue(values[entry.Name+"-ADVANCED"]) {
			continue
		}
		option := build.Option{Name: entry.Name, Value: entry.Value, Description: entry.Help}
		if choices := values[entry.Name+"-STRINGS"]; choices != "" {
			option.Choices = strings.Split(choices, ";")
		}
		if entry.Type == "BOOL" && !cache.IsTrue(entry.Value) {
			option.EnableWith = "ON"
		}
		options = append(options, option)
	}
	slices.SortFunc(options, func(a, b build.Option) int { return strings.Compare(a.Name, b.Name) })
	return options, nil
}

// isCMakeVariable reports whether CMake or one of its modules declares a variable of this name.
func isCMakeVariable(name string) bool {
	return slices.ContainsFunc([]string{"CMAKE_", "CPACK_", "CTEST_", "FETCHCONTENT_", "_"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
