package testchange

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestIsTest(t *testing.T) {
	for _, file := range strings.Fields("tests/a.c test/data/a.json src/box_test.cc BoxTests.cpp xmltest/t/a.c " +
		"src/box-unittest.cc TestBox.cpp tst_box.cpp xmltest.cpp") {
		assert.Check(t, IsTest(file), file)
	}
	for _, file := range strings.Fields("src/latest.c attest/key.c contest.h src/check.c testament.c fastest.c") {
		assert.Check(t, !IsTest(file), file)
	}
}

func TestChangedFindsTheCasesOfEachFramework(t *testing.T) {
	const before = "namespace {\nTEST(Box, Same) { f(1); }\nTEST_F(Box, Edited) { f(1); }\n}\n"
	const now = `namespace {
TEST(Box, Same) { f( 1 ); /* A comment. */ }
TEST_F(Box, Edited) { f(2); }
}
TEST_P(Box, Sizes) { if (a) { f(); } }
TEST_CASE("a box, \"closed\"", "[tag]") {}
SCENARIO("packing") {}
BOOST_AUTO_TEST_SUITE(boxes)
BOOST_FIXTURE_TEST_CASE(lid, Fixture) {}
START_TEST(test_check) {} END_TEST
static void test_plain(void) {}
void TestBox::slot() {}
`
	blocks, differs := Changed(before, strings.ReplaceAll(now, "\n", "\r\n"))
	assert.Assert(t, differs)
	isChanged := func(name string) bool {
		return slices.ContainsFunc(blocks, func(b Block) bool { return b.Defines(name) })
	}
	for _, name := range []string{
		"Box.Edited", "All/Box.Sizes/3", `a box, "closed"`, "Scenario: packing", "boxes/lid",
		"test_check", "test_plain", "slot",
	} {
		assert.Check(t, isChanged(name), name)
	}
	for _, name := range []string{"Box.Same", "Bag.Edited", "packing twice", "lid/other", "boxes", "test_plain_too"} {
		assert.Check(t, !isChanged(name), name)
	}
	_, differs = Changed(before, "// More words.\n"+before)
	assert.Assert(t, !differs)
}

func TestRegisterTakesOnlyTheTestsEdits(t *testing.T) {
	for _, c := range []struct{ name, before, now, want string }{
		{
			"CMakeLists.txt", "add_library(a\n  a.c)\n",
			"add_library(a\n  a.c b.c) # For the tests.\nif(X)\n" +
				"add_executable(p tests/p.c)\ntarget_link_libraries(p a)\nendif()\n",
			"add_library(a\n  a.c)\nif(X)\nadd_executable(p tests/p.c)\ntarget_link_libraries(p a)\nendif()\n",
		},
		{
			"CMakeLists.txt", "if(A)\nadd_definitions(-DFIX)\nendif()\n",
			"if(B)\nadd_definitions(-DFIX)\nendif()\nadd_test(p p)\n", "if(A)\nadd_definitions(-DFIX)\nendif()\n",
		},
		{
			"meson.build", "a = library('a', 'a.c')\n",
			"a = library('a', 'a.c', c_args: ['-DFIX'])\np = executable('p',\n 'tests/p.c')\ntest('p', p)\n",
			"a = library('a', 'a.c')\np = executable('p',\n 'tests/p.c')\ntest('p', p)\n",
		},
		{
			"Makefile", "CFLAGS = -g\nall: app\ncheck: q\n\t./q\n",
			"CFLAGS = -g \\\n -DFIX\nall: app p\np: tests/p.c\n\tcc -o p $<\ncheck: q p\n\t./q\n\t./p\n",
			"CFLAGS = -g\nall: app p\np: tests/p.c\n\tcc -o p $<\ncheck: q p\n\t./q\n\t./p\n",
		},
		{
			"Makefile.am", "a_SOURCES = a.c\n",
			"a_SOURCES = a.c b.c\ncheck_PROGRAMS = p\np_SOURCES = tests/p.c\np_LDADD = -lm\nTESTS = p\n",
			"a_SOURCES = a.c\ncheck_PROGRAMS = p\np_SOURCES = tests/p.c\np_LDADD = -lm\nTESTS = p\n",
		},
		{"configure.ac", "AC_INIT\n", "AC_INIT\ntest -n \"$a\" && CFLAGS=-DFIX\n", "AC_INIT\n"},
	} {
		r := Register(c.name, c.before, c.now, []string{"tests/p.c"})
		assert.Check(t, r.HasOthers, c.now)
		assert.Equal(t, r.Text, c.want)
	}
}

func TestRegisterIgnoresLineEndings(t *testing.T) {
	r := Register("CMakeLists.txt", "project(a)\n", "\ufeffproject(a)\r\nadd_test(p p)\r\n", nil)
	assert.Assert(t, !r.HasOthers)
	assert.Equal(t, r.Added, "add_test(p p)\n")
}

func TestRegisterKeepsTheBasesCodeAndTheChangesTests(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{
		"add_library(a a.c)\n", "add_library(b\n b.c)\n", "add_definitions(-DX)\n", "add_test(p p)\n", "add_test(q q)\n",
	}))
	only := func(text string, tests bool) []string {
		return slices.DeleteFunc(codes(statements("CMakeLists.txt", text)), func(code string) bool {
			return strings.HasPrefix(code, "add_test") != tests
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		before, now := strings.Join(lines.Draw(t, "before"), ""), strings.Join(lines.Draw(t, "now"), "")
		r := Register("CMakeLists.txt", before, now, nil)
		assert.Assert(t, slices.Equal(only(r.Text, false), only(before, false)), r.Text)
		assert.Assert(t, slices.Equal(only(r.Text, true), only(now, true)), r.Text)
	})
}

func FuzzChanges(f *testing.F) {
	f.Add("TEST(A, B) { f(); }", "TEST(A, B) {\n g(); }\n#if 0\n}\n#endif\n({")
	f.Add("all:\n\tcc a.c\n", "\tcc\nadd_test(a \\\n")
	f.Fuzz(func(t *testing.T, before, now string) {
		blocks, _ := Changed(before, now)
		assert.Equal(t, strings.Count(Emptied(now, blocks), "\n"), strings.Count(now, "\n"))
		for _, name := range []string{"CMakeLists.txt", "Makefile"} {
			Register(name, before, now, nil)
			assert.Equal(t, Register(name, now, now, nil), Registration{Text: now})
		}
	})
}
