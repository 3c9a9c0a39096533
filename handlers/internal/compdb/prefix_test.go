package compdb

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"forgemcp.example/forgemcp/runtime/toolchain"
)

// Each case has a file t.h that compiles only as its includers read it.
var contexts = map[string]struct {
	files    string
	needLead bool
}{
	"earlier includes, macros and declarations": {files: `
-- main.cpp --
#include "sub/a.h"
#define SIZE 3
static int count;
#include "sub/b.h"
int later = first();
-- sub/a.h --
struct A {};
-- sub/b.h --
#ifndef B_H
#define B_H
#include "c.h"
#if SIZE > 2
#include "../t.h"
#endif
#endif
-- sub/c.h --
using C = A;
-- t.h --
inline int first() { C all[SIZE]; return sizeof all + count; }
`},
	"included from the end of the header that it includes": {files: `
-- main.cpp --
#include "a.h"
-- a.h --
#pragma once
struct A { int f(); };
#ifndef COMPILED
#include "t.h"
#endif
-- t.h --
#pragma once
#include "a.h"
inline int A::f() { return 1; }
`},
	"included from the middle of a header that it includes": {files: `
-- main.cpp --
#include "a.h"
-- a.h --
#pragma once
struct A {};
#include "t.h"
struct After : T {};
-- t.h --
#include "a.h"
struct T : A {};
`},
	"included again by what it includes": {files: `
-- main.cpp --
#include "t.h"
-- a.h --
#ifndef A_H
#define A_H
#include "t.h"
struct A { struct T *t; };
#endif
-- t.h --
#ifndef T_H
#define T_H
#include "a.h"
struct T { A a; };
#endif
`},
	"first named in a branch that is off": {files: `
-- main.cpp --
#if defined(_WIN32) || __has_include("absent.h")
#include "t.h"
#endif
using Size = int;
#define HEADER(name) #name
#include HEADER(t.h)
-- t.h --
Size size;
`},
	"in namespaces that macros open": {needLead: true, files: `
-- main.cpp --
#define BEGIN(name) namespace name { inline namespace v1 {
#define END } }
BEGIN(lib)
struct Outer {};
#include "a.h"
END
-- a.h --
namespace a::b {
struct Inner : Outer {};
#ifdef __cplusplus
extern "C" {
#endif
#include "t.h"
#ifdef __cplusplus
}
#endif
}
-- t.h --
Inner make();
static_assert(sizeof(::lib::v1::a::b::make()) == 1);
`},
	"a table that is read twice": {needLead: true, files: `
-- main.cpp --
int before() { return 0; }
enum Colour {
#define X(name) name,
#include "t.h"
#undef X
  count
};
const char *names[] = {
#define X(name) #name,
#include "t.h"
};
-- t.h --
X(red)
X(green)
`},
	"in a class template, through another fragment": {needLead: true, files: `
-- main.cpp --
namespace n {
template <class T = int>
#ifdef BASE
class Box : Base {
#else
class Box {
#endif
#include "members.inc"
  T value;
};
}
-- members.inc --
using Reference = T &;
#include "t.h"
int size;
-- t.h --
Reference get() { return size ? value : value; }
`},
	"in a switch": {needLead: true, files: `
-- main.cpp --
struct R { int n; };
struct R f(int op) {
  int total = 0;
  switch (op) {
#include "t.h"
  }
  return {total};
}
-- t.h --
case 1: total++; break;
`},
	"the value of a variable": {needLead: true, files: `
-- main.cpp --
const char *text =
#include "t.h"
;
-- t.h --
"text"
`},
	"after a byte order mark, with carriage returns": {files: "\n-- main.cpp --\n\uFEFF#define A \\\r\n 1\r\nint a;\r\n#include \"t.h\" // it\r\nint b;\n-- t.h --\nint t = a + A;\n"},
}

func TestAHeaderHasItsContext(t *testing.T) {
	for name, c := range contexts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := open(t, "g++ -std=c++17 -Wall -Werror -c main.cpp"+c.files)
			command := f.command("t.h")
			assert.Equal(t, command.Doubt, "")
			assert.Equal(t, command.Lead != "", c.needLead, command.Lead)
			for _, tool := range []toolchain.ID{toolchain.ClangTidy, toolchain.Clangd} {
				output, ok := f.check(tool, "t.h")
				assert.Assert(t, ok, "%s: %s", tool, output)
			}
		})
	}
}

func TestContextHoldsBehindALink(t *testing.T) {
	f := open(t, `g++ -Ilinked -c main.cpp
-- main.cpp --
#include <a.h>
-- real/a.h --
#pragma once
struct A {};
#include <t.h>
struct After : T {};
-- real/t.h --
#include <a.h>
struct T : A {};
`)
	assert.NilError(t, os.Symlink("real", f.abs("linked")))
	output, ok := f.open("").check(toolchain.ClangTidy, "real/t.h")
	assert.Assert(t, ok, output)
}

func TestTheContextHidesNoError(t *testing.T) {
	f := open(t, "g++ -c main.cpp\n-- main.cpp --\nint before;\n#include \"t.h\"\nint after;\n-- t.h --\nint t = before + after;\n")
	for _, tool := range []toolchain.ID{toolchain.ClangTidy, toolchain.Clangd} {
		output, ok := f.check(tool, "t.h")
		assert.Assert(t, !ok && strings.Contains(output, "'after'") && !strings.Contains(output, "'before'"), output)
	}
	arguments := f.command("t.h").Arguments
	copied := arguments[slices.Index(arguments, "-include")+2]
	assert.Assert(t, copied != f.abs("main.cpp"))
	assert.Equal(t, f.Original(copied), f.abs("main.cpp"))
}

