package main

import (
	"fmt"
	"path/filepath"
)

// mesonBenchmarks compare the server with meson compile, in the same tree.
func (c checkout) mesonBenchmarks(server string) ([]benchmark, error) {
	const libraries, sourcesEach = 20, 20
	files := librariesTree(libraries, sourcesEach)
	delete(files, "CMakeLists.txt")
	text := "project('bench', 'cpp')\nlibraries = []\n"
	for l := range libraries {
		text += fmt.Sprintf("libraries += static_library('lib%d'", l)
		for s := range sourcesEach {
			text += fmt.Sprintf(", 'lib%d/part%d.cpp'", l, s)
		}
		text += ")\n"
	}
	files["meson.build"] = []byte(text + "executable('app', 'main.cpp', link_with: libraries)\n")
	project := filepath.Join(c.scratch, "meson")
	if err := writeTree(project, files); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project, "--build-dir", "build"))
	if err != nil {
		return nil, err
	}
	_, err = to.call("project__build", "{}", passed)
	return []benchmark{{
		name: "Meson build with nothing to do, 400 sources", unit: "ms", rounds: 21, maxRatio: 1,
		ours:     to.timedCall("project__build", "{}", upToDate),
		baseline: c.in(project).timedProgram("meson", "compile", "-C", "build"), baselineName: "`meson compile`",
	}}, err
}
