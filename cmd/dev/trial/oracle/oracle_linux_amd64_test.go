package oracle

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
)

var fixture = map[string]string{
	"build/build.ninja": `rule compile
  command = g++ -O0 -g -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
build box.o: compile ../box.cpp
build main.o: compile ../main.cpp
`,
	"unread.h":  "int unread();\n",
	"count.inc": "3\n",
	"box.h": `namespace geo { inline namespace v1 {
struct Shape { virtual ~Shape(); virtual int sides(); };
struct Box : Shape {
  Box(int width);
  int sides() override;
  int area();
};
int operator<(Box&, int);
template <class T> int areaOf(T& t) { return t.area(); }
}}
int sum(int, int);
#define TWICE(x) sum(x, x)
`,
	"box.cpp": `#include "box.h"
using namespace geo;
Shape::~Shape() {}
int Shape::sides() { return 0; }
Box::Box(int) {}
int Box::sides() { return Shape::sides(); }
static int count() { return
#include "count.inc"
; }
/* é */ int Box::area() { return count(); }
int geo::v1::operator<(Box&, int) { int (*f)() = count; return f(); }
int sum(int a, int b) { return a + b; }
// The operand's bytes are those of a call of the next function.
void decoy() { asm("movabs $0x6e8, %rax"); }
void uncalled() {}
`,
	"main.cpp": `#include "box.h"
struct Dot { int area() { return 0; } };
static int count() { return 1; }
int main() {
  geo::Box box(count());
  Dot dot;
  int n = TWICE(1);
  n += sum(geo::areaOf(box),
           geo::areaOf(dot));
  return box < n;
}
`,
}

func TestRead(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	tree := filepath.Join(root, "build")
	assert.NilError(t, os.Mkdir(tree, 0o755))
	for name, text := range fixture {
		assert.NilError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	output, err := exec.Command("ninja", "-C", tree).CombinedOutput()
	assert.NilError(t, err, "%s", output)

	build, err := Read(t.Context(), root, tree)
	assert.NilError(t, err)
	assert.Equal(t, build.Objects, 2)
	assert.DeepEqual(t, slices.Sorted(maps.Keys(build.Readers)), []string{"box.cpp", "box.h", "count.inc", "main.cpp"})
	var got []string
	for _, f := range build.Functions {
		text := fmt.Sprintf("%s %s %s:%d:%d:", f.Kind, f.Qualified, f.Path, f.Line, f.Column)
		for _, use := range f.Uses {
			text += fmt.Sprintf(" %s:%d-%d", use.Path, use.Lines.First, use.Lines.Last)
			if !use.Call {
				text += "(address)"
			}
			if !use.Spelled {
				text += "(unspelled)"
			}
		}
		got = append(got, text)
	}
	assert.DeepEqual(t, got, []string{
		"destructor geo::Shape::~Shape box.cpp:3:9: box.h:3-3(unspelled)",
		"virtual geo::Shape::sides box.cpp:4:12: box.cpp:6-6",
		"constructor geo::Box::Box box.cpp:5:6: main.cpp:5-5",
		"static count box.cpp:7:12: box.cpp:10-10 box.cpp:11-11(address)",
		"method geo::Box::area box.cpp:10:18: box.h:9-9",
		"operator geo::operator< box.cpp:11:14: main.cpp:10-10(unspelled)",
		"function sum box.cpp:12:5: main.cpp:7-7(unspelled) main.cpp:8-9",
		"template geo::areaOf box.h:9:24: main.cpp:8-9",
		"method Dot::area main.cpp:2:18: box.h:9-9",
		"static count main.cpp:3:12: main.cpp:5-5",
	})
}
