package compdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func TestUnitsAreTheCompilationsOfOneConfiguration(t *testing.T) {
	f := open(t, `
g++ -DCMAKE_INTDIR=\"Debug\" -o debug/a.o -c a.cpp
g++ -DCMAKE_INTDIR=\"Release\" -O2 -o release/a.o -c a.cpp
g++ -DCMAKE_INTDIR=\"Release\" -O2 -MD -MF release/b.d -o release/b.o -c b.cpp
ccache clang -DCMAKE_INTDIR=\"Release\" -O2 -O0 -DF(x)=x -U G -o other/a.o -x c -c a.cpp
gcc -o start.o -c start.S
g++ -x c++-header -o cmake_pch.hxx.gch -c cmake_pch.hxx.cxx
`)
	assert.Equal(t, f.files(f.Units()), "a.cpp")
	units := f.open("Release").Units()
	assert.Equal(t, f.files(units), "a.cpp b.cpp a.cpp")
	assert.Equal(t, len(f.Own(f.abs("a.cpp"))), 2)
	a, b, other := units[0], units[1], units[2]
	assert.Assert(t, a.FlagsID() == b.FlagsID() && a.FlagsID() != other.FlagsID() && a.ID() != other.ID())
	assert.Equal(t, a.ID(), f.open("Release").Units()[0].ID())
	assert.Equal(t, a.Object(), f.abs("release/a.o"))
	assert.Assert(t, a.Optimised() && !a.ByClang() && !a.IsC())
	assert.Assert(t, !other.Optimised() && other.ByClang() && other.IsC())
	assert.DeepEqual(t, other.Macros(), []string{"CMAKE_INTDIR", "F", "G"})
}

func TestOpenTellsAMissingDatabaseFromABrokenOne(t *testing.T) {
	f := open(t, "")
	_, err := Open(t.Context(), Options{Root: f.root, Dir: f.root})
	assert.Assert(t, errors.Is(err, fs.ErrNotExist))
	f.write(FileName, "\uFEFF"+`[{"file":"a.c","command":"cc -c a.c"}`)
	_, err = Open(t.Context(), Options{Root: f.root, Dir: f.root})
	assert.Assert(t, err != nil && !errors.Is(err, fs.ErrNotExist))
}

func TestEachUnitHasItsOwnSearchPath(t *testing.T) {
	f := open(t, `
g++ -Ione -Itwo -c a.cpp
g++ -Itwo -isystem ../vendor -include forced.h -DPLATFORM="<linux.h>" -c b.cpp
-- a.cpp --
#include <config.h>
// #include "comment.h"
-- b.cpp --
#include <config.h>
#include <vendor.h>
#include PLATFORM
-- one/config.h --
#include_next <config.h>
-- two/config.h --
-- two/linux.h --
-- forced.h --
-- comment.h --
-- ../vendor/vendor.h --
`)
	assert.Equal(t, f.inputs(f.Units()[0]), "a.cpp one/config.h two/config.h")
	assert.Equal(t, f.inputs(f.Units()[1]), "b.cpp forced.h two/linux.h two/config.h")
	assert.Assert(t, slices.Contains(f.Inputs(f.Units()[1]), Input{f.abs("../vendor/vendor.h"), true}))
	assert.Equal(t, f.files(f.Readers(f.abs("one/config.h"))), "a.cpp")
	assert.Equal(t, f.files(f.Readers(f.abs("comment.h"))), "")
}

func TestTheBestReaderReallyIncludesTheFile(t *testing.T) {
	f := open(t, `
gcc -c box.c
g++ -DBOXES -c other.cpp
g++ -c library.cpp
-- box.c --
#ifdef BOXES
#include "box.h"
#endif
-- other.cpp --
#include "box.c"
-- library.cpp --
#include <limits.h>
#ifdef PATH_MAX
#include "path.h"
#endif
#ifdef _WIN32
#include "windows.h"
#endif
-- box.h --
-- path.h --
-- windows.h --
`)
	assert.Equal(t, f.files(f.Readers(f.abs("box.h"))), "other.cpp box.c")
	assert.Equal(t, f.files(f.Readers(f.abs("box.c"))), "box.c other.cpp")
	assert.Assert(t, slices.Contains(f.command("box.h").Arguments, "c++-header"))
	assert.Equal(t, f.command("path.h").Doubt, "")
	assert.Assert(t, strings.Contains(f.command("windows.h").Doubt, "does not read"))
}