// randomProject returns headers that include each other under conditions.
func randomProject(t *rapid.T, count int) string {
	macro := rapid.SampledFrom([]string{"A", "B", "C"})
	var operand func(depth int) string
	operand = func(depth int) string {
		switch rapid.IntRange(0, 2+3*min(depth, 1)).Draw(t, "operand") {
		case 0:
			return macro.Draw(t, "macro")
		case 1:
			return "defined(" + macro.Draw(t, "macro") + ")"
		case 2:
			return fmt.Sprint(rapid.IntRange(0, 3).Draw(t, "number"))
		case 3:
			return "!(" + operand(depth-1) + ")"
		}
		operators := strings.Fields("&& || == != < <= > >= + - * & | ^")
		return operand(depth-1) + " " + rapid.SampledFrom(operators).Draw(t, "operator") + " " + operand(depth-1)
	}
	var lines func(depth int) string
	lines = func(depth int) (text string) {
		for range rapid.IntRange(1, 3).Draw(t, "lines") {
			switch rapid.IntRange(0, 3+depth).Draw(t, "line") {
			case 0:
				text += fmt.Sprintf("#undef %[1]s\n#define %[1]s %d\n", macro.Draw(t, "macro"), rapid.IntRange(0, 2).Draw(t, "value"))
			case 1, 2, 3:
				text += fmt.Sprintf("#include \"h%d.h\"\n", rapid.IntRange(0, count-1).Draw(t, "header"))
			default:
				text += "#if " + operand(2) + "\n" + lines(depth-1) + "#elif " + operand(1) + "\n" + lines(depth-1) + "#else\n" + lines(0) + "#endif\n"
			}
		}
		return text
	}
	archive := "g++ -DA=2 -c main.cpp\n-- main.cpp --\n" + lines(2)
	for i := range count {
		body := lines(2) + fmt.Sprintf("struct S%d {};\n", i) + lines(0)
		if rapid.Bool().Draw(t, "once") {
			archive += fmt.Sprintf("-- h%d.h --\n#pragma once\n%s", i, body)
		} else {
			archive += fmt.Sprintf("-- h%[1]d.h --\n#ifndef H%[1]d\n#define H%[1]d\n%s#endif\n", i, body)
		}
	}
	return archive
}

// A header that is read alone must see what it sees in the build: the same macros and the same declarations.
func TestContextAgreesWithTheCompiler(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		const count = 5
		defer os.RemoveAll(dir + "/ws")
		f := newFixture(t, dir, randomProject(t, count))
		name := fmt.Sprintf("h%d.h", rapid.IntRange(0, count-1).Draw(t, "target"))
		text, _ := os.ReadFile(f.abs(name))
		f.write(name, strings.Replace(string(text), "struct", "probe A B C; struct", 1))
		upToProbe := func(arguments ...string) (string, bool) {
			output, ok := f.run(toolchain.GXX, append([]string{"-E", "-P", "-w"}, arguments...)...)
			assert.Assert(t, ok, output)
			before, after, found := strings.Cut(output, "probe")
			return strings.Join(strings.Fields(before+strings.Split(after, ";")[0]), " "), found
		}
		want, read := upToProbe("-DA=2", "main.cpp")
		unit, c := f.Units()[0], f.command(name)
		assert.Equal(t, f.Reads(unit, f.abs(name)), read)
		assert.Equal(t, c.Doubt == "", read)
		if !read {
			return
		}
		assert.Assert(t, strings.Contains(f.inputs(unit), name))
		output, ok := f.run(toolchain.Clang, append([]string{"-E", "-P", "-w"}, c.Arguments[1:]...)...)
		assert.Assert(t, ok, output)
		before, after, _ := strings.Cut(output, "probe")
		assert.Equal(t, strings.Join(strings.Fields(before+strings.Split(after, ";")[0]), " "), want)
	})
}

func FuzzCommand(f *testing.F) {
	for _, c := range contexts {
		_, main, _ := strings.Cut(c.files, "-- main.cpp --\n")
		main, _, _ = strings.Cut(main, "\n-- ")
		f.Add(main, "#if A ? 1 : 1 / 0\n#include \"t.h\"\n#endif")
	}
	project := newFixture(f, f.TempDir(), "g++ -c main.cpp\n-- t.h --\n")
	f.Fuzz(func(t *testing.T, main, header string) {
		if strings.ContainsAny(main+header, "/\\") {
			// The input names no file outside the fixture.
			main, header = strings.NewReplacer("/", " ", "\\", " ").Replace(main), strings.NewReplacer("/", " ", "\\", " ").Replace(header)
		}
		project.t = t
		project.write("main.cpp", main)
		project.write("a.h", header)
		project.Update([]string{project.abs("main.cpp"), project.abs("a.h")})
		unit, target := project.Units()[0], project.abs("t.h")
		c := project.Command(target, unit)
		assert.Equal(t, c.Arguments[len(c.Arguments)-1], target)
		assert.Assert(t, c.Lead == "" || strings.HasSuffix(c.Lead, "\n"))
		if project.Reads(unit, target) {
			assert.Equal(t, len(project.Readers(target)), 1)
		}
	})
}
