package objects

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func seedObjects(t testing.TB) (objects [][]byte) {
	for _, command := range []string{"g++ -g", "clang++ -g --target=thumbv7a-linux-gnueabihf"} {
		data, err := os.ReadFile(compile(t, command, fixture))
		assert.NilError(t, err)
		objects = append(objects, data)
	}
	return objects
}

// askEverything checks that a file which may be damaged gives either an error or answers of the right name.
func askEverything(t assert.TestingT, path string, data []byte) {
	assert.NilError(t, os.WriteFile(path, data, 0o600))
	f, err := Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	for _, name := range []string{"area", "~C1D2", "operator()", "hidden", "outer", "release"} {
		f.Mentions(name)
		f.Functions(name)
		uses, err := f.Uses(name, isOwn)
		assert.Assert(t, err == nil || !f.HasLines())
		for _, use := range uses {
			assert.Equal(t, use.Callee.Name, name)
			f.HasCode(use.At.Path, use.At.Line)
		}
	}
}

func FuzzObject(f *testing.F) {
	for _, data := range seedObjects(f) {
		f.Add(data)
	}
	path := filepath.Join(f.TempDir(), "a.o")
	f.Fuzz(func(t *testing.T, data []byte) { askEverything(t, path, data) })
}

func TestDamagedObjects(t *testing.T) {
	objects, path := seedObjects(t), filepath.Join(t.TempDir(), "a.o")
	rapid.Check(t, func(t *rapid.T) {
		data := append([]byte(nil), objects[rapid.IntRange(0, len(objects)-1).Draw(t, "object")]...)
		for range rapid.IntRange(1, 8).Draw(t, "changes") {
			// rapid favours small numbers, so the multiplication spreads them over the file.
			at := rapid.Uint32().Draw(t, "at") * 2654435761 % uint32(len(data))
			copy(data[at:], rapid.SliceOfN(rapid.Byte(), 1, 6).Draw(t, "bytes"))
		}
		askEverything(t, path, data)
	})
}

func TestEveryCutOfAnObjectIsAnError(t *testing.T) {
	data := seedObjects(t)[0]
	for size := 0; size < len(data); size += 997 {
		_, err := Open(write(t, "a.o", string(data[:size])))
		assert.Assert(t, err != nil, "%d bytes", size)
	}
}
