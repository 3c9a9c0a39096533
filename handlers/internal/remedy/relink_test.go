package remedy

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestRepeatedLinkWritesOnlyToScratch(t *testing.T) {
	const forced = " -Xlinker --noinhibit-exec -Xlinker -Map=out.map -o out"
	for command, want := range map[string]string{
		": && gcc a.o -o fw && objcopy fw fw.bin":                       "gcc a.o" + forced,
		"ccache g++ -o fw -Wl,-Map,fw.map,--cref a.o":                   "ccache g++ -Wl,--cref a.o" + forced,
		"cc -Xlinker -Map -Xlinker m -Wl,--dependency-file=d -o fw a.o": "cc a.o" + forced,
		"cc -Wl,-Map -Wl,m -MF d -save-temps=cwd -o fw a.c >log":        "cc a.c" + forced,
		"avr-ld -Map m -T l.ld -o fw a.o": "avr-ld -T l.ld a.o " +
			"--noinhibit-exec -Map=out.map -o out",
		"./sign.sh -o fw a.o": "",
		"gcc 'unclosed -o fw": "",
	} {
		words, _ := linkWords(command, "/tree")
		assert.Equal(t, strings.Join(redirectLink(words, "out"), " "), want)
	}
}
