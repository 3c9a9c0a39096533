package main

import (
	"fmt"
	"path/filepath"
)

// autotoolsBenchmarks compare the server with make, in the same tree outside the sources.
func (c checkout) autotoolsBenchmarks(server string) ([]benchmark, error) {
	const libraries, sourcesEach = 20, 20
	files := librariesTree(libraries, sourcesEach)
	delete(files, "CMakeLists.txt")
	folders, archives, makefiles := "", "", "Makefile"
	for l := range libraries {
		folder := fmt.Sprint("lib", l)
		text := "noinst_LIBRARIES = libpart.a\nlibpart_a_SOURCES ="
		for s := range sourcesEach {
			text += fmt.Sprintf(" part%d.cpp", s)
		}
		files[folder+"/Makefile.am"] = []byte(text + "\n")
		folders, archives, makefiles = folders+" "+folder, archives+" "+folder+"/libpart.a", makefiles+" "+folder+"/Makefile"
	}
	files["Makefile.am"] = []byte(
		"SUBDIRS =" + folders + "\nnoinst_PROGRAMS = app\napp_SOURCES = main.cpp\napp_LDADD =" + archives + "\n")
	files["configure.ac"] = []byte("AC_INIT([bench], [1])\nAC_CONFIG_AUX_DIR([.])\nAM_INIT_AUTOMAKE([foreign])\n" +
		"AC_PROG_CXX\nAC_PROG_RANLIB\nAC_CONFIG_FILES([" + makefiles + "])\nAC_OUTPUT\n")
	project := filepath.Join(c.scratch, "autotools")
	if err := writeTree(project, files); err != nil {
		return nil, err
	}
	to, err := c.session(c.server(server, project))
	if err != nil {
		return nil, err
	}
	_, err = to.call("project__build", "{}", passed)
	return []benchmark{{
		name: "Autotools with nothing to do, 400 sources", unit: "ms", rounds: 21, maxRatio: 1,
		ours:     to.timedCall("project__build", "{}", upToDate),
		baseline: c.in(project).timedProgram("make", "-C", "build"), baselineName: "`make`",
	}}, err
}
