package cmake

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/build/cmake/fileapi"
	"forgemcp.example/forgemcp/runtime/workfs"
)

// FlagOrigins implements [build.FlagTracer].
func (t *Tree) FlagOrigins(source, object string) (origins []build.FlagOrigin, buildFiles []string) {
	buildFiles, _ = t.Inputs()
	targets, _ := t.targets()
	i := slices.IndexFunc(targets, func(target fileapi.Target) bool { return workfs.Holds(target.ObjectDir, object) })
	model, err := t.model()
	if i < 0 || err != nil {
		return nil, buildFiles
	}
	language, settings, _ := model.Settings(targets[i].Name, source)
	// The cache's flags come first on a command line.
	general := "CMAKE_" + language + "_FLAGS"
	for _, name := range []string{general, general + "_" + strings.ToUpper(model.Configuration)} {
		words, _ := shellquote.Split(t.cache[name])
		origins = append(origins, build.FlagOrigin{Flags: words, Setting: name + " in the cache"})
	}
	for _, s := range settings {
		// A command in one of CMake's own modules is put down to the project's call of that.
		own := slices.IndexFunc(s.Calls, func(c fileapi.Call) bool { return workfs.Holds(t.system.FS.Root(), c.File) })
		call := s.Calls[max(own, 0)]
		origins = append(origins, build.FlagOrigin{Flags: s.Flags, File: call.File, Line: call.Line})
	}
	return origins, buildFiles
}
