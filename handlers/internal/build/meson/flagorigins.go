package meson

import (
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/build"
	"forgemcp.example/forgemcp/handlers/internal/cxxfile"
)

// FlagOrigins implements [build.FlagTracer]. Meson records no lines, but its built-in options have known flags.
func (t *Tree) FlagOrigins(source, _ string) (origins []build.FlagOrigin, buildFiles []string) {
	buildFiles, _ = t.Inputs()
	language := "cpp"
	if cxxfile.HasExtension(source, ".c") {
		language = "c"
	}
	args := language + "_args"
	origins = append(origins, build.FlagOrigin{Flags: t.option(args).list(), Setting: "the option " + args})
	// add takes the flags that the option gives with its present value.
	add := func(name string, flags map[string]string) {
		if value := t.option(name).text(); value != "" {
			origins = append(origins, build.FlagOrigin{
				Flags:   strings.Fields(flags[value] + " " + strings.ReplaceAll(flags["*"], "%", value)),
				Setting: "the option " + name + "=" + value,
			})
		}
	}
	const two = "-Wall -Winvalid-pch -Wextra"
	add("optimization", map[string]string{"*": "-O%"})
	add("debug", map[string]string{"true": "-g"})
	add(language+"_std", map[string]string{"*": "-std=%"})
	add("warning_level", map[string]string{"1": "-Wall -Winvalid-pch", "2": two, "3": two + " -Wpedantic"})
	add("werror", map[string]string{"true": "-Werror"})
	add("b_ndebug", map[string]string{"true": "-DNDEBUG", "if-release": "-DNDEBUG"})
	add("b_lto", map[string]string{"true": "-flto"})
	add("b_sanitize", map[string]string{"*": "-fsanitize=%"})
	add("b_colorout", map[string]string{"*": "-fdiagnostics-color=% -fcolor-diagnostics"})
	add("cpp_rtti", map[string]string{"false": "-fno-rtti"})
	add("cpp_eh", map[string]string{"none": "-fno-exceptions"})
	return origins, buildFiles
}
