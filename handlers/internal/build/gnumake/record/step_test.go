package record

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	describe := func(steps []*Step) (text string) {
		for _, s := range steps {
			parts := slices.Concat([]string{string(s.Kind), s.Output, "<"},
				s.Sources, s.Inputs, s.Flags, []string{s.depfile})
			text += strings.TrimSpace(filepath.ToSlash(strings.Join(parts, " "))) + ";"
		}
		return text
	}
	for command, want := range map[string]string{
		"cc -c a.c sub/b.c":                          "object /t/a.o < /t/a.c cc;object /t/b.o < /t/sub/b.c cc;",
		"cc -include x.c -I inc -c ../a.c -oout/a.o": "object /t/out/a.o < /a.c cc -include x.c -I inc;",
		"cc -MT a.lo -MD -MP -MF .deps/a.Tpo -c a.c": "object /t/a.o < /t/a.c cc /t/.deps/a.Tpo;",
		"cc -MMD -c a.c -o o/a.o":                    "object /t/o/a.o < /t/a.c cc /t/o/a.d;",
		"cc -Wp,-MMD,.a.d -c a.c":                    "object /t/a.o < /t/a.c cc /t/.a.d;",
		"g++ -DA a.cpp b.o -lm -L lib -Wl,-z,now":    "program /t/a.out < /t/a.cpp /t/b.o g++ -DA;",
		"cc -shared a.o -o liba.so":                  "shared /t/liba.so < /t/a.o cc;",
		"arm-none-eabi-ar rcs liba.a a.o":            "archive /t/liba.a < /t/a.o;",
		"ar t liba.a":                                "",
		"cc -MM a.c":                                 "",
		"cc -E a.c -o a.i":                           "",
		"cc -dumpmachine":                            "",
		"cc -x c -c - -o probe.o":                    "",
	} {
		assert.Equal(t, describe(parse("/t", strings.Fields(command))), want, command)
	}
}

func TestParseKeepsFlagsInOrder(t *testing.T) {
	flag := rapid.SampledFrom([]string{"-O2", "-g", "-DA=1", "-I inc", "-isystem a.c", "-std=c11", "-fPIC"})
	noise := rapid.SampledFrom([]string{"", "-MP", "-MT a.o", "-Wl,-s", "-lm", "-L lib"})
	rapid.Check(t, func(t *rapid.T) {
		words, want := []string{"cc", "-c", "a.c"}, []string{"cc"}
		for _, f := range rapid.SliceOf(flag).Draw(t, "flags") {
			words = append(words, strings.Fields(f+" "+noise.Draw(t, "noise"))...)
			want = append(want, strings.Fields(f)...)
		}
		steps := parse("/t", words)
		assert.Equal(t, len(steps), 1)
		assert.DeepEqual(t, steps[0].Flags, want)
	})
}

func FuzzParse(f *testing.F) {
	f.Add("cc -Wp,-MD, -c a.c -o")
	f.Add("ar r a.a b.o")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		for _, s := range parse(dir, strings.Split(command, " ")) {
			assert.Assert(t, filepath.IsAbs(s.Output), s.Output)
		}
	})
}