func TestGuessTakesTheLanguageAndFlagsThatFit(t *testing.T) {
	f := open(t, `
gcc -std=c99 -DNEAR -c src/a.c
g++ -DPLAIN -c plain.cpp
g++ -Isdk -c gui.cpp
-- src/c.h --
int f(void);
-- src/cxx.h --
#include <object.h>
namespace n {}
-- sdk/object.h --
`)
	c, cxx := f.Guess(f.abs("src/c.h")), f.Guess(f.abs("src/cxx.h"))
	assert.Assert(t, c.Guessed() && c.IsC() && slices.Equal(c.Macros(), []string{"NEAR"}))
	assert.Assert(t, !cxx.IsC())
	assert.Equal(t, f.inputs(cxx), "src/cxx.h sdk/object.h")
	assert.Assert(t, strings.Contains(f.Command(cxx.File, cxx).Doubt, "guessed"))
	assert.Equal(t, len(f.Readers(f.abs("sdk/object.h"))), 0, "a guess became a reader")

	bare, err := Open(t.Context(), Options{Root: f.root, FallbackFlags: []string{"-I", "sdk"}})
	assert.NilError(t, err)
	f.Project = bare
	assert.Equal(t, f.inputs(f.Guess(cxx.File)), "src/cxx.h sdk/object.h")
}

func TestUpdateSeesChangesAnywhere(t *testing.T) {
	f := open(t, `
g++ -Ifirst -Ibuild -I../lib -c a.cpp
-- a.cpp --
#include "lib.h"
#include "linked/l.h"
#include "alias.h"
#include "gen/made.h"
-- ../lib/lib.h --
-- ../elsewhere/l.h --
-- ../elsewhere/real.h --
-- extra.h --
`)
	assert.NilError(t, os.Symlink("../elsewhere", f.abs("linked")))
	assert.NilError(t, os.Symlink("../elsewhere/real.h", f.abs("alias.h")))
	unit := f.open("").Units()[0]
	assert.Equal(t, f.inputs(unit), "a.cpp ../lib/lib.h ../elsewhere/l.h ../elsewhere/real.h")
	assert.Equal(t, f.files(f.Readers(f.abs("linked/l.h"))), "a.cpp")
	changed := func(touched ...string) string { return f.names(f.Update(touched)) }
	assert.Equal(t, changed(), "")

	f.write("../lib/lib.h", "")
	assert.Equal(t, changed(), "", "only the date changed")
	f.write("../lib/lib.h", "#include \"../ws/extra.h\"\n")
	f.write("../elsewhere/real.h", "int r;")
	assert.Equal(t, changed(), "../elsewhere/real.h ../lib/lib.h")
	assert.Equal(t, f.files(f.Readers(f.abs("extra.h"))), "a.cpp")

	f.write("build/gen/made.h", "")
	assert.Equal(t, changed(), "build/gen/made.h")
	f.write("first/lib.h", "")
	assert.Equal(t, changed(), "first/lib.h")
	assert.Equal(t, f.inputs(unit), "a.cpp first/lib.h ../elsewhere/l.h ../elsewhere/real.h build/gen/made.h")
	assert.NilError(t, os.Remove(f.abs("build/gen/made.h")))
	assert.Equal(t, changed(), "build/gen/made.h")

	// An edit that keeps the size and the date is seen only by being named.
	old := time.Now().Add(-time.Hour)
	for _, text := range []string{"int a;", "int b;"} {
		f.write("first/lib.h", text)
		assert.NilError(t, os.Chtimes(f.abs("first/lib.h"), old, old))
		assert.Equal(t, changed(f.abs("first/lib.h")), "first/lib.h")
	}
}

func TestStaleFollowsContent(t *testing.T) {
	f := open(t, "g++ @flags.rsp @later.modmap -c a.cpp\n-- flags.rsp --\n-DA\n\"-DB=1 2\"\n")
	assert.DeepEqual(t, f.Units()[0].Macros(), []string{"A", "B"})
	text, _ := os.ReadFile(f.abs("build/" + FileName))
	f.write("build/"+FileName, string(text))
	assert.Assert(t, !f.Stale())
	for _, name := range []string{"flags.rsp", "later.modmap", "build/" + FileName} {
		f.open("").write(name, "-DC")
		assert.Assert(t, f.Stale(), name)
	}
}

