package rules

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func parseManifest(text string) *manifest {
	m := &manifest{variables: map[string]string{}, deps: map[string]string{}}
	parse := m.parser(func(string) {})
	for line := range strings.SplitSeq(text, "\n") {
		parse([]byte(line))
	}
	return m
}

func TestManifestGivesBackEscapedPaths(t *testing.T) {
	paths := rapid.SliceOfN(rapid.StringMatching(`[a-c/ :$.]{1,8}`), 1, 4)
	spell := func(paths []string) (text string) {
		for _, path := range paths {
			text += " " + strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:").Replace(path)
		}
		return text
	}
	rapid.Check(t, func(t *rapid.T) {
		outputs, inputs, ordering := paths.Draw(t, "outputs"), paths.Draw(t, "inputs"), paths.Draw(t, "ordering")
		m := parseManifest("top = /t/\nrule cc\n  deps = gcc\nbuild" + spell(outputs) + " | ${top}x: cc" +
			spell(inputs[:1]) + " |" + spell(inputs[1:]) + " ||" + spell(ordering) + "\n  FLAGS = -Ia\n")
		assert.Equal(t, len(m.edges), 1)
		assert.DeepEqual(t, m.edges[0].outputs, append(outputs, "/t/x"))
		assert.DeepEqual(t, m.edges[0].inputs, inputs)
		assert.Equal(t, m.edges[0].deps+m.edges[0].options, "gcc -Ia")
	})
}

// depsFile writes the paths, and a record that says that the first was made from the others.
func depsFile(paths []string) []byte {
	number := binary.LittleEndian.AppendUint32
	data := []byte("# ninjadeps\n\x04\x00\x00\x00")
	for i, path := range paths {
		path += strings.Repeat("\x00", -len(path)&3)
		data = number(append(number(data, uint32(len(path)+4)), path...), ^uint32(i))
	}
	data = append(number(data, uint32(8+4*len(paths))|1<<31), make([]byte, 12)...)
	for i := range paths[1:] {
		data = number(data, uint32(i+1))
	}
	return data
}

func TestDepsLogHasOnlyWholeRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths := rapid.SliceOfN(rapid.StringMatching(`[a-z/]{1,9}`), 2, 6).Draw(t, "paths")
		data := depsFile(paths)
		log, read := parseDeps(data), []string{}
		for i := range log.each(paths[0]) {
			read = append(read, log.paths[i])
		}
		assert.DeepEqual(t, read, paths[1:])
		assert.Equal(t, len(parseDeps(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]).inputs), 0)
	})
}

func TestOptionsNameFoldersAndFiles(t *testing.T) {
	dir := t.TempDir()
	in := func(names string) (paths []string) {
		for name := range strings.SplitSeq(names, ",") {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	assert.DeepEqual(t, SearchPath(split(`-isystem s -Is -I"a b" -idirafter z -I c -iquote q -DX`), dir),
		in("q,a b,c,s,z"))
	assert.DeepEqual(t,
		LinkerInputs(split("-Wl,-T,m.ld,--version-script=v.map,-Map=out.map,-soname,me.so -o me.so x/y.a"), dir),
		in("m.ld,v.map,m.ld,x/y.a"))
	assert.DeepEqual(t, LinkerInputs(split("-Llib -lz -l:own.a"), dir), in("lib/libz.a,lib/libz.so,lib/own.a"))
}

func FuzzNinjaFiles(f *testing.F) {
	f.Add([]byte("v = 1\nrule r\n deps = gcc\nbuild a$ b | ${v}: r c || d\n COMMAND = cd /x && $\n"))
	f.Add(depsFile([]string{"a.o", "a.c"}))
	f.Add([]byte("1\t2\t3\ta.o\tff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		assert.Assert(t, !slices.ContainsFunc(parseManifest(string(data)).edges, func(e edge) bool {
			return len(e.outputs) == 0 || e.rule == ""
		}))
		log := parseDeps(data)
		for output := range log.inputs {
			for i := range log.each(output) {
				assert.Assert(t, i < len(log.paths))
			}
		}
		output, _, _ := parseRun(data)
		assert.Assert(t, !strings.Contains(output, "\t"))
	})
}
