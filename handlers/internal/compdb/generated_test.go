package compdb

import (
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

func TestAGeneratedHeaderThatIsMissingOrOldIsDoubted(t *testing.T) {
	for _, generator := range []string{"Ninja", "Unix Makefiles"} {
		t.Run(generator, func(t *testing.T) {
			t.Parallel()
			f := open(t, `
-- CMakeLists.txt --
cmake_minimum_required(VERSION 3.23)
project(p C)
set(source "${CMAKE_SOURCE_DIR}/the message.txt")
add_custom_command(OUTPUT gen/message.h COMMAND ${CMAKE_COMMAND} -E copy_if_different ${source} gen/message.h DEPENDS ${source})
add_library(p a.c b.c gen/message.h)
target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR})
-- the message.txt --
int id;
-- a.c --
#include "gen/message.h"
-- b.c --
`)
			cmake := func(arguments ...string) {
				output, ok := f.run(toolchain.CMake, arguments...)
				assert.Assert(t, ok, output)
			}
			doubt := func() string {
				f.Update(nil)
				assert.Equal(t, f.command("b.c").Doubt, "")
				return f.command("a.c").Doubt
			}
			cmake("-B", "build", "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
			f.open("")
			assert.Assert(t, strings.Contains(doubt(), "gen/message.h, which has not been generated"))
			cmake("--build", "build")
			assert.Equal(t, doubt(), "")

			old := time.Now().Add(-time.Hour)
			assert.NilError(t, os.Chtimes(f.abs("build/gen/message.h"), old, old))
			f.write("the message.txt", "int key;")
			assert.Assert(t, strings.Contains(doubt(), "before the message.txt changed"))
			cmake("--build", "build")
			assert.Equal(t, doubt(), "")

			if generator == "Ninja" {
				// The step runs, and leaves its output alone.
				f.write("the message.txt", "int key;")
				cmake("--build", "build")
				assert.Equal(t, doubt(), "")
			}
		})
	}
}