func TestAnImporterReadsTheModulesInterface(t *testing.T) {
	f := open(t, `
g++ -std=c++20 -fmodules-ts -c main.cpp
g++ -std=c++20 -fmodules-ts -x c++ -c geo.cppm
g++ -std=c++20 -fmodules-ts -x c++ -c part.cppm
g++ -std=c++20 -fmodules-ts -c plain.cpp
-- main.cpp --
import geo.shapes;
-- geo.cppm --
export module geo.shapes;
export import :part;
-- part.cppm --
module;
#include "sides.h"
export module geo.shapes:part;
-- plain.cpp --
void f(int import) {
  import ++;
}
-- sides.h --
`)
	assert.Equal(t, f.inputs(f.Units()[0]), "main.cpp geo.cppm part.cppm sides.h")
	assert.Equal(t, f.Readers(f.abs("sides.h"))[0].File, f.abs("part.cppm"))
	assert.Assert(t, strings.Contains(f.command("main.cpp").Doubt, "only from a build with Clang"))
	assert.Equal(t, f.command("plain.cpp").Doubt, "")
}

// largeProject writes sources that each include ten of a fifth as many headers, in targets of fifty.
func largeProject(t testing.TB, sources, folders int, withFiles bool) *fixture {
	f := newFixture(t, t.TempDir(), "")
	var entries []entry
	for i := range sources {
		name, text := fmt.Sprintf("src/t%d/s%d.cpp", i/50, i), ""
		command := fmt.Sprintf(`/usr/bin/c++ -DTARGET=\"t%d\" -Iinclude`, i/50)
		for j := range folders {
			command += fmt.Sprintf(" -I/a/long/path/to/a/dependency/number%d/include", j)
		}
		entries = append(entries, entry{Directory: f.root, File: name, Command: command + " -o " + name + ".o -c " + name})
		for j := range 10 {
			text += fmt.Sprintf("#include \"h%d.h\"\n", (i+j*j)%(sources/5))
		}
		if code := strings.Repeat("inline int function(int a, int b) { return a * b; } // a line\n", 100); withFiles {
			f.write(name, text+code)
			f.write(fmt.Sprintf("include/h%d.h", i/5), fmt.Sprintf("#pragma once\n#include \"h%d.h\"\n", i/10)+code)
		}
	}
	text, _ := json.Marshal(entries)
	f.write("build/"+FileName, string(text))
	return f
}

func TestALargeDatabaseIsHeldInAFractionOfItsSize(t *testing.T) {
	f := largeProject(t, 2000, 40, false)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	assert.Equal(t, len(f.open("").Units()), 2000)
	held, size := heap()-before, stampOf(f.abs("build/"+FileName)).size
	assert.Assert(t, held < size/3, "%d bytes are held for %d", held, size)
	assert.Equal(t, len(f.disk.files), 0, "a source was read")
}

func BenchmarkReaders(b *testing.B) {
	f := largeProject(b, 1000, 10, true)
	for b.Loop() {
		assert.Equal(b, len(f.open("").Readers(f.abs("include/h0.h"))), 1000)
	}
}

func BenchmarkUpdate(b *testing.B) {
	f := largeProject(b, 100, 10, true).open("")
	f.Readers(f.abs("include/h0.h"))
	for b.Loop() {
		assert.Equal(b, len(f.Update(nil)), 0)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(`[{"directory":"b","file":"a.c","command":"ccache \"c c\" -include x.h -Xclang -load -Xclang p -DCMAKE_INTDIR=\\\"Debug\\\" -c -- a.c"},{"file":"b.c","arguments":["cl","-FIy.h","-Fo:","b.obj"]}]`)
	f.Add("\xFF\xFE[\x00]\x00")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, database string) {
		// The input names no file outside the test's folder.
		database = strings.NewReplacer("/", "", "..", "", `\u`, "").Replace(database)
		assert.NilError(t, os.WriteFile(filepath.Join(dir, FileName), []byte(database), 0o666))
		p, err := Open(context.Background(), Options{Root: dir, Dir: dir})
		if err != nil {
			return
		}
		for _, u := range p.Units() {
			arguments := p.Command(u.File, u).Arguments
			assert.Assert(t, filepath.IsAbs(u.File) && arguments[len(arguments)-1] == u.File)
			for i, argument := range arguments {
				if argument == "-Xclang" && arguments[i+1] == "-load" {
					assert.Equal(t, arguments[i-1], "-include")
				}
			}
		}
	})
}
