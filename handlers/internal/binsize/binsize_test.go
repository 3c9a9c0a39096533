package binsize

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

const sample = `
int first(int i) { static volatile char buffer[100]; return buffer[i]++; }
int second(int i) { static volatile char buffer[200]; return buffer[i]++; }
char table[300] = {1};
extern char alias[300] __attribute__((alias("table")));
__attribute__((weak)) char shared[50] = {1};
__thread char own[70];
`

// compile makes a.o in a new folder, and runs a script there.
func compile(t testing.TB, script string) string {
	dir := t.TempDir()
	assert.NilError(t, os.WriteFile(filepath.Join(dir, "a.c"), []byte(sample), 0o600))
	cmd := exec.Command("sh", "-ec", "gcc -g -fdata-sections -ffunction-sections -c a.c; "+script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	assert.NilError(t, err, "%s", output)
	return dir
}

func allow(string) error { return nil }

func TestEachByteCountsOnce(t *testing.T) {
	dir := compile(t, `echo '__attribute__((weak)) char shared[50] = {1};' | gcc -xc -c -o with_a_long_member_name.o -
		ar rc full.a *.o; ar rcT thin.a *.o; gcc -flto -c a.c -o slim`)
	for _, archive := range []string{"full.a", "thin.a"} {
		b, err := Read(allow, filepath.Join(dir, archive))
		assert.NilError(t, err)
		symbols := b.Symbols("")
		b.Locate(t.Context(), symbols)
		var variables []string
		for _, s := range symbols {
			if s.Section.Name != ".text" {
				variables = append(variables, fmt.Sprint(s.Name, " ", s.Bytes, " ", s.Section.Name, " ", s.Line))
			}
		}
		// In an object, both buffers have one name and one address, so neither may be given a line.
		assert.DeepEqual(t, variables, []string{
			"alias 300 .data 4", "buffer 200 .bss 0", "buffer 100 .bss 0", "own 70 .tbss 7", "shared 50 .data 6",
		})
		assert.Equal(t, b.Data, 400)
	}
	_, err := Read(func(string) error { return os.ErrPermission }, filepath.Join(dir, "thin.a"))
	assert.ErrorIs(t, err, os.ErrPermission)
	_, err = Read(allow, filepath.Join(dir, "slim"))
	assert.ErrorIs(t, err, ErrLinkTime)
}

func TestArchiveMembersAreFoundAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		contents := rapid.SliceOf(rapid.StringN(0, 20, 40)).Draw(t, "contents")
		archive := archiveMagic
		for _, content := range contents {
			archive += fmt.Sprintf("%-48s%-10d`\n%s%s", "a.o/", len(content), content, "\n"[:len(content)%2])
		}
		members, _, err := readArchive(bytes.NewReader([]byte(archive)), int64(len(archive)))
		assert.NilError(t, err)
		assert.Equal(t, len(members), len(contents))
		for i, m := range members {
			assert.Equal(t, archive[m.offset:m.offset+m.size], contents[i])
		}
	})
}

func FuzzRead(f *testing.F) {
	dir := compile(f, "ar rc a.a a.o")
	for _, name := range []string{"a.o", "a.a"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		assert.NilError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, _, _ := readArchive(bytes.NewReader(data), int64(len(data)))
		for _, m := range members {
			assert.Assert(t, m.path != "" || m.offset+m.size <= int64(len(data)))
		}
		b := &Binary{sources: map[string]int{}}
		if useELF(bytes.NewReader(data), func(f *elf.File) error { return b.add(f, 0) }) == nil {
			for _, s := range b.Symbols("") {
				assert.Assert(t, s.Section != nil)
			}
		}
	})
}
