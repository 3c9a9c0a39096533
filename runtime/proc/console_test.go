package proc

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func decoded(t assert.TestingT, output io.Reader, codePage encoding.Encoding) string {
	text, err := io.ReadAll(decodeConsole(output, codePage))
	assert.NilError(t, err)
	return string(text)
}

func TestEachLineIsUTF8OrInTheCodePage(t *testing.T) {
	for codePage, lines := range map[encoding.Encoding][][2]string{
		charmap.CodePage850: {
			{"Gr\x94\xe1e", "Größe"}, {"gro\xe1", "groß"}, {"Größe 日本", "Größe 日本"}, {"", ""},
		},
		japanese.ShiftJIS: {
			{"\x83\x47\x83\x89\x81\x5b: \x95\x5c", "エラー: 表"}, {"エラー", "エラー"},
			{strings.Repeat("\x95\x5c", 3000), strings.Repeat("表", 3000)},
			{strings.Repeat("表", 3000), strings.Repeat("表", 3000)},
		},
	} {
		rapid.Check(t, func(t *rapid.T) {
			var printed, want []string
			for _, line := range rapid.SliceOfN(rapid.SampledFrom(lines), 0, 4).Draw(t, "lines") {
				printed, want = append(printed, line[0]), append(want, line[1])
			}
			var output io.Reader = strings.NewReader(strings.Join(printed, "\r\n"))
			if rapid.Bool().Draw(t, "byte by byte") {
				output = iotest.OneByteReader(output)
			}
			assert.Equal(t, decoded(t, output, codePage), strings.Join(want, "\r\n"))
		})
	}
}

func TestAPromptIsDecodedBeforeItsLineEnds(t *testing.T) {
	output, program := io.Pipe()
	go io.WriteString(program, "L\x94schen? ")
	prompt := make([]byte, 100)
	n, err := decodeConsole(output, charmap.CodePage850).Read(prompt)
	assert.NilError(t, err)
	assert.Equal(t, string(prompt[:n]), "Löschen? ")
}

func FuzzDecodeConsole(f *testing.F) {
	f.Add("é\n\x95\x5c\xe3")
	f.Fuzz(func(t *testing.T, printed string) {
		text := decoded(t, iotest.HalfReader(strings.NewReader(printed)), japanese.ShiftJIS)
		assert.Assert(t, utf8.ValidString(text) && (text == printed || !utf8.ValidString(printed)))
	})
}

func TestWindowsCrash(t *testing.T) {
	for code, want := range map[uint32]string{
		0: "", 3: "", 0xffffffff: "", 0x80070005: "", 0xc0001234: "Exit code 0xc0001234",
		0xc0000135: "0xc0000135 (STATUS_DLL_NOT_FOUND, a DLL is missing from PATH)",
	} {
		assert.Equal(t, WindowsCrash(code), want)
	}
}
