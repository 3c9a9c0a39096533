package emulator

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"forgemcp.example/forgemcp/runtime/proc"
)

func TestFind(t *testing.T) {
	dir := t.TempDir()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_SPARCV9), Version: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	program, err := binary.Append(nil, binary.LittleEndian, header)
	assert.NilError(t, err)
	for name, text := range map[string]string{
		"t": string(program), "user.sh": `exec qemu-sparc64 -L /x "$@"`, "port.sh": `qemu-sparc64 -g 1234 "$@"`,
		"board.sh": `qemu-system-sparc64 -kernel "$1"`,
	} {
		assert.NilError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	for line, want := range map[string]string{
		"qemu-sparc64 -L /x -strace -E A=b t -L y": "qemu", "qemu-sparc64-static -- t": "qemu",
		"timeout 5 qemu-sparc64 t": "qemu", "sh user.sh t": "qemu", "user.sh t": "qemu",
		"port.sh t": "other", "board.sh t": "other", "qemu-system-sparc64 -kernel t": "other",
		"timeout 5 qemu-sparc64 -g 1234 t": "other", "t user.sh": "", "sh user.sh": "", "qemu-sparc64 -L": "",
	} {
		words := strings.Fields(line)
		guest, found := Find(proc.Command{Path: words[0], Args: words[1:], Dir: dir})
		assert.Equal(t, found, want != "", line)
		assert.Equal(t, guest.QEMU, want == "qemu", line)
		assert.Assert(t, !found || guest.Program == filepath.Join(dir, "t"), line)
	}
}

// Splitting loses no word but "--".
func FuzzSplitOptions(f *testing.F) {
	f.Add("-L /x -strace -g 1 t -E")
	f.Add("-cpu")
	f.Fuzz(func(t *testing.T, line string) {
		args := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.Trim(word, "-") == "" })
		options, guest := SplitOptions(args)
		var words []string
		for _, option := range options {
			words = append(words, option.Words...)
		}
		assert.Assert(t, slices.Equal(append(words, guest...), args))
	})
}
